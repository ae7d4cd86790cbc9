package extract_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unabridged-go/unabridged/responses/extract"
)

const (
	responsesBody = `{"object":"response","status":"completed","output":[{"type":"reasoning","summary":[]},` +
		`{"type":"message","phase":"commentary","content":[{"type":"output_text","text":"Looking."}]},` +
		`{"type":"message","role":"assistant","content":[{"type":"output_text","text":"1,Os"}]}]}`
	responsesDelta = `{"type":"response.output_text.delta","delta":"1,Os"}`
	responsesEnd   = `{"type":"response.completed","response":` + responsesBody + `}`
	anthropicBody  = `{"type":"message","content":[{"type":"thinking","thinking":"x"},{"type":"text","text":"1,"},{"type":"text","text":"Os"}],"stop_reason":"end_turn"}`
	anthropicDelta = `{"type":"content_block_delta","delta":{"type":"text_delta","text":"1,Os"}}`
	geminiBody     = `{"candidates":[{"content":{"parts":[{"text":"x","thought":true},{"text":"1,Os"}]},"finishReason":"STOP"}]}`
	ollamaChunk    = `{"model":"m","message":{"role":"assistant","content":"1,","thinking":"x"},"done":false}`
	ollamaLast     = `{"model":"m","message":{"role":"assistant","content":"Os"},"done":true,"done_reason":"stop"}`
	bedrockBody    = `{"output":{"message":{"content":[{"reasoningContent":{"text":"x"}},{"text":"1,Os"}]}},"stopReason":"end_turn"}`
	chatBody       = `{"choices":[{"message":{"content":"1,Os","reasoning_content":"x"},"finish_reason":"stop"}]}`
	chatChunk      = `{"choices":[{"index":0,"delta":{"content":"1,Os"},"finish_reason":null}]}`
	chatLast       = `{"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}`
	noEnd          = "no final event"
)

func with(s, old, replacement string) string { return strings.ReplaceAll(s, old, replacement) }

// envelopes all hold the text "1,Os".
var envelopes = []struct {
	input, extractor, reason string
	cut                      bool
}{
	{responsesBody, "responses", "completed", false},
	{`{"response":` + responsesBody + `}`, "responses", "completed", false},
	{with(responsesBody, `"object":"response",`, ""), "responses", "completed", false},
	{with(responsesBody, `"completed"`, `"incomplete","incomplete_details":{"reason":"max_output_tokens"}`), "responses", "max_output_tokens", true},
	{with(responsesBody, `"completed"`, `"incomplete","incomplete_details":{"reason":"content_filter"}`), "responses", "content_filter", true},
	{with(responsesBody, `"completed"`, `"completed","max_output_tokens":16,"usage":{"input_tokens":1,"output_tokens":16}`), "responses", "max_output_tokens", true},
	{with(responsesBody, "completed", "in_progress"), "responses", "in_progress", true},
	{"event: response.output_text.delta\n" + sse(responsesDelta, responsesEnd), "responses", "completed", false},
	{"[" + responsesDelta + "," + responsesEnd + "]", "responses", "completed", false},
	{sse(responsesDelta), "responses", noEnd, true},
	{anthropicBody, "anthropic", "end_turn", false},
	{with(anthropicBody, "end_turn", "max_tokens"), "anthropic", "max_tokens", true},
	{with(anthropicBody, "end_turn", "model_context_window_exceeded"), "anthropic", "model_context_window_exceeded", true},
	{sse(`{"type":"message_start","message":{}}`, anthropicDelta, `{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`), "anthropic", "end_turn", false},
	{sse(anthropicDelta), "anthropic", noEnd, true},
	{geminiBody, "gemini", "STOP", false},
	{with(geminiBody, "STOP", "MAX_TOKENS"), "gemini", "MAX_TOKENS", true},
	{with(geminiBody, "STOP", "RECITATION"), "gemini", "RECITATION", true},
	{`[{"candidates":[{"content":{"parts":[{"text":"1,"}]}}]},` + with(geminiBody, "1,Os", "Os") + "]", "gemini", "STOP", false},
	{sse(with(geminiBody, `,"finishReason":"STOP"`, "")), "gemini", noEnd, true},
	{`{"model":"m","response":"1,Os","thinking":"x","done":true,"done_reason":"length"}`, "ollama", "length", true},
	{lines(ollamaChunk, ollamaLast), "ollama", "stop", false},
	{lines(`{"response":"1,","done":false}`, `{"response":"Os","done":true}`), "ollama", "", false},
	{with(ollamaChunk, "1,", "1,Os"), "ollama", noEnd, true},
	{lines(ollamaChunk, ollamaChunk[:55]+" WARN slow", ollamaLast), "ollama", "an event line is damaged", true},
	{bedrockBody, "bedrock", "end_turn", false},
	{with(bedrockBody, "end_turn", "max_tokens"), "bedrock", "max_tokens", true},
	{chatBody, "choices", "stop", false},
	{with(chatBody, "stop", "length"), "choices", "length", true},
	{`{"object":"text_completion","choices":[{"text":"1,Os","finish_reason":"stop"}]}`, "choices", "stop", false},
	{sse(chatChunk, with(chatChunk, `"index":0`, `"index":1`), chatLast, `{"choices":[],"usage":{"total_tokens":3}}`, "[DONE]"), "choices", "stop", false},
	{sse(chatChunk), "choices", noEnd, true},
}

