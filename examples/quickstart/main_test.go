package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/unabridged-go/unabridged/responses/responsestest"
)

func quickstart(t *testing.T, args ...string) (status int, stdout, stderr string) {
	var out, log strings.Builder
	status = run(t.Context(), args, &out, &log)
	return status, out.String(), log.String()
}

func serve(t *testing.T, opts *responsestest.Options) *responsestest.Server {
	server := responsestest.NewServer(powers(), opts)
	t.Cleanup(server.Close)
	t.Setenv("OPENAI_BASE_URL", server.URL)
	t.Setenv("OPENAI_API_KEY", "test")
	return server
}

func TestWithoutAKey(t *testing.T) {
	other := serve(t, nil)
	t.Setenv("OPENAI_API_KEY", "")
	status, stdout, stderr := quickstart(t)
	assert.Zero(t, status)
	assert.Equal(t, powers(), stdout)
	assert.Contains(t, stderr, "simulated server")
	assert.Regexp(t, `Whole format=csv records=250 attempts=[4-9] .* cost=\$0\.00\d*[1-9] proven=true`, stderr)
	assert.Empty(t, other.Requests())
}

func TestWithAKey(t *testing.T) {
	server := serve(t, nil)
	status, stdout, stderr := quickstart(t)
	assert.Zero(t, status)
	assert.Equal(t, powers(), stdout)
	assert.NotContains(t, stderr, "simulated")
	assert.GreaterOrEqual(t, len(server.Requests()), 4)
}

func TestFailurePrintsWhatThereIs(t *testing.T) {
	serve(t, &responsestest.Options{Script: responsestest.Sequence(nil, responsestest.Quota)})
	status, stdout, stderr := quickstart(t)
	assert.Equal(t, 3, status)
	assert.True(t, strings.HasPrefix(powers(), stdout) && strings.HasSuffix(stdout, "\n"), stdout)
	assert.Contains(t, stderr, "quota")
}

func TestArgumentsAreRefused(t *testing.T) {
	server := serve(t, nil)
	status, _, _ := quickstart(t, "a prompt")
	assert.Equal(t, 2, status)
	assert.Empty(t, server.Requests())
}
