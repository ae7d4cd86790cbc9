package responsesapi

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/unabridged-go/unabridged/internal/backend"
	"github.com/unabridged-go/unabridged/responses"
)

// Read implements [backend.Backend].
func (b *Backend) Read(reply *responses.Reply) backend.Facts {
	f := backend.Facts{Items: replayable(reply), FilledContext: filledContext(reply)}
	if b.proReasoning {
		f.Unpriced = "reasoning mode pro"
	}
	if !b.task.UnevenInput && !b.template {
		return f
	}
	for _, item := range reply.Output {
		kind := gjson.GetBytes(item, "type").Str
		if tool, ok := strings.CutSuffix(kind, "_call"); ok && slices.Contains(hostedTools, tool) {
			f.HostedCalls++
		}
		if f.Unpriced == "" && (kind == "code_interpreter_call" || kind == "image_generation_call" || kind == "shell_call_output") {
			f.Unpriced = kind
		}
	}
	return f
}

// filledContext goes by the only sign that llama.cpp gives: a total that equals the window's size, which is a round
// number. Unlike OpenAI, it never sends the key "incomplete_details".
func filledContext(reply *responses.Reply) bool {
	if reply.FinishReason != responses.FinishStop || reply.Usage == nil || reply.Text == "" || reply.Refusal != "" {
		return false
	}
	total := reply.Usage.TotalTokens()
	return total > 0 && (total%256 == 0 || total%1000 == 0) && !gjson.GetBytes(reply.Raw, "incomplete_details").Exists()
}

// textPath is where a message with one part has its text.
const textPath = "content.0.text"

// replayable returns the output items that a server takes back, or nil if a plain message says as much.
// Calls for the caller are left out, as is reasoning that led to nothing or that only the server's store could restore.
// A message that holds the reply's whole text is kept without it, so that the text is stored once.
func replayable(reply *responses.Reply) []json.RawMessage {
	items := reply.Output
	kind := func(item json.RawMessage) string { return gjson.GetBytes(item, "type").Str }
	for len(items) > 0 && kind(items[len(items)-1]) != "message" && !isCall(reply, items[len(items)-1]) {
		items = items[:len(items)-1]
	}
	unsealed := func(item json.RawMessage) bool {
		return kind(item) == "reasoning" && gjson.GetBytes(item, "encrypted_content").Str == ""
	}
	orphaned := slices.ContainsFunc(items, unsealed) // by its id, a server would miss the reasoning that led to an item
	var kept []json.RawMessage
	for _, item := range items {
		switch k := kind(item); {
		case k == "message":
			kept = append(kept, bareMessage(item, reply.Text, orphaned))
		case unsealed(item), isCall(reply, item), orphaned && k != "reasoning": // a hosted tool's call needs its id
		default:
			kept = append(kept, item)
		}
	}
	if len(kept) == 1 && kind(kept[0]) == "message" && gjson.GetBytes(kept[0], "[id,phase].#").Int() == 0 {
		return nil
	}
	for i, item := range kept {
		kept[i] = json.RawMessage(strings.ToValidUTF8(string(item), "\uFFFD"))
	}
	return kept
}

func isCall(reply *responses.Reply, item json.RawMessage) bool {
	return slices.ContainsFunc(reply.ToolCalls, func(call responses.ToolCall) bool { return string(call.Raw) == string(item) })
}

func bareMessage(item json.RawMessage, text string, dropID bool) json.RawMessage {
	p := backend.Patch{Body: item}
	if own := gjson.GetBytes(item, textPath); text != "" && own.Str == text {
		p.Delete(textPath)
	}
	if dropID {
		p.Delete("id")
	}
	return p.Body
}

// withText puts back the text that replayable took out. A message that repeats another is sent once.
func withText(items []json.RawMessage, text string) (whole []string) {
	filled := false
	for _, raw := range items {
		item := string(raw)
		if gjson.Get(item, "content.0.type").Str == "output_text" && !gjson.Get(item, textPath).Exists() {
			if filled {
				continue
			}
			item, _ = sjson.SetRaw(item, textPath, quote(text)) // the path is there but for its last key
			filled = true
		}
		whole = append(whole, item)
	}
	return whole
}

// Finish implements [backend.Backend].
func (b *Backend) Finish(cut responses.ToolCall, arguments string) responses.ToolCall {
	p := backend.Patch{Body: cut.Raw}
	p.Set(argumentsKey(cut), arguments)
	p.Set("status", "completed")
	cut.Arguments, cut.Raw = arguments, p.Body
	return cut
}

func argumentsKey(call responses.ToolCall) string {
	if call.Type == backend.CustomCall {
		return "input"
	}
	return "arguments"
}
