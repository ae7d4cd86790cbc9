package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/unabridged-go/unabridged/responses/responsestest"
)

func TestWithoutAKey(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "")
	var want, out, log strings.Builder
	for _, title := range []string{"The starter", "Mixing", "Shaping", "Baking"} {
		want.WriteString(section(responsestest.Prompt{Text: `"` + title + `"`}) + "\n")
	}
	assert.Zero(t, run(t.Context(), &out, &log), log.String())
	assert.Equal(t, want.String(), out.String())
}
