package continuation_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3/packages/param"
	oai "github.com/openai/openai-go/v3/responses"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/format"
	sim "github.com/unabridged-go/unabridged/responses/responsestest"
)

// overChat is bothWays over Chat Completions.
func overChat(t *testing.T, history continuation.History, test func(w *way)) {
	t.Helper()
	bothWays(t, func(w *way) {
		w.opts.ChatCompletions, w.opts.History = true, history
		test(w)
	})
}

func chatDocuments() map[format.Format]string {
	return map[format.Format]string{format.CSV: table(60), format.JSON: catalogue(50), format.Markdown: essay(15)}
}

func TestChatGivesTheDocument(t *testing.T) {
	for _, history := range []continuation.History{continuation.HistoryAuto, continuation.HistoryReplay, continuation.HistoryWindow} {
		t.Run(string(history), func(t *testing.T) {
			overChat(t, history, func(w *way) {
				for f, document := range chatDocuments() {
					server := w.simulate(document, sim.Options{ReasoningTokens: 10})
					res := w.whole(server.URL, ask(f, 150), document)
					assert.True(w, res.Proven)
					assert.Greater(w, len(res.Attempts), 3)
					assert.Equal(w, server.Billed(), res.Usage)
					assert.Equal(w, history == continuation.HistoryWindow, res.History == continuation.HistoryWindow)
					for _, r := range server.Requests() {
						assert.Equal(w, "/v1/chat/completions", r.Path)
						assert.EqualValues(w, 150, field(r, "max_completion_tokens").Int())
						assert.Equal(w, r.Stream, field(r, "stream_options.include_usage").Bool())
					}
				}
			})
		})
	}
}

func TestChatFaults(t *testing.T) {
	document := table(60)
	overChat(t, continuation.HistoryAuto, func(w *way) {
		for fault, want := range map[sim.Fault]error{
			sim.RateLimit: nil, sim.ServerError: nil, sim.Broken: nil, sim.BrokenInAnchor: nil, sim.NoTerminalEvent: nil,
			sim.LostTerminalEvent: nil, sim.FailedMidway: nil, sim.ReasoningOnly: nil, sim.NoUsage: nil,
			sim.Refusal: continuation.ErrRefusal, sim.ContentFilter: continuation.ErrContentFilter, sim.Quota: continuation.ErrProvider,
		} {
			res, err := w.generate(w.simulate(document, sim.Options{Script: sim.Sequence(nil, fault)}).URL, ask(format.CSV, 250))
			require.ErrorIs(w, err, want, fault)
			assert.True(w, res.Text != "" && strings.HasPrefix(document, res.Text), fault)
			assert.Equal(w, want == nil, res.Text == document, fault)
		}
	})
}

func TestChatOutgrowsTheContext(t *testing.T) {
	document := table(300)
	overChat(t, continuation.HistoryAuto, func(w *way) {
		res := w.whole(w.simulate(document, sim.Options{ContextWindow: 2500}).URL, ask(format.CSV, 400), document)
		assert.Equal(w, continuation.HistoryWindow, res.History)
	})
}

func TestChatSchema(t *testing.T) {
	document := catalogue(50)
	overChat(t, continuation.HistoryAuto, func(w *way) {
		server, req := w.simulate(document, sim.Options{}), ask(format.Auto, 200)
		req.Schema = json.RawMessage(`{"type":"object","properties":{"items":{"type":"array"}}}`)
		w.whole(server.URL, req, document)
		for i, r := range server.Requests() {
			assert.Equal(w, i == 0, field(r, "response_format.json_schema.schema.properties.items").Exists(), "a held format would start a new value")
		}
	})
}

func TestChatRefusesWhatItCannotExpress(t *testing.T) {
	overChat(t, continuation.HistoryAuto, func(w *way) {
		server, req := w.simulate("a", sim.Options{}), ask(format.Auto, 0)
		req.Params.PreviousResponseID = param.NewOpt("resp_1")
		_, err := w.generate(server.URL, req)
		require.ErrorIs(w, err, continuation.ErrBadRequest)
		require.ErrorContains(w, err, "previous_response_id")
		assert.Empty(w, server.Requests())
	})
}

func TestChatLongCallAndTheNextTurn(t *testing.T) {
	arguments := fmt.Sprintf(`{"content":%q}`, table(100))
	overChat(t, continuation.HistoryAuto, func(w *way) {
		w.opts.ContinueToolCalls = true
		server := w.simulate("Both are written.", sim.Options{
			Preface: "I will write two files.", ReasoningTokens: 10,
			ToolCalls: []sim.ToolCall{{Name: "write", Arguments: `{"content":"short"}`}, {Name: "write", Arguments: arguments}},
		})
		req := ask(format.Auto, 300)
		req.Params.Tools = []oai.ToolUnionParam{oai.ToolParamOfFunction("write", map[string]any{"type": "object", "required": []string{"content"}}, false)}
		res, err := w.generate(server.URL, req)
		require.NoError(w, err)
		require.Len(w, res.ToolCalls, 2)
		assert.Equal(w, arguments, res.ToolCalls[1].Arguments)

		next, err := res.Next(continuation.Turn{Outputs: []continuation.ToolOutput{
			{CallID: res.ToolCalls[0].CallID, Output: "one"}, {CallID: res.ToolCalls[1].CallID, Output: "two"},
		}})
		require.NoError(w, err)
		w.whole(server.URL, next, "Both are written.")
		requests := server.Requests()
		last := requests[len(requests)-1]
		assert.Equal(w, `["user","assistant","tool","tool"]`, field(last, "messages.#.role").Raw)
		assert.Equal(w, "I will write two files.", field(last, "messages.1.content").Str)
		assert.Equal(w, arguments, field(last, "messages.1.tool_calls.1.function.arguments").Str)
		assert.NotEmpty(w, field(last, "messages.1.reasoning_content").Str)
	})
}

func TestChatNextTurnSeesTheWholeDocument(t *testing.T) {
	document := table(60)
	overChat(t, continuation.HistoryWindow, func(w *way) {
		res := w.whole(w.simulate(document, sim.Options{}).URL, ask(format.Auto, 150), document)
		next, err := res.Next(continuation.Turn{Message: "Which is the largest?"})
		require.NoError(w, err)
		server := w.simulate("", sim.Options{Answer: func(sim.Prompt) string { return "Lima." }})
		w.whole(server.URL, next, "Lima.")
		assert.Equal(w, []any{"List the towns.", document, "Which is the largest?"}, field(server.Requests()[0], "messages.#.content").Value())
	})
}
