package continuation_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3/packages/param"
	oai "github.com/openai/openai-go/v3/responses"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/unabridged-go/unabridged/continuation"
	sim "github.com/unabridged-go/unabridged/responses/responsestest"
)

func fileCall(content string) sim.ToolCall {
	arguments, _ := json.Marshal(map[string]string{"content": content})
	return sim.ToolCall{Name: "write", Arguments: string(arguments)}
}

func dropInToolParams(maxTokens int64) oai.ResponseNewParams {
	params := dropInParams(maxTokens)
	params.Tools = []oai.ToolUnionParam{
		{OfFunction: &oai.FunctionToolParam{Name: "write", Parameters: map[string]any{"type": "object", "required": []string{"content"}}}},
		{OfCustom: &oai.CustomToolParam{Name: "patch"}},
	}
	return params
}

// wholeCalls returns the calls in a response, which must be marked as whole.
func (u *dropInUser) wholeCalls(response *oai.Response) (calls []sim.ToolCall) {
	for _, item := range gjson.Get(response.RawJSON(), `output.#(type%"*_call")#`).Array() {
		assert.Equal(u, "completed", item.Get("status").Str)
		calls = append(calls, sim.ToolCall{Name: item.Get("name").Str, Arguments: item.Get("arguments").Str + item.Get("input").Str, Custom: item.Get("input").Exists()})
	}
	return calls
}

func TestDropInFinishesALongCall(t *testing.T) {
	const maxTokens = 400
	file, small := essay(110), fileCall("short")
	for name, model := range map[string]sim.Options{
		"function":           {ToolCalls: []sim.ToolCall{fileCall(file)}},
		"custom":             {ToolCalls: []sim.ToolCall{{Name: "patch", Arguments: file, Custom: true}}},
		"after text":         {ToolCalls: []sim.ToolCall{fileCall(file)}, Preface: "I will write it now."},
		"after a whole call": {ToolCalls: []sim.ToolCall{small, fileCall(file)}, ReasoningTokens: 1},
		"broken stream":      {ToolCalls: []sim.ToolCall{fileCall(file)}, Script: sim.Sequence(nil, sim.RateLimit, sim.BrokenInAnchor)},
	} {
		t.Run(name, func(t *testing.T) {
			model.DeltaSize = 40
			eachDropInUser(t, func(u *dropInUser) {
				u.opts.ContinueToolCalls = !u.streams // a stream needs no option
				server := u.simulate("", model)
				response := u.get(server.URL, dropInToolParams(maxTokens))
				report := u.requireWhole(response, model.Preface)
				assert.Equal(u, model.ToolCalls, u.wholeCalls(response))
				assert.Len(u, report.ToolCalls, len(model.ToolCalls))
				assert.Greater(u, len(report.Attempts), 10)
				if model.Script == nil {
					assert.Equal(u, server.Billed(), usageOfResponse(response))
					assert.Less(u, float64(response.Usage.OutputTokens), 1.05*float64(len(model.ToolCalls[len(model.ToolCalls)-1].Arguments))/4)
				}
			})
		})
	}
}

func TestDropInFinishesACallWhereverItIsCut(t *testing.T) {
	pieces := []string{"word ", `\n`, `\"`, `\\`, `\ud83d\ude00`, `\u00e9`, "é", "😀", "  ", "```", "<think>", "}"}
	for seed := range 30 {
		type setting struct {
			Pieces          []string
			Cap, Delta      int
			Streams, Custom bool
		}
		s := rapid.Custom(func(t *rapid.T) setting {
			return setting{
				rapid.SliceOfN(rapid.SampledFrom(pieces), 120, 200).Draw(t, "pieces"), rapid.IntRange(40, 90).Draw(t, "cap"),
				rapid.IntRange(1, 30).Draw(t, "delta"), seed%3 > 0, seed%2 == 0,
			}
		}).Example(seed)
		var content strings.Builder
		for i, piece := range s.Pieces {
			if content.WriteString(piece); i%3 == 0 {
				fmt.Fprint(&content, i)
			}
		}
		call := sim.ToolCall{Name: "write", Arguments: `{"content": "` + content.String() + `"}`}
		if s.Custom {
			call = sim.ToolCall{Name: "patch", Arguments: strings.ReplaceAll(content.String(), `\n`, "\n"), Custom: true}
		}
		u := &dropInUser{T: t, streams: s.Streams, opts: continuation.Options{MaxAttempts: 100, ContinueToolCalls: true}}
		response := u.get(u.simulate("", sim.Options{ToolCalls: []sim.ToolCall{call}, DeltaSize: s.Delta}).URL, dropInToolParams(int64(s.Cap)))
		u.requireWhole(response, "")
		require.Equal(t, []sim.ToolCall{call}, u.wholeCalls(response), "seed %d", seed)
	}
}

