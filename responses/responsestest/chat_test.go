package responsestest_test

import (
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rt "github.com/unabridged-go/unabridged/responses/responsestest"
)

// tryChat returns the completion, as openai-go puts it together from a stream.
func (c *client) tryChat(b body, messages ...any) (*openai.ChatCompletion, error) {
	api := openai.NewChatCompletionService(option.WithBaseURL(c.URL), option.WithAPIKey("test-key"), option.WithMaxRetries(0))
	all := body{"messages": append([]any{user("task")}, messages...)}
	if c.stream {
		all["stream_options"] = body{"include_usage": true}
	}
	for key, value := range b {
		all[key] = value
	}
	params := param.Override[openai.ChatCompletionNewParams](all.encode())
	if !c.stream {
		return api.New(c.t.Context(), params)
	}
	var whole openai.ChatCompletionAccumulator
	chunks := api.NewStreaming(c.t.Context(), params)
	defer chunks.Close()
	for chunks.Next() {
		require.True(c.t, whole.AddChunk(chunks.Current()))
	}
	return &whole.ChatCompletion, chunks.Err()
}

func (c *client) chat(b body, messages ...any) openai.ChatCompletionChoice {
	c.t.Helper()
	before := c.Billed()
	r, err := c.tryChat(b, messages...)
	require.NoError(c.t, err)
	require.Equal(c.t, c.Billed().OutputTokens-before.OutputTokens, r.Usage.CompletionTokens)
	require.Equal(c.t, c.Billed().InputTokens-before.InputTokens, r.Usage.PromptTokens)
	return r.Choices[0]
}

func TestChatIsCutAndContinued(t *testing.T) {
	doc := table(3)
	for _, dialect := range []rt.Dialect{rt.OpenAI, rt.LlamaCpp} {
		both(t, dialect.String(), doc, &options{Dialect: dialect, ReasoningTokens: 4}, func(t *testing.T, c *client) {
			for _, limit := range []body{{"max_tokens": 7}, {"max_completion_tokens": 3, "reasoning_effort": "none"}} {
				first := c.chat(limit)
				assert.Equal(t, "id,city,note", first.Message.Content)
				assert.Equal(t, "length", first.FinishReason)
			}
			rest := c.chat(nil, assistant("id,city,note"), user(begin("note")))
			assert.Equal(t, doc[8:], rest.Message.Content)
			assert.Equal(t, "stop", rest.FinishReason)
			assert.Equal(t, doc, c.chat(body{"response_format": body{"type": "json_object"}}).Message.Content)
		})
	}
}

func TestChatOnTheWire(t *testing.T) {
	c := start(t, "abcd", &options{ReasoningTokens: 1})
	for _, stream := range []bool{false, true} {
		_, _, text := c.post("/chat/completions", body{"messages": []any{user("task")}, "stream": stream}.encode())
		assert.Contains(t, text, `"reasoning_content":"Hmm "`)
		assert.Equal(t, !stream, strings.Contains(text, `"usage"`))
		assert.Equal(t, stream, strings.HasSuffix(text, "data: [DONE]\n\n"))
	}
	status, _, _ := c.post("/chat/completions", body{}.encode())
	assert.Equal(t, 400, status)
}

func TestChatFaults(t *testing.T) {
	for fault, want := range map[rt.Fault]string{
		rt.ContentFilter: "content_filter", rt.ReasoningOnly: "length", rt.CutToolCall: "length", rt.NoStatus: "",
		rt.Refusal: "stop", rt.Commentary: "stop", rt.Cancelled: "abort", rt.OtherIncomplete: "insufficient_system_resource",
	} {
		both(t, fault.String(), digits, once(fault), func(t *testing.T, c *client) {
			choice := c.chat(nil)
			assert.Equal(t, want, choice.FinishReason)
			assert.Equal(t, c.Requests()[0].Text, choice.Message.Content)
			assert.Equal(t, fault == rt.Refusal, choice.Message.Refusal != "")
		})
	}
	for _, fault := range []rt.Fault{rt.Broken, rt.FailedMidway} {
		c := start(t, digits, once(fault))
		c.stream = true
		r, err := c.tryChat(nil)
		require.Error(t, err, fault)
		assert.Equal(t, digits[:100], r.Choices[0].Message.Content)
	}
}

func TestChatToolCalls(t *testing.T) {
	calls := []rt.ToolCall{{Name: "list"}, writeFile("a")}
	both(t, "calls", digits, &options{Preface: "On it.", ToolCalls: calls}, func(t *testing.T, c *client) {
		cut := c.chat(body{"max_tokens": 20})
		require.Equal(t, "length", cut.FinishReason)
		require.Len(t, cut.Message.ToolCalls, 2)
		begun := cut.Message.ToolCalls[1].Function.Arguments
		rest := c.chat(body{"tool_choice": "none"}, assistant(begun), user(begin(begun[:20])))
		assert.Equal(t, calls[1].Arguments, rest.Message.Content)

		whole := c.chat(nil)
		assert.Equal(t, "tool_calls", whole.FinishReason)
		assert.Equal(t, "On it.", whole.Message.Content)
		answered := func(m openai.ChatCompletionMessage) []any {
			return []any{m.ToParam(), openai.ToolMessage("ok", m.ToolCalls[0].ID), openai.ToolMessage("ok", m.ToolCalls[1].ID)}
		}
		turn := answered(whole.Message)
		assert.Equal(t, digits, c.chat(nil, turn...).Message.Content)
		for _, refused := range [][]any{answered(cut.Message), turn[:2], turn[1:], {turn[0], user("well?"), turn[1], turn[2]}} {
			_, err := c.tryChat(nil, refused...)
			var refusal *openai.Error
			require.ErrorAs(t, err, &refusal)
			assert.Contains(t, refusal.Message, "No tool")
		}
	})
}

func TestPrefill(t *testing.T) {
	const doc, rest, refused = "one two three", "o three", ""
	vllm := body{"continue_final_message": true, "add_generation_prompt": false}
	for name, tc := range map[string]struct {
		dialect         rt.Dialect
		request         body
		prefix          bool
		plain, streamed string
		goesOn          bool
	}{
		"OpenAI":            {rt.OpenAI, vllm, true, doc, doc, false},
		"llama.cpp":         {rt.LlamaCpp, nil, false, doc, rest, true},
		"Ollama":            {rt.Ollama, nil, false, rest, rest, true},
		"vLLM":              {rt.VLLM, vllm, false, rest, rest, true},
		"vLLM unasked":      {rt.VLLM, nil, true, doc, doc, false},
		"vLLM half asked":   {rt.VLLM, body{"continue_final_message": true}, false, refused, refused, false},
		"DeepSeek":          {rt.DeepSeek, nil, true, rest, rest, true},
		"DeepSeek unmarked": {rt.DeepSeek, nil, false, doc, doc, false},
		"Mistral":           {rt.Mistral, nil, true, doc, doc, true},
		"Mistral unmarked":  {rt.Mistral, nil, false, refused, refused, false},
	} {
		both(t, name, doc, &options{Dialect: tc.dialect, Habits: []rt.Habit{rt.RestartRecord}}, func(t *testing.T, c *client) {
			r, err := c.tryChat(tc.request, body{"role": "assistant", "content": "one tw", "prefix": tc.prefix})
			want := map[bool]string{false: tc.plain, true: tc.streamed}[c.stream]
			if want == refused {
				require.ErrorContains(t, err, "400")
				return
			}
			require.NoError(t, err)
			assert.Equal(t, want, r.Choices[0].Message.Content)
			assert.Equal(t, tc.goesOn, c.Requests()[0].Text == rest)
		})
	}
}
