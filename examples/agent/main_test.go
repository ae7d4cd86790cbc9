package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/responses/responsestest"
)

func TestToolsThenALongAnswer(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "")
	var stdout, stderr strings.Builder
	assert.Zero(t, run(t.Context(), &stdout, &stderr))
	assert.Equal(t, factorTable(), stdout.String())
	assert.Regexp(t, `(?s)Running a tool name=factorise.*Whole .* attempts=[2-9] `, stderr.String())
}

func TestEveryCallIsAnsweredAndEveryTurnBilled(t *testing.T) {
	server := responsestest.NewServer("Done.\n", &responsestest.Options{ToolCalls: []responsestest.ToolCall{
		{Name: toolName, Arguments: `{"from":12,"to":13}`},
		{Name: toolName, Arguments: `{"from":2,"to":999999}`},
		{Name: toolName, Arguments: `{"from":"two"}`},
		{Name: "invented", Arguments: `{}`},
	}})
	defer server.Close()
	t.Setenv("OPENAI_BASE_URL", server.URL)
	t.Setenv("OPENAI_API_KEY", "test")

	var stdout, stderr strings.Builder
	require.Zero(t, run(t.Context(), &stdout, &stderr), stderr.String())
	requests := server.Requests()
	require.Len(t, requests, 2)
	assert.Equal(t, requests[0].ResponseID, requests[1].PreviousResponseID)
	outputs := gjson.GetBytes(requests[1].Body, "input.#.output").Array()
	require.Len(t, outputs, 4)
	assert.Equal(t, "12 = 2 × 2 × 3\n13 = 13\n", outputs[0].Str)
	for _, output := range outputs[1:] {
		assert.Contains(t, output.Str, "Error: ")
	}
	bill := cost.DefaultPrices().Price(cost.Call{Model: requests[0].Model, Usage: new(server.Billed())})
	assert.Contains(t, stderr.String(), "All turns cost="+bill.String())
}
