package wire_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/unabridged-go/unabridged/internal/wire"
)

func TestRoles(t *testing.T) {
	for raw, role := range map[string]wire.Role{
		`{"type":"message","content":[]}`: wire.RoleAnswer,
		`{"type":"message","content":[{"type":"refusal","refusal":"No."},{"type":"output_text","text":"But."}]}`: wire.RoleAnswer,
		`{"type":"message","content":[{"type":"refusal","refusal":"No."}]}`:                                      wire.RoleOther,
		`{"type":"message","phase":"commentary"}`:                                                                wire.RoleCommentary,
		`{"type":"reasoning"}`:       wire.RoleReasoning,
		`{"type":"function_call"}`:   wire.RoleCall,
		`{"type":"web_search_call"}`: wire.RoleOther,
	} {
		assert.Equal(t, []wire.Role{role}, wire.Roles(json.RawMessage(raw)), raw)
	}
	answered := []json.RawMessage{[]byte(`{"type":"shell_call","call_id":"c"}`), []byte(`{"type":"shell_call_output","call_id":"c"}`)}
	assert.Equal(t, []wire.Role{wire.RoleOther, wire.RoleOther}, wire.Roles(answered...))
}