func TestEnvelopes(t *testing.T) {
	for _, tt := range envelopes {
		want := extract.Result{Text: "1,Os", Extractor: tt.extractor, Cut: tt.cut, Reason: tt.reason}
		inputs := []any{tt.input}
		var decoded any
		if json.Unmarshal([]byte(tt.input), &decoded) == nil {
			inputs = append(inputs, decoded)
		}
		for _, input := range inputs {
			res, err := extract.Text(t.Context(), input, nil)
			require.NoError(t, err, tt.input)
			assert.Equal(t, want, res, tt.input)
		}
	}
}

func TestEnvelopesWithoutAnAnswer(t *testing.T) {
	const quota = `{"error":{"message":"no credit","type":"insufficient_quota"}}`
	tests := []struct {
		input   string
		code    extract.Code
		message string
	}{
		{quota, extract.CodeFailed, "insufficient_quota: no credit"},
		{"[" + quota + "]", extract.CodeFailed, "no credit"},
		{lines("HTTP/2 429", "", quota), extract.CodeFailed, "no credit"},
		{`{"error":"model not found"}`, extract.CodeFailed, "model not found"},
		{`{"object":"error","message":"too long","code":400}`, extract.CodeFailed, "400: too long"},
		{`{"type":"error","error":{"type":"overloaded_error","message":"busy"}}`, extract.CodeFailed, "busy"},
		{with(responsesBody, `"completed"`, `"failed","error":{"code":"server_error","message":"oops"}`), extract.CodeFailed, "oops"},
		{sse(responsesDelta, `{"type":"error","message":"oops"}`), extract.CodeFailed, "oops"},
		{sse(anthropicDelta, `{"type":"error","error":{"message":"busy"}}`), extract.CodeFailed, "busy"},
		{sse(chatChunk, quota), extract.CodeFailed, "no credit"},
		{lines(ollamaChunk, `{"error":"out of memory"}`), extract.CodeFailed, "out of memory"},
		{with(responsesBody, `"output_text","text":"1,Os"`, `"refusal","refusal":"No."`), extract.CodeRefused, "No."},
		{`{"choices":[{"message":{"content":null,"refusal":"No."}}]}`, extract.CodeRefused, "No."},
		{with(anthropicBody, "end_turn", "refusal"), extract.CodeRefused, "refusal"},
		{`{"promptFeedback":{"blockReason":"SAFETY"}}`, extract.CodeRefused, "SAFETY"},
		{with(responsesBody, "1,Os", " "), extract.CodeNoText, "no text"},
		{`{"type":"message","content":[{"type":"tool_use"}],"stop_reason":"tool_use"}`, extract.CodeNoText, "tool_use"},
		{`{"candidates":[{"finishReason":"MAX_TOKENS"}]}`, extract.CodeNoText, "MAX_TOKENS"},
		{`{"model":"m","response":"","done":true}`, extract.CodeNoText, "no text"},
		{with(bedrockBody, "1,Os", ""), extract.CodeNoText, "no text"},
		{`{"response":"","done":true}`, extract.CodeNoText, "no text"},
		{`{"status":"incomplete","output":[]}`, extract.CodeNoText, "incomplete"},
		{`{"id":"c1","model":"m","choices":[]}`, extract.CodeNoText, "no text"},
		{`{"object":"response","output":7}`, extract.CodeUnreadable, "output"},
		{responsesBody[:len(responsesBody)-8], extract.CodeUnreadable, "cut short"},
		{with(chatBody, "}]}", "}],}"), extract.CodeUnreadable, "line 1 is not valid JSON"},
		{"HTTP/2 200\n\n" + with(chatBody, "}]}", "}],\n\"n\":NaN}"), extract.CodeUnreadable, "line 4 is not valid JSON"},
		{lines(responsesBody, responsesBody), extract.CodeUnreadable, "several"},
		{sse(responsesEnd, responsesEnd), extract.CodeUnreadable, "several"},
		{"[" + chatBody + "," + chatBody + "]", extract.CodeUnreadable, "several"},
		{lines(ollamaLast, ollamaLast), extract.CodeUnreadable, "several"},
	}
	for _, tt := range tests {
		_, err := extract.Text(t.Context(), tt.input, nil)
		require.ErrorContains(t, err, tt.message, tt.input)
		requireCode(t, err, tt.code)
		_, err = extract.JSON(t.Context(), tt.input, nil)
		requireCode(t, err, tt.code)
	}
}

