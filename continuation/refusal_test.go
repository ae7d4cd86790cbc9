package continuation_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	oai "github.com/openai/openai-go/v3/responses"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/format"
	sim "github.com/unabridged-go/unabridged/responses/responsestest"
)

// refusing answers, in the server's place, each request for which the gjson query finds something.
func refusing(query string, status int, member, message string) option.RequestOption {
	return option.WithMiddleware(func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		reader, _ := req.GetBody()
		if body, _ := io.ReadAll(reader); !gjson.Get("["+string(body)+"]", "#("+query+")").Exists() {
			return next(req)
		}
		body := fmt.Sprintf(`{"error":{"type":"invalid_request_error","param":%q,"message":%q}}`, member, message)
		return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body)), Request: req}, nil
	})
}

func TestWhatTheLoopAddedIsTakenBack(t *testing.T) {
	const vague = "The request is not valid."
	starving := sim.Sequence(nil, sim.ReasoningOnly, sim.ReasoningOnly)
	for name, c := range map[string]struct {
		refusal option.RequestOption
		script  func(sim.Request) sim.Behavior
		history continuation.History
		money   cost.Amount
	}{
		"effort": {
			refusing(`reasoning.effort=="low"`, 400, "reasoning.effort", "Unsupported value: 'low' is not supported with this model."), starving, chain, 0,
		},
		"effort, unexplained": {refusing(`reasoning.effort=="low"`, 400, "", vague), starving, chain, 0},
		"raised cap": {
			refusing("max_output_tokens>150", 400, "max_output_tokens", "max_output_tokens is too large: at most 150 are supported."), starving, chain, 0,
		},
		"raised cap, unexplained": {refusing("max_output_tokens>150", 400, "", vague), starving, chain, 0},
		"cap chosen for the money": {
			refusing("max_output_tokens>5000", 400, "max_output_tokens", "max_output_tokens is too large: at most 5000 are supported."), nil, chain, cost.Dollar,
		},
		"chain, unexplained": {refusing(`previous_response_id%"resp*"`, 400, "", vague), nil, replay, 0},
		"too large for the rate limit": {
			refusing(`previous_response_id%"*000002"`, 429, "", "Request too large for gpt on tokens per min (TPM): Limit 300, Requested 400."), nil, window, 0,
		},
	} {
		t.Run(name, func(t *testing.T) {
			server, req := (&way{T: t}).simulate(table(40), sim.Options{Script: c.script}), ask(format.CSV, 100)
			if req.MaxCost = c.money; c.money > 0 {
				req.MaxOutputTokens = 0
			}
			res, err := continuation.New(serviceAt(server.URL, c.refusal), nil).Generate(t.Context(), req)
			require.NoError(t, err)
			assert.Equal(t, table(40), res.Text)
			assert.Equal(t, c.history, res.History)
			assert.Greater(t, len(res.Attempts), len(server.Requests()), "something was refused")
			assert.LessOrEqual(t, len(res.Attempts), len(server.Requests())+2)
		})
	}
}

func TestRefusedRiseContinuesTheCall(t *testing.T) {
	long := writing(essay(10))
	server := (&way{T: t}).simulate("", sim.Options{ToolCalls: []sim.ToolCall{long}})
	refusal := refusing("max_output_tokens>100", 400, "max_output_tokens", "max_output_tokens is too large.")
	res, err := continuation.New(serviceAt(server.URL, refusal), nil).Generate(t.Context(), withTools(100))
	require.NoError(t, err)
	assert.Equal(t, long.Arguments, res.ToolCalls[0].Arguments)
	assert.True(t, res.Attempts[2].ContinuesCall, "the first reply's arguments are not paid for again")
}

func TestRefusalOfTheTaskIsFinal(t *testing.T) {
	server := (&way{T: t}).simulate(table(40), sim.Options{})
	res, err := continuation.New(serviceAt(server.URL, refusing(`input.#>0`, 400, "", "No.")), nil).Generate(t.Context(), ask(format.CSV, 100))
	require.ErrorIs(t, err, continuation.ErrProvider)
	assert.Equal(t, []continuation.History{chain, replay}, histories(res))
	assert.Len(t, res.Attempts, 4, "chained, replayed with its items, and replayed as text")
}

