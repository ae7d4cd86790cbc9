package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// writes keeps each write apart.
type writes []string

func (w *writes) Write(p []byte) (int, error) {
	*w = append(*w, string(p))
	return len(p), nil
}

func TestReportStreamsUnbroken(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "")
	var stdout writes
	var stderr strings.Builder
	assert.Zero(t, run(t.Context(), &stdout, &stderr))
	assert.Equal(t, savings(), strings.Join(stdout, ""))
	assert.Greater(t, len(stdout), 20, "it comes a little at a time")
	assert.Regexp(t, `Whole format=markdown .* attempts=[3-9] .* proven=true`, stderr.String())
}