func TestOwnJSONIsNoEnvelope(t *testing.T) {
	for _, input := range []string{
		`{"question":"Capital?","choices":["Oslo","Lima"]}`,
		`{"choices":[{"text":"Go left","message":"You fall."}]}`,

		`{"candidates":[{"name":"Ada","content":"CV"}]}`,
		`{"response":"Paris","confidence":0.9}`,
		`{"response":"Paris"}`,
		`{"response":"ok","done":true}`,
		`{"text":"[1,2]","n":1}`,
		`{"type":"message","role":"user","content":"hi"}`,
		`{"type":"result","result":42}`,
		`{"type":"text","text":"hi"}`,
		`{"status":"completed","output":[{"type":"chart"}]}`,
		`{"output":{"message":"saved"}}`,
		`{"error":null,"data":[1]}`,
		`{"error":"timeout","host":"db1"}`,
		`[{"type":"error","message":"disk full"},{"type":"result","status":"success"}]`,
		`[{"role":"assistant","content":"hi"}]`,
	} {
		res, err := extract.JSON(t.Context(), input, nil)
		require.NoError(t, err, input)
		assert.Equal(t, input, string(res.JSON))
	}
	for _, input := range []any{extract.Answer(chatBody), "```json\n" + chatBody + "\n```", ticks("A reply looks like\n'''json\n" + chatBody + "\n'''\n")} {
		res, err := extract.JSON(t.Context(), input, nil)
		require.NoError(t, err)
		assert.JSONEq(t, chatBody, string(res.JSON))
	}
}

func TestRecordings(t *testing.T) {
	const dir = "../../../shared/reference/recorded"
	index, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	if os.IsNotExist(err) {
		t.Skip("the recordings are not in ../shared beside the module")
	}
	require.NoError(t, err)
	var expected map[string]struct {
		Finish    string `json:"finish_reason"`
		Text      int    `json:"text_bytes"`
		Answer    *int   `json:"text_bytes_without_commentary"`
		Refusal   int    `json:"refusal_bytes"`
		ErrorCode string `json:"error_code"`
	}
	require.NoError(t, json.Unmarshal(index, &expected))
	require.NotEmpty(t, expected)
	for name, want := range expected {
		t.Run(name, func(t *testing.T) {
			body, err := os.ReadFile(filepath.Join(dir, name))
			require.NoError(t, err)
			if want.Answer != nil {
				want.Text = *want.Answer
			}
			res, err := extract.Text(t.Context(), body, nil)
			switch {
			case want.ErrorCode != "":
				requireCode(t, err, extract.CodeFailed)
				require.ErrorContains(t, err, want.ErrorCode)
			case want.Refusal > 0:
				requireCode(t, err, extract.CodeRefused)
			case want.Text == 0:
				requireCode(t, err, extract.CodeNoText)
			default:
				require.NoError(t, err)
				assert.Len(t, res.Text, want.Text)
				assert.Equal(t, want.Finish == "length", res.Cut)
			}
		})
	}
}
