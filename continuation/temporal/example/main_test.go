package main

import (
	"bytes"
	"context"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unabridged-go/unabridged/continuation/temporal/internal/devserver"
	"github.com/unabridged-go/unabridged/responses/responsestest"
)

func TestWrongUsage(t *testing.T) {
	for _, line := range []string{"", "serve", "start", "worker prompt", "worker -model m", "start -max-cost free prompt"} {
		var stderr bytes.Buffer
		assert.Equal(t, exitUsage, run(t.Context(), strings.Fields(line), io.Discard, &stderr), line)
		assert.NotEmpty(t, stderr.String(), line)
	}
}

func TestWorkerAndStart(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "")
	shared := []string{"-address", devserver.Start(t).FrontendHostPort(), "-store", t.TempDir()}
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan int)
	go func() { served <- run(ctx, append([]string{"worker"}, shared...), io.Discard, io.Discard) }()
	defer func() {
		stop()
		assert.Equal(t, exitWhole, <-served)
	}()
	start := func(status int, args ...string) string {
		var stdout bytes.Buffer
		require.Equal(t, status, run(ctx, append(append([]string{"start"}, shared...), args...), &stdout, t.Output()))
		return stdout.String()
	}

	squares := simulate(responsestest.Prompt{})
	partial := start(exitPartial, "-id", "squares", "-max-cost", "0.003", "List the squares up to 2000.")
	assert.True(t, strings.HasPrefix(squares, partial))
	assert.Equal(t, squares, start(exitWhole, "-id", "squares", "List the squares up to 2000."))
	assert.Empty(t, start(exitNothing, "-id", "squares", "List the cubes."))
	assert.Equal(t, `{"input":"oslo","output":"OSLO"}`+"\n"+`{"input":"lima","output":"LIMA"}`+"\n", //nolint:testifylint // JSON Lines, not one value
		start(exitWhole, "Write it in capitals.", "oslo", "lima"))
}
