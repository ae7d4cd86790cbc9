package repeat

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLoopIsCutOffAndNeverPassedOn(t *testing.T) {
	var rows strings.Builder
	for i := range 1000 {
		rows.WriteString(strings.Repeat("x", i%97) + string(rune('A'+i%26)) + ",same end\n")
	}
	for _, c := range []struct{ before, unit string }{
		{"", "1,Oslo\n"},
		{rows.String(), "1,Oslo,same end\n"},
		{rows.String(), "1,Oslo\n2,Lima\n3,Oslo\n"},
		{`[{"id":1},`, `{"id":2},`},
		{"It began well. ", "It went on. "},
		{"[1,", "\n"},
	} {
		want := c.before + c.unit
		text := want + strings.Repeat(c.unit, 600)
		for _, seam := range []int{0, len(c.before), len(want) - 1} {
			assert.Equal(t, len(text)-len(want), Excess(text[:seam], text[seam:]))
			assert.Equal(t, len(text)-len(want)-1, Excess(text[:seam], text[seam:len(text)-1]))
		}

		for _, size := range []int{1, 7, 5000, len(text)} {
			guard := NewGuard("")
			var passed []byte
			for at := 0; at < len(text); at += size {
				passed = append(passed, guard.Pass([]byte(text[at:min(at+size, len(text))]))...)
			}
			require.Equal(t, want, string(passed), "in pieces of %d", size)
			assert.Equal(t, text+"The end.", string(append(passed, guard.Pass([]byte("The end."))...)))
		}
	}
}
