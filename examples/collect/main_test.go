package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWithoutAKey(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "")
	var out, log strings.Builder
	assert.Zero(t, run(t.Context(), &out, &log), log.String())
	names := map[string]bool{}
	for line := range strings.Lines(out.String()) {
		name, _, _ := strings.Cut(line, ",")
		assert.False(t, names[name], "%s comes twice", name)
		names[name] = true
	}
	assert.Len(t, names, 120)
}
