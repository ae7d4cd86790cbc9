package responsestest_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	rt "github.com/unabridged-go/unabridged/responses/responsestest"
)

func writeFile(path string) rt.ToolCall {
	arguments, _ := json.Marshal(body{"content": table(12), "path": path})
	return rt.ToolCall{Name: "write", Arguments: string(arguments)}
}

func TestCutCallsGoOnAsText(t *testing.T) {
	for kind, cut := range map[string]rt.ToolCall{
		"function_call": writeFile("b"), "custom_tool_call": {Name: "patch", Arguments: report(4), Custom: true},
	} {
		for _, history := range []string{"chain", "replay", "window"} {
			// The whole call holds the same anchors as the cut one.
			opts := &options{Preface: "On it.", ToolCalls: []rt.ToolCall{writeFile("a"), cut, {Name: "never"}}}
			both(t, kind+"/"+history, digits, opts, func(t *testing.T, c *client) {
				r := c.ask(body{"max_output_tokens": rt.Tokens(writeFile("a").Arguments) + 20})
				require.Equal(t, `[["message","function_call","`+kind+`"],["completed","completed","incomplete"]]`,
					gjson.Get(r.RawJSON(), "[output.#.type,output.#.status]").Raw)
				assert.Equal(t, "On it.", r.OutputText())
				begun := gjson.Get(r.RawJSON(), "output.2.[arguments,input]|0").Str
				assert.Equal(t, cut.Arguments, c.collect(history, begun, body{"max_output_tokens": 20, "tool_choice": "none"}))
			})
		}
	}
}

func TestAPrefaceIsWrittenOnce(t *testing.T) {
	c := start(t, digits, &options{Preface: strings.Repeat("so ", 30) + "now", ToolCalls: []rt.ToolCall{{Name: "f"}}})
	r := c.ask(body{"max_output_tokens": 16})
	require.Len(t, r.Output, 1)
	r = c.ask(body{"previous_response_id": r.ID, "input": begin("so s")})
	assert.Equal(t, strings.Repeat("so ", 10)+"now", r.OutputText())
	assert.Equal(t, "f", r.Output[1].Name)

	again := c.ask(body{"input": []any{user("task"), assistant(strings.Repeat("so ", 30) + "now"), user("call again")}})
	assert.Equal(t, `["function_call"]`, gjson.Get(again.RawJSON(), "output.#.type").Raw)
	assert.Equal(t, digits, c.ask(body{"previous_response_id": r.ID, "input": []any{output(r.Output[1].CallID)}}).OutputText())
}

func output(id string) body {
	return body{"type": "function_call_output", "call_id": id, "output": "ok"}
}

func TestOnlyWholeCallsTakeAnOutput(t *testing.T) {
	const noCall, noOutput = "No tool call found", "No tool output found"
	c := start(t, digits, &options{ToolCalls: []rt.ToolCall{writeFile("a")}})
	cut := c.ask(body{"max_output_tokens": 16})
	id := cut.Output[0].CallID
	whole := body{"type": "function_call", "call_id": id, "name": "write", "arguments": writeFile("a").Arguments}
	for name, tc := range map[string]struct {
		request body
		want    string
	}{
		"chained output":  {body{"previous_response_id": cut.ID, "input": []any{output(id)}}, noCall},
		"replayed output": {body{"input": append(outputOf(cut), output(id))}, noCall},
		"lone output":     {body{"input": []any{output(id)}}, noCall},
		"second output":   {body{"input": []any{whole, output(id), output(id)}}, noCall},
		"chained past":    {body{"previous_response_id": cut.ID}, noOutput},
		"replayed past":   {body{"input": []any{whole, user("more")}}, noOutput},
	} {
		assert.Contains(t, c.refused(tc.request).Message, tc.want, name)
	}
	assert.Equal(t, digits, c.ask(body{"input": []any{user("task"), whole, output(id)}}).OutputText())
}

func TestFaultsInCalls(t *testing.T) {
	call := writeFile("a")
	c := start(t, digits, &options{ToolCalls: []rt.ToolCall{call}, Script: rt.Sequence(rt.CutBeforeArguments, rt.ContentFilter)})
	for _, want := range []string{"", call.Arguments[:len(call.Arguments)/2]} {
		item := gjson.Get(c.ask(nil).RawJSON(), "output.0")
		assert.Equal(t, want, item.Get("arguments").Str)
		assert.Equal(t, "incomplete", item.Get("status").Str)
	}
}
