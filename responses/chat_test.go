package responses_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/openai/openai-go/v3/option"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/responses"
)

const (
	chatUsage  = `"usage":{"prompt_tokens":3,"completion_tokens":5,"prompt_tokens_details":{"cached_tokens":2}}`
	usageChunk = `{"id":"chat_1","choices":[],` + chatUsage + `}`
)

var chatRequest = responses.Request{Chat: true, Body: []byte(`{"model":"m","messages":[{"role":"user","content":"hi"}]}`)}

func completion(message, reason string) string {
	return fmt.Sprintf(`{"id":"chat_1","model":"m","choices":[{"index":0,"message":{%s},"finish_reason":%s}],%s}`, message, reason, chatUsage)
}

func chunk(delta string) string {
	return `{"id":"chat_1","model":"m","choices":[{"index":0,"delta":{` + delta + `},"finish_reason":null}],"usage":null}`
}

func lastChunk(reason string) string {
	return `{"id":"chat_1","choices":[{"index":0,"delta":{},"finish_reason":` + reason + `}]}`
}

// bothWays checks a message that is sent whole, and as one delta.
func bothWays(t *testing.T, message, reason string, check func(*responses.Reply, error)) {
	t.Helper()
	check(ask(t, plain(completion(message, reason)), chatRequest))
	check(ask(t, streamed(`{"id":"","model":"","choices":[]}`, chunk(message), lastChunk(reason), usageChunk, "[DONE]"), chatRequest))
}

func TestChatFinishReasons(t *testing.T) {
	for reason, want := range map[string]responses.FinishReason{
		`"stop"`: responses.FinishStop, `"eos"`: responses.FinishStop, `"tool_calls"`: responses.FinishStop,
		`"length"`: responses.FinishLength, `"model_length"`: responses.FinishLength, `"MAX_TOKENS"`: responses.FinishLength,
		`"content_filter"`: responses.FinishContentFilter, `"error"`: responses.FinishError, `null`: responses.FinishNone,
		`"insufficient_system_resource"`: responses.FinishIncomplete, `"abort"`: responses.FinishIncomplete,
	} {
		bothWays(t, `"content":"ab","reasoning_content":"hm"`, reason, func(reply *responses.Reply, err error) {
			assert.Equal(t, want, reply.FinishReason, reason)
			assert.Equal(t, &cost.Usage{InputTokens: 3, CachedTokens: 2, OutputTokens: 5}, reply.Usage)
			if err == nil {
				assert.Equal(t, []string{"chat_1", "m", "ab"}, []string{reply.ID, reply.Model, reply.Text})
				assert.Equal(t, "hm", gjson.GetBytes(reply.Raw, "choices.0.message.reasoning_content").Str)
			}
		})
	}
	reply, err := ask(t, plain(completion(`"content":"ab"`, "null")), responses.Request{Chat: true, Body: []byte(`{"max_tokens":5}`)})
	require.NoError(t, err)
	assert.True(t, reply.CutInferred)
}

func TestChatMessages(t *testing.T) {
	bothWays(t, `"content":null,"refusal":"No."`, `"stop"`, func(reply *responses.Reply, err error) {
		require.NoError(t, err)
		assert.Equal(t, []string{"", "No."}, []string{reply.Text, reply.Refusal})
	})
	bothWays(t, `"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"ab"}]`, `"stop"`, func(reply *responses.Reply, err error) {
		require.NoError(t, err)
		assert.Equal(t, "ab", reply.Text)
	})
	bothWays(t, `"content":"ab","annotations":[{"type":"url_citation","url_citation":{"start_index":1,"end_index":2,"url":"u"}}]`, `"stop"`, func(reply *responses.Reply, err error) {
		require.NoError(t, err)
		require.Len(t, reply.Annotations, 1)
		assert.Equal(t, "url_citation u 1 2", fmt.Sprint(reply.Annotations[0].Type, " ", reply.Annotations[0].URL, " ", reply.Annotations[0].Start, reply.Annotations[0].End))
	})
}

