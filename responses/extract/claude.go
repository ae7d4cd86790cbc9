package extract

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/unabridged-go/unabridged/cost"
)

func isClaude(e event) bool {
	switch e.kind {
	case "result":
		subtype := e.get("subtype").Str
		return e.get("is_error").IsBool() || strings.HasPrefix(subtype, "error_") ||
			subtype == "success" && e.has("result", "structured_output", "session_id") || e.has("result") && e.has("session_id", "total_cost_usd")
	case "system":
		return e.has("subtype") && e.has("session_id") || e.get("subtype").Str == "init"
	case "assistant":
		return e.get("message.content").IsArray()
	}
	return false
}

// claudeAnswer gathers the top-level assistant messages since the last tool result.
type claudeAnswer struct {
	parts  []string
	last   []byte // the latest message, which may span several events
	id     string
	reason string
}

func (a *claudeAnswer) add(e event) {
	// Claude Code reports an API failure as a message of its own making.
	if e.get("error").Str != "" || e.get("message.model").Str == "<synthetic>" {
		return
	}
	if id := e.get("message.id").Str; id == "" || id != a.id {
		if a.reason != "" && !cutReason(a.reason) {
			*a = claudeAnswer{} // the message before was finished, so this one does not continue it
		}
		*a = claudeAnswer{parts: a.all(), id: id}
	}
	a.last = append(a.last, contentText(e.get("message.content"))...)
	a.reason = cmp.Or(e.get("message.stop_reason").Str, a.reason)
}

func (a *claudeAnswer) all() []string {
	if len(a.last) == 0 {
		return a.parts
	}
	return append(a.parts, string(a.last))
}

// reconcile returns the parts of the answer, given the result event's text, which may be all of
// it, only its last part, only the first event of that, or empty.
func (a *claudeAnswer) reconcile(result string) []string {
	parts, trimmed := a.all(), strings.TrimSpace(result)
	switch {
	case len(parts) == 0:
		return []string{result}
	case strings.Contains(parts[len(parts)-1], trimmed):
		return parts
	case strings.HasPrefix(trimmed, strings.TrimSpace(parts[0])):
		return []string{result}
	case cutReason(a.reason):
		a.reason = "" // it is no longer the last message's
		return append(parts, result)
	}
	return append(parts[:len(parts)-1], result)
}

// startsAnew reports whether a user event asks for a new answer, not for the rest of one.
func startsAnew(e event) bool {
	content := e.get("message.content")
	return e.has("tool_use_result", `message.content.#(type=="tool_result")`) || strings.HasPrefix(contentText(content), "Stop hook feedback")
}

func parseClaude(in *Input) Run {
	var answer claudeAnswer
	var result event
	for _, e := range in.events {
		if e.get("parent_tool_use_id").Type != gjson.Null {
			continue // a sub-agent
		}
		if result.raw != "" && (e.kind == "assistant" || e.kind == "user" || e.kind == "result") {
			answer, result = claudeAnswer{}, event{} // another turn
		}
		switch {
		case e.kind == "assistant":
			answer.add(e)
		case e.kind == "user" && startsAnew(e):
			answer = claudeAnswer{}
		case e.kind == "result":
			result = e
		}
	}
	run := claudeResult(result)
	switch structured := result.get("structured_output"); {
	case run.Error != "":
		run.join(answer.all(), in.maxSize)
	case structured.Type != gjson.Null:
		run.Text = structured.Get("@ugly").Raw
	default:
		run.join(answer.reconcile(result.get("result").Str), in.maxSize)
		if run.Reason == "" && cutReason(answer.reason) {
			run.markCut(answer.reason)
		}
	}
	return run
}

// claudeResult reads all but the text from a result event.
func claudeResult(e event) Run {
	if e.raw == "" {
		return Run{Cut: true, Reason: reasonNoEnd}
	}
	run := Run{Reason: e.get("stop_reason").Str}
	run.Cut = cutReason(run.Reason)
	if terminal := e.get("terminal_reason").Str; terminal != "" && terminal != "completed" {
		run.markCut(terminal)
	}
	if subtype := cmp.Or(e.get("subtype").Str, "success"); e.get("is_error").Bool() || subtype != "success" {
		var messages []string
		for message := range each(e.get("errors")) {
			messages = append(messages, message.String())
		}
		run.Error = cmp.Or(strings.Join(messages, "; "), e.get("result").Str, strings.TrimPrefix(subtype, "success"), "no message")
	} else if run.Reason == "refusal" {
		run.Error = "the model refused"
	}
	run.addClaudeUsage(e)
	run.addCost(e.get("total_cost_usd"))
	return run
}

// addClaudeUsage prefers the figures by model, which also count sub-agents, as the cost does.
func (r *Run) addClaudeUsage(e event) {
	add := func(u gjson.Result, input, read, written, output string) {
		if u.IsObject() {
			r.addUsage(cost.Usage{
				InputTokens: tokens(u, input, read, written), CachedTokens: tokens(u, read),
				CacheWriteTokens: tokens(u, written), OutputTokens: tokens(u, output),
			})
		}
	}
	for _, u := range e.get("modelUsage").ForEach {
		add(u, "inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens")
	}
	if r.Usage == nil {
		add(e.get("usage"), "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
	}
}
