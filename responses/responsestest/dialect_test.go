package responsestest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	rt "github.com/unabridged-go/unabridged/responses/responsestest"
)

var digits = strings.Repeat("0123456789", 20)

func TestDialectsRefuse(t *testing.T) {
	reasoning := body{"type": "reasoning", "id": "rs_1", "summary": []any{}}
	chained := body{"previous_response_id": "resp_0"}
	long := body{"input": strings.Repeat("word", 101)}
	for _, tc := range []struct {
		dialect       rt.Dialect
		request       body
		status        int
		code, message string
	}{
		{rt.OpenAI, body{"max_output_tokens": 15}, 400, "integer_below_min_value", "got 15"},
		{rt.OpenAI, chained, 400, "previous_response_not_found", "resp_0"},
		{rt.OpenAI, body{"previous_response_id": "resp_0", "conversation": "c"}, 400, "mutually_exclusive_parameters", "conversation"},
		{rt.OpenAI, body{"input": []any{reasoning, user("more")}}, 400, "", "required following item"},
		{rt.OpenAI, body{"input": []any{body{"type": "function_call", "call_id": "call_1"}}}, 400, "", "No tool output found"},
		{rt.Azure, long, 400, "context_length_exceeded", "exceeds the context window"},
		{rt.ZeroDataRetention, chained, 400, "unsupported_parameter", "Zero Data Retention"},
		{rt.LlamaCpp, chained, 400, "400", "does not support 'previous_response_id'"},
		{rt.LlamaCpp, body{"input": []any{body{"role": "assistant", "content": "01"}}}, 400, "400", "Cannot determine type"},
		{rt.LlamaCpp, body{"input": []any{reasoning, assistant("01")}}, 400, "400", "is not an array"},
		{rt.LlamaCpp, long, 400, "400", "(101 tokens) exceeds the available context size (100 tokens)"},
		{rt.Ollama, body{"input": []any{body{"type": "item_reference"}}}, 400, "", "unknown input item type"},
		{rt.VLLM, chained, 404, "404", "not found"},
		{rt.VLLM, long, 400, "400", "maximum context length"},
	} {
		both(t, tc.dialect.String(), digits, &options{Dialect: tc.dialect, ContextWindow: 100}, func(t *testing.T, c *client) {
			err := c.refused(tc.request)
			assert.Equal(t, tc.status, err.StatusCode)
			assert.Equal(t, tc.code, err.Code)
			assert.Contains(t, err.Message, tc.message)
			assert.Equal(t, tc.status, c.Requests()[0].Status)
			assert.Zero(t, c.Billed())
		})
	}
}

func TestLocalServersHideCuts(t *testing.T) {
	for dialect, itemsAtEnd := range map[rt.Dialect]int{rt.LlamaCpp: 0, rt.Ollama: 1} {
		both(t, dialect.String(), digits, &options{Dialect: dialect}, func(t *testing.T, c *client) {
			for limit, billed := range map[int]int{4: 4, 50: 50, 60: 51} {
				r := c.ask(body{"max_output_tokens": limit})
				assert.EqualValues(t, "completed", r.Status)
				assert.Equal(t, "completed", r.Output[0].Status)
				assert.EqualValues(t, billed, r.Usage.OutputTokens)
			}
			r := c.ask(body{"input": []any{assistant(digits), user("more")}})
			assert.Len(t, r.Output, itemsAtEnd)
			assert.EqualValues(t, 1, r.Usage.OutputTokens)
		})
	}
}

func TestOllamaIgnoresTheChain(t *testing.T) {
	doc := table(20)
	c := start(t, doc, &options{Dialect: rt.Ollama, MaxOutputTokens: 64})
	first := c.ask(nil)
	r := c.ask(body{"previous_response_id": first.ID, "input": "Go on from " + first.OutputText()})
	assert.Equal(t, first.OutputText(), r.OutputText())
	assert.Empty(t, r.PreviousResponseID)
}

func TestContextWindow(t *testing.T) {
	for _, tc := range []struct {
		dialect          rt.Dialect
		truncation, want string
		task, in, out    int
	}{
		{rt.OpenAI, "disabled", "incomplete", 95, 95, 5},
		{rt.OpenAI, "auto", "completed", 300, 100, 50},
		{rt.LlamaCpp, "disabled", "completed", 95, 95, 5},
		{rt.Ollama, "disabled", "completed", 300, 100, 51},
	} {
		c := start(t, digits, &options{Dialect: tc.dialect, ContextWindow: 100})
		r := c.ask(body{"input": strings.Repeat("word", tc.task), "truncation": tc.truncation})
		assert.EqualValues(t, tc.want, r.Status)
		assert.Equal(t, [2]int{tc.in, tc.out}, [2]int{int(r.Usage.InputTokens), int(r.Usage.OutputTokens)})
	}
}

func TestDialectsOnTheWire(t *testing.T) {
	wire := func(d rt.Dialect, b body) (int, string, string) {
		status, header, text := start(t, digits, &options{Dialect: d, MaxOutputTokens: 2}).post("/responses", b.encode())
		return status, header.Get("Content-Type"), text
	}
	stream := body{"stream": true}

	_, _, text := wire(rt.VLLM, stream)
	_, last, found := strings.Cut(text, "event: response.completed\ndata: ")
	require.True(t, found)
	assert.Equal(t, `["incomplete","completed"]`, gjson.Get(last, "[response.status,response.output.0.status]").Raw)

	_, _, text = wire(rt.LlamaCpp, stream)
	assert.NotRegexp(t, "sequence_number|output_index|content_index|incomplete_details", text)

	status, _, text := wire(rt.XAI, body{"previous_response_id": "resp_0", "instructions": "be terse"})
	assert.Equal(t, 400, status)
	assert.Contains(t, gjson.Get(text, "error").Str, "instructions")

	status, _, text = wire(rt.RefusesStreams, stream)
	assert.Equal(t, 400, status)
	assert.Equal(t, "stream", gjson.Get(text, "error.param").Str)

	_, contentType, text := wire(rt.IgnoresStreams, stream)
	assert.Equal(t, "application/json", contentType)
	assert.Equal(t, digits[:8], gjson.Get(text, "output.0.content.0.text").Str)

	azure := start(t, digits, &options{Dialect: rt.Azure, Script: rt.Sequence(rt.ContentFilter)})
	assert.Equal(t, "[false,true]", gjson.Get(azure.ask(nil).RawJSON(), "content_filters.#.blocked").Raw)
}