func TestChatToolCalls(t *testing.T) {
	const (
		whole  = `{"index":0,"id":"a","type":"function","function":{"name":"f","arguments":"{}"}}`
		cut    = `{"index":1,"id":"b","type":"function","function":{"name":"g","arguments":"{\"x\":"}}`
		custom = `{"index":1,"id":"b","type":"custom","custom":{"name":"g","input":"{\"x\":"}}`
	)
	for _, tt := range []struct {
		calls, reason string
		want          responses.FinishReason
		whole         int
	}{
		{whole, `"tool_calls"`, responses.FinishToolCalls, 1},
		{whole, `"stop"`, responses.FinishToolCalls, 1},
		{whole + "," + custom, `"tool_calls"`, responses.FinishToolCalls, 2},
		{whole + "," + cut, `"length"`, responses.FinishLength, 1},
		{whole + "," + cut, `"tool_calls"`, responses.FinishLength, 1},
		{whole + "," + custom, `"length"`, responses.FinishLength, 1},
	} {
		bothWays(t, `"tool_calls":[`+tt.calls+`]`, tt.reason, func(reply *responses.Reply, err error) {
			require.NoError(t, err)
			assert.Equal(t, tt.want, reply.FinishReason)
			require.Len(t, reply.ToolCalls, tt.whole)
			assert.JSONEq(t, `{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}`, string(reply.ToolCalls[0].Raw))
			require.Equal(t, tt.want == responses.FinishLength, reply.CutCall != nil)
			if c := reply.CutCall; c != nil {
				assert.Equal(t, []string{"b", "g", `{"x":`}, []string{c.CallID, c.Name, c.Arguments})
			}
		})
	}

	start := func(index, id string) string {
		return chunk(`"tool_calls":[{` + index + `"id":"` + id + `","function":{"name":"f","arguments":"["}}]`)
	}
	more := func(index, text string) string {
		return chunk(`"tool_calls":[{` + index + `"function":{"arguments":"` + text + `"}}]`)
	}
	const first, second = `"index":0,`, `"index":1,`
	for name, events := range map[string][]string{
		"interleaved": {start(first, "a"), start(second, "b"), more(first, "1]"), more(second, "2]")},
		"one index":   {start(first, "a"), more(first, "1]"), start(first, "b"), more(first, "2]")},
		"no index":    {start("", "a"), more("", "1]"), start("", "b"), more("", "2]")},
	} {
		reply, err := ask(t, streamed(append(events, lastChunk(`"tool_calls"`))...), chatRequest)
		require.NoError(t, err, name)
		require.Len(t, reply.ToolCalls, 2, name)
		assert.Equal(t, []string{"[1]", "[2]"}, []string{reply.ToolCalls[0].Arguments, reply.ToolCalls[1].Arguments}, name)

		reply, err = ask(t, streamed(events[:3]...), chatRequest)
		require.ErrorIs(t, err, responses.ErrInterrupted)
		assert.Equal(t, []string{"b", "["}, []string{reply.CutCall.CallID, reply.CutCall.Arguments}, name)
	}
}

func TestChatStreamEndings(t *testing.T) {
	const failed = `{"error":{"code":502,"message":"oops"},"choices":[{"delta":{"content":""},"finish_reason":"error"}]}`
	text := []string{chunk(`"content":"a\ud83d"`), chunk(`"content":"\ude00\ufffd"`), `{"choices":[{"index":1,"delta":{"content":"other"}}]}`}
	after := func(events ...string) http.HandlerFunc { return streamed(slices.Concat(text, events)...) }
	for name, tt := range map[string]struct {
		handler http.HandlerFunc
		want    error
		billed  bool
		events  int
	}{
		"whole":              {hang(after(lastChunk(`"length"`), usageChunk, "[DONE]")), nil, true, 5},
		"left open":          {hang(after(lastChunk(`"length"`), usageChunk)), nil, true, 5},
		"broken at the end":  {abort(after(lastChunk(`"length"`))), nil, false, 4},
		"a gateway's stop":   {after(lastChunk(`"length"`), lastChunk(`"stop"`)), nil, false, 5},
		"broken":             {abort(after()), responses.ErrInterrupted, false, 3},
		"done for no reason": {after("[DONE]"), responses.ErrInterrupted, false, 3},
		"usage alone":        {after(usageChunk), responses.ErrInterrupted, true, 4},
		"failed":             {after(failed, usageChunk), responses.ErrTransient, true, 5},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			req, events := chatRequest, 0
			req.OnEvent = func(string, []byte) error { events++; return nil }
			reply, err := ask(t, tt.handler, req)
			require.ErrorIs(t, err, tt.want)
			assert.Equal(t, "a😀\uFFFD", reply.Text)
			assert.Equal(t, err == nil, reply.FinishReason == responses.FinishLength)
			assert.Equal(t, tt.billed, reply.Usage != nil)
			assert.Equal(t, tt.events, events)
		})
	}
}

func TestChatRefusesOtherReplies(t *testing.T) {
	for _, handler := range []http.HandlerFunc{
		plain(`{}`), plain(`{"choices":[]}`), plain(`{"choices":[{"text":"a","finish_reason":"stop"}]}`), plain(response("completed", "a")),
		plain(completion(`"content":7`, `"stop"`)), streamed(chunk(`"content":7`)), streamed(wholeStream("a")...),
	} {
		_, err := ask(t, handler, chatRequest)
		require.ErrorIs(t, err, responses.ErrInvalidResponse)
	}
	_, err := ask(t, nil, responses.Request{Chat: true})
	assert.ErrorContains(t, err, "needs a Body")
}

// Azure's middleware chooses the deployment's address by the path that it is given.
func TestChatPathIsSetBeforeTheClientsMiddleware(t *testing.T) {
	var seen, asked []string
	svc := service(t, func(w http.ResponseWriter, r *http.Request) {
		asked = append(asked, r.URL.RequestURI())
		answer(http.StatusServiceUnavailable, "text/plain", "busy")(w, r)
	}, option.WithQuery("api-version", "1"), option.WithMaxRetries(1), option.WithMiddleware(func(r *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		seen = append(seen, r.URL.Path)
		r.URL.Path = "/openai" + r.URL.Path
		return next(r)
	}))
	p := responses.NewProvider(svc, nil)
	_, _ = p.Send(t.Context(), chatRequest)
	_, _ = p.Send(t.Context(), responses.Request{})
	assert.Equal(t, []string{"/chat/completions", "/chat/completions", "/responses", "/responses"}, seen)
	assert.Equal(t, "/openai/chat/completions?api-version=1", asked[1])
}