func TestDropInGivesOneCallHoweverItWasMended(t *testing.T) {
	eachDropInUser(t, func(u *dropInUser) {
		faults := []sim.Fault{sim.CutToolCall, sim.CutBeforeArguments}
		if u.streams {
			faults = append(faults, sim.Broken, sim.NoTerminalEvent, sim.LostTerminalEvent, sim.LostEvent, sim.DoubledEvent, sim.SwappedEvents)
		}
		for _, fault := range faults {
			calls := []sim.ToolCall{fileCall(essay(2))}
			server := u.simulate("", sim.Options{ToolCalls: calls, ReasoningTokens: 4, Script: sim.Sequence(fault)})
			response := u.get(server.URL, dropInToolParams(400))
			u.requireWhole(response, "")
			assert.Equal(u, []string{"reasoning", "function_call"}, outputTypes(response), fault)
			assert.Equal(u, calls, u.wholeCalls(response), fault)
		}
	})
}

func TestDropInLeavesOutHalfACallThatTheServerCallsWhole(t *testing.T) {
	eachDropInUser(t, func(u *dropInUser) {
		u.opts.ContinueToolCalls = true
		url := u.can(cannedReply{items: []string{cannedCall("a", "{}"), cannedCall("b", "")}, fields: `"usage":{"input_tokens":9,"output_tokens":50},`})
		response := u.get(url, dropInToolParams(50))
		assert.Equal(u, []sim.ToolCall{{Name: "write", Arguments: "{}"}}, u.wholeCalls(response))
	})
}

func TestDropInNeverFinishesACallThatIsNotWhole(t *testing.T) {
	eachDropInUser(t, func(u *dropInUser) {
		u.opts.ContinueToolCalls = true
		for cause, model := range map[string]sim.Options{
			"quota":   {ToolCalls: []sim.ToolCall{{Name: "patch", Arguments: essay(20), Custom: true}}, Script: from(3, sim.Quota)},
			"anchor":  {ToolCalls: []sim.ToolCall{fileCall(essay(20))}, Habits: []sim.Habit{sim.Exact}},
			"content": {ToolCalls: []sim.ToolCall{{Name: "write", Arguments: strings.Replace(fileCall(essay(20)).Arguments, "content", "other", 1)}}},
		} {
			response, events, err := u.call(u.Context(), u.service(u.simulate("", model).URL), dropInToolParams(200))
			require.NoError(u, err)
			assert.Equal(u, oai.ResponseStatusIncomplete, response.Status, cause)
			assert.Empty(u, response.Output, cause)
			report := continuation.Report(response)
			assert.Contains(u, report.Error, cause)
			require.NotNil(u, report.CutCall, cause)
			assert.True(u, strings.HasPrefix(model.ToolCalls[0].Arguments, report.CutCall.Arguments), cause)
			streamed := ""
			for _, e := range events {
				assert.NotContains(u, e.Get("type").Str, ".done", cause)
				streamed += e.Get("delta").Str
			}
			assert.False(u, gjson.Valid(streamed), "some clients run arguments as soon as they parse")
		}
	})
}

