package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/unabridged-go/unabridged/examples/internal/cli"
	"github.com/unabridged-go/unabridged/responses/responsestest"
)

func TestCutReplyComesBackWhole(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "")
	var stdout, stderr strings.Builder
	assert.Equal(t, cli.ExitWhole, run(t.Context(), &stdout, &stderr))
	assert.Equal(t, powers(), stdout.String())
	assert.Regexp(t, `Whole format=csv records=100 attempts=[3-9] .*cost=\$0\.000`, stderr.String())
}

func TestRepliesThatPassThrough(t *testing.T) {
	for fault, status := range map[responsestest.Fault]int{
		0: cli.ExitWhole, responsestest.ContentFilter: cli.ExitPartial, responsestest.BadKey: cli.ExitNothing,
	} {
		server := responsestest.NewServer("Too short to be cut.", &responsestest.Options{Script: responsestest.Sequence(fault)})
		t.Cleanup(server.Close)
		t.Setenv("OPENAI_API_KEY", "test")
		t.Setenv("OPENAI_BASE_URL", server.URL)
		var stdout, stderr strings.Builder
		assert.Equal(t, status, run(t.Context(), &stdout, &stderr), stderr.String())
		assert.Equal(t, server.Requests()[0].Text, stdout.String())
	}
}