func TestReplayKeepsAMessagesID(t *testing.T) {
	w := &way{T: t}
	server, req := w.simulate(table(15), sim.Options{}), ask(format.CSV, 100)
	req.History = replay
	w.whole(server.URL, req, table(15))
	requests := server.Requests()
	assert.Regexp(t, "^msg_", field(requests[1], "input.1.id").Str)
	assert.Equal(t, requests[0].Text, field(requests[1], "input.1.content.0.text").Str)
}

func TestMaxToolCallsSpansAttempts(t *testing.T) {
	searching := func(text string) line {
		return cut(text).with(`"output":[{"type":"web_search_call","id":"ws_1","status":"completed"},` +
			`{"type":"message","role":"assistant","content":[{"type":"output_text","text":"` + text + `"}]}]`)
	}
	for tools, want := range map[string]string{
		`{"type":"web_search"}`:                                   `["none",["web_search"]]`,
		`{"type":"web_search"},{"type":"function","name":"look"}`: `[["function"]]`,
	} {
		w := &way{T: t, opts: continuation.Options{NoStream: true}}
		server := w.script(searching("One town. "), searching(copied+" Two towns. "), stop(copied+" Done."))
		w.whole(server.URL, continuation.Request{Params: param.Override[oai.ResponseNewParams](json.RawMessage(
			`{"model":"gpt-4o-mini","input":"Search.","max_tool_calls":2,"tools":[` + tools + `]}`))}, "One town. Two towns. Done.")
		assert.EqualValues(t, 1, gjson.GetBytes(server.requests()[1], "max_tool_calls").Int())
		assert.Equal(t, want, gjson.GetBytes(server.requests()[2], "[tool_choice,tools.#.type]").Raw)
	}
}

func TestSchemaOfAListIsWrappedOnTheWireOnly(t *testing.T) {
	const schema = `{"type":"array","items":{"$ref":"#/$defs/town"},"$defs":{"town":{"type":"object","properties":{"id":{"type":"integer","maximum":30}}}}}`
	list := func(items int) string { return gjson.Get(catalogue(items), "items").Raw }
	bothWays(t, func(w *way) {
		for _, written := range []string{catalogue(30), list(30)} {
			server, req := w.simulate(written, sim.Options{}), ask(format.Auto, 100)
			req.Schema = []byte(schema)
			res := w.whole(server.URL, req, list(30))
			assert.Equal(w, "object", field(server.Requests()[0], "text.format.schema.type").Str)
			assert.Regexp(w, `^/\d+$`, res.Seams[0].Place)

			res = w.interrupted(server.URL, req, 2)
			assert.JSONEq(w, list(res.Records), res.Closed())
			req.Resume = stored(w, res.Checkpoint)
			w.whole(server.URL, req, list(30))
		}

		req := ask(format.Auto, 100)
		req.Schema = []byte(schema)
		_, err := w.generate(w.simulate(catalogue(31), sim.Options{}).URL, req)
		var violation *continuation.SchemaError
		require.ErrorAs(w, err, &violation)
		assert.Equal(w, "/30/id", violation.Pointer)

		req.Schema = []byte(`{"type":"string"}`)
		w.whole(w.script(cut(`{"value": "A long sentence, {cut`), stop(copied+`}"}`)).URL, req, `"A long sentence, {cut}"`)
	})
}

func TestClosedSurvivesJSON(t *testing.T) {
	w := &way{T: t}
	res := w.interrupted(w.simulate(catalogue(30), sim.Options{}).URL, ask(format.JSON, 100), 1)
	assert.Equal(t, res.Parts[0].Text, res.Text+res.Fragment)
	report, err := json.Marshal(res)
	require.NoError(t, err)
	var read continuation.Result
	require.NoError(t, json.Unmarshal(report, &read))
	assert.JSONEq(t, catalogue(res.Records), read.Closed())
}