// holdingBack starts a proxy that sends only the first half of each reply of the server, and then waits.
func (u *dropInUser) holdingBack(server *sim.Server) string {
	return u.proxy(server, func(w http.ResponseWriter, r *http.Request, _ int, body []byte) {
		_, _ = w.Write(body[:len(body)/2])
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
}

// The reply never ends, so this ends only if the arguments come early.
func TestDropInPassesArgumentsAsTheyCome(t *testing.T) {
	u := &dropInUser{T: t}
	for _, calls := range [][]sim.ToolCall{{fileCall(essay(20))}, {fileCall("short"), {Name: "patch", Arguments: essay(20), Custom: true}}} {
		url := u.holdingBack(u.simulate("", sim.Options{ToolCalls: calls, Preface: "Here it comes"}))
		stream, got := u.service(url).NewStreaming(t.Context(), dropInToolParams(0)), ""
		for !strings.Contains(got, "Stop 3") && stream.Next() {
			got += stream.Current().Delta
		}
		require.NoError(t, stream.Err())
		require.NoError(t, stream.Close())
		assert.True(t, strings.HasPrefix(got, "Here it comes"+calls[0].Arguments[:15]), got)
	}
}

// outputsFor is what existing code sends once it has run the calls of a response.
func outputsFor(response *oai.Response) (items []string) {
	for _, call := range gjson.Get(response.RawJSON(), `output.#(type%"*_call")#`).Array() {
		items = append(items, fmt.Sprintf(`{"type":"%s_output","call_id":%s,"output":"saved"}`, call.Get("type").Str, call.Get("call_id").Raw))
	}
	return items
}

func dropInTurn(parent string, items ...string) oai.ResponseNewParams {
	params := dropInToolParams(0)
	if params.Input = param.Override[oai.ResponseNewParamsInputUnion](json.RawMessage("[" + strings.Join(items, ",") + "]")); parent != "" {
		params.PreviousResponseID = param.NewOpt(parent)
	}
	return params
}

// seenBy returns all input that the model had for a request: its own, and the input and text of its parents.
func seenBy(server *sim.Server, responseID string) string {
	for _, request := range server.Requests() {
		if request.ResponseID == responseID && responseID != "" {
			return seenBy(server, request.PreviousResponseID) + field(request, "input").Raw + request.Text
		}
	}
	return ""
}

func TestDropInGoesOnAfterAContinuedCall(t *testing.T) {
	eachDropInUser(t, func(u *dropInUser) {
		for _, history := range []continuation.History{continuation.HistoryAuto, continuation.HistoryReplay, continuation.HistoryWindow} {
			for _, long := range []sim.ToolCall{fileCall(essay(40)), {Name: "patch", Arguments: essay(40), Custom: true}} {
				u.opts.History, u.opts.ContinueToolCalls = history, true
				server := u.simulate("Saved.", sim.Options{ToolCalls: []sim.ToolCall{fileCall("short"), long}, Preface: "Writing.", ReasoningTokens: 2, DeltaSize: 60})
				service := u.service(server.URL)
				turn := func(params oai.ResponseNewParams) *oai.Response {
					response, _, err := u.call(u.Context(), service, params)
					require.NoError(u, err, history)
					require.Equal(u, oai.ResponseStatusCompleted, response.Status)
					return response
				}
				first := turn(dropInToolParams(300))
				replayed := []string{`{"role":"user","content":"List the towns."}`}
				for _, item := range first.Output {
					replayed = append(replayed, item.RawJSON())
				}
				for _, params := range []oai.ResponseNewParams{dropInTurn(first.ID, outputsFor(first)...), dropInTurn("", append(replayed, outputsFor(first)...)...)} {
					second := turn(params)
					assert.Equal(u, "Saved.", second.OutputText())
					third := turn(dropInTurn(second.ID, `{"role":"user","content":"Thanks."}`))
					seen := seenBy(server, third.ID)
					for _, once := range []string{"List the towns.", "Writing.", "Stop 2:", "Stop 20:", "Stop 40:", "Thanks."} {
						assert.Equal(u, 1, strings.Count(seen, once), "%s under %s", once, history)
					}
				}

				_, _, err := u.call(u.Context(), u.service(server.URL), dropInTurn(first.ID, outputsFor(first)...))
				var refused *oai.Error
				require.ErrorAs(u, err, &refused, "after a restart")
				assert.Equal(u, http.StatusBadRequest, refused.StatusCode)
			}
		}
	})
}

// A model that does not copy the anchor is asked for the whole call again, although a stream has shown its start.
func TestDropInGoesOnAfterACallThatWasAskedForAgain(t *testing.T) {
	eachDropInUser(t, func(u *dropInUser) {
		calls := []sim.ToolCall{fileCall("short"), fileCall(essay(8))}
		service := u.service(u.simulate("Saved.", sim.Options{ToolCalls: calls, Habits: []sim.Habit{sim.Exact}, ReasoningTokens: 2}).URL)
		first, events, err := u.call(u.Context(), service, dropInToolParams(200))
		require.NoError(u, err)
		report := u.requireWhole(first, "")
		require.Equal(u, calls, u.wholeCalls(first))
		assert.Equal(u, first.Output[2].CallID, report.ToolCalls[1].CallID)
		for _, e := range events {
			if e.Get("item.call_id").Exists() {
				assert.Equal(u, first.Output[e.Get("output_index").Int()].CallID, e.Get("item.call_id").Str)
			}
		}
		replayed := []string{`{"role":"user","content":"List the towns."}`}
		for _, item := range first.Output {
			replayed = append(replayed, item.RawJSON())
		}
		for _, params := range []oai.ResponseNewParams{dropInTurn(first.ID, outputsFor(first)...), dropInTurn("", append(replayed, outputsFor(first)...)...)} {
			second, _, err := u.call(u.Context(), service, params)
			require.NoError(u, err)
			assert.Equal(u, "Saved.", second.OutputText())
		}
	})
}

func cannedCall(id, arguments string) string {
	return fmt.Sprintf(`{"type":"function_call","id":"fc_%s","call_id":%[1]q,"name":"write","status":"completed","arguments":%q}`, id, arguments)
}

func TestDropInAnnouncesACallOnce(t *testing.T) {
	remark := func(id string) string {
		return strings.Replace(cannedMessage(id, "Writing."), `"role"`, `"phase":"commentary","role"`, 1)
	}
	u := &dropInUser{T: t, streams: true}
	unanchored := cannedReply{items: []string{cannedMessage("msg_2", `ree"}`)}}
	url := u.can(
		cannedReply{cut: true, items: []string{remark("msg_1"), cannedCall("a", `{"content":"one two th`)}}, unanchored, unanchored,
		cannedReply{items: []string{remark("msg_4"), cannedCall("b", `{"content":"one two three"}`)}},
	)
	response := u.get(url, dropInToolParams(50))
	assert.Equal(t, []string{"message", "function_call"}, outputTypes(response))
	assert.Equal(t, []sim.ToolCall{fileCall("one two three")}, u.wholeCalls(response))
}

func TestDropInPaysNoMoreAfterShowingWrongText(t *testing.T) {
	u := &dropInUser{T: t, streams: true}
	server := u.simulate("", sim.Options{ToolCalls: []sim.ToolCall{fileCall(essay(20))}, Preface: "Writing now", DeltaSize: 40})
	url := u.proxy(server, func(w http.ResponseWriter, _ *http.Request, _ int, body []byte) {
		fmt.Fprint(w, strings.Replace(string(body), `"delta":"Writing now"`, `"delta":"Writing not"`, 1))
	})
	stream := u.service(url).NewStreaming(t.Context(), dropInToolParams(200))
	defer stream.Close()
	for stream.Next() && stream.Current().Type != "response.incomplete" {
		assert.NotEqual(t, "response.completed", stream.Current().Type)
	}
	report := continuation.Report(new(stream.Current().Response))
	require.NotNil(t, report)
	assert.Contains(t, report.Error, "does not agree")
	assert.NotNil(t, report.CutCall)
	assert.Len(t, server.Requests(), 1)
}

func TestDropInGoesOnAfterAWindow(t *testing.T) {
	eachDropInUser(t, func(u *dropInUser) {
		u.opts.History = continuation.HistoryWindow
		server := u.simulate(essay(60), sim.Options{DeltaSize: 60})
		service := u.service(server.URL)
		first, events, err := u.call(u.Context(), service, dropInParams(400))
		require.NoError(u, err)
		assert.Equal(u, first.ID, u.requireWhole(first, essay(60)).ResponseID)
		ids := []string{first.ID}
		if u.streams {
			ids = append(ids, events[0].Get("response.id").Str)
		}
		next := dropInParams(0)
		for _, id := range ids {
			next.PreviousResponseID, next.Input.OfString = param.NewOpt(id), param.NewOpt("Which was best?")
			before := len(server.Requests())
			_, _, err = u.call(u.Context(), service, next)
			require.NoError(u, err)
			sent := server.Requests()[before]
			assert.Empty(u, sent.PreviousResponseID)
			assert.Equal(u, 3, int(field(sent, "input.#").Int()))
			assert.Contains(u, field(sent, "input.1").Raw, "Stop 30:")
			assert.Equal(u, "Which was best?", lastMessage(sent.Body))
		}

		next.PreviousResponseID = param.NewOpt(first.ID)
		before := len(server.Requests())
		_, _, err = u.call(u.Context(), u.service(server.URL), next)
		var refused *oai.Error
		require.ErrorAs(u, err, &refused, "after a restart")
		assert.Equal(u, "previous_response_not_found", refused.Code)
		assert.Len(u, server.Requests(), before)
	})
}
