package continuation

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/unabridged-go/unabridged/merge"
	"github.com/unabridged-go/unabridged/responses"
)

// A request is the body of an attempt, and what it rests on.
type request struct {
	body     []byte
	message  string // the prompt, or "" if the task itself is sent
	parent   string // the previous_response_id, the caller's own included
	link     int    // the turn that the server is to go on from, or -1
	itemized bool   // it replays output items, and not just their text
	unseen   int64  // a bound on the input tokens that are not in the body
}

// compose builds the next request. Chaining and replaying differ only in which turns the server already has.
func (g *generation) compose(at merge.Point) (request, error) {
	t, p := g.task, patch{body: g.task.body}
	r := request{parent: t.parent, link: -1}
	if len(g.turns) > 0 {
		if r.message = g.opts.Prompt(g.cue(at)); blank(r.message) {
			return r, errors.New("Options.Prompt returned no text")
		}
		if r.link = g.lastLink(); r.link >= 0 && !t.conversation {
			r.parent = g.turns[r.link].ResponseID
			p.set("previous_response_id", r.parent)
		}
		p.setRaw("input", g.input(&r, at))
		g.loosen(&p)
	}
	if g.next.maxTokens != t.maxTokens {
		p.set("max_output_tokens", g.next.maxTokens)
	}
	if g.next.effort != t.effort {
		p.set("reasoning.effort", g.next.effort)
	}
	r.body, r.unseen = p.body, g.unseenInput(r.link)
	return r, p.err
}

// lastLink returns the latest turn that the server can go on from, or -1.
func (g *generation) lastLink() int {
	for i := len(g.turns) - 1; i >= 0 && g.next.history == HistoryChain; i-- {
		if g.turns[i].linked && g.turns[i].trimmed == 0 {
			return i
		}
	}
	return -1
}

func (g *generation) input(r *request, at merge.Point) string {
	var items []string
	if r.link < 0 {
		items = g.task.items()
	}
	message := r.message
	if g.next.history == HistoryWindow {
		message = window(g.draft.Text(), at, g.next.window, message) + message
	} else {
		for _, turn := range g.turns[r.link+1:] {
			if turn.prompt != "" {
				items = append(items, messageItem("user", turn.prompt))
			}
			if output := turn.output.replayable(); output != nil && !g.next.textOnly && turn.trimmed == 0 {
				items, r.itemized = append(items, output...), true
			} else if turn.keptText() != "" {
				items = append(items, messageItem("assistant", turn.keptText()))
			}
		}
	}
	if g.task.schema != nil {
		message = "The whole document must satisfy this JSON Schema: " + compact(g.task.schema.JSON()) + "\n\n" + message
	}
	return "[" + strings.Join(append(items, messageItem("user", message)), ",") + "]"
}

// loosen lifts the settings that would make a continuation start anew.
func (g *generation) loosen(p *patch) {
	if g.task.constrained() {
		p.setRaw("text.format", `{"type":"text"}`)
	}
	switch {
	case !g.task.forcesTool || g.next.reason == ReasonToolCall:
	case gjson.GetBytes(p.body, "tool_choice.type").Str == "allowed_tools":
		p.set("tool_choice.mode", "auto")
	default:
		p.set("tool_choice", "auto")
	}
}

// items returns the caller's input as a list.
func (t *task) items() (items []string) {
	if t.input.Type == gjson.String {
		return []string{messageItem("user", t.input.Str)}
	}
	for _, item := range t.input.Array() {
		items = append(items, item.Raw)
	}
	return items
}

// messageItem is typed, since llama.cpp refuses an assistant message that is not.
func messageItem(role, text string) string {
	content, _ := json.Marshal(text)
	return `{"type":"message","role":"` + role + `","content":` + string(content) + "}"
}

// ignored reports whether a reply was written without the history that its request named.
func (x *exchange) ignored(reply *responses.Reply) bool {
	if x.parent == "" {
		return false
	}
	if reply.PreviousResponseID == "" {
		return true
	}
	if x.link < 0 {
		return false
	}
	// Instructions are billed with or without the history. Reasoning may be dropped from it.
	before := x.turns[x.link].Usage
	if x.task.unevenInput || before == nil || reply.Usage == nil || reply.Usage.InputTokens == 0 {
		return false
	}
	instructions := min(int64(len(x.task.instructions)/4), before.InputTokens, reply.Usage.InputTokens)
	history := before.InputTokens - instructions + before.OutputTokens - before.ReasoningTokens
	return reply.Usage.InputTokens-instructions < history/2
}

// truncated reports whether a replay's input has stopped growing, as it does when Ollama silently cuts it to fit.
func (x *exchange) truncated(reply *responses.Reply) bool {
	const smallestContext = 256
	last := lastOf(x.turns)
	if x.History != HistoryReplay || x.task.unevenInput || last == nil || last.Usage == nil || reply.Usage == nil {
		return false
	}
	return reply.Usage.InputTokens >= smallestContext && reply.Usage.InputTokens <= last.Usage.InputTokens
}

// mustProve reports whether the next seam needs overlap. A conversation cannot forget a reply that was discarded
// or that broke off, and a model that goes on from the end of that would leave a gap that nothing else shows.
func (g *generation) mustProve() bool {
	if !g.task.conversation || len(g.turns) == 0 {
		return false
	}
	last := lastOf(g.turns)
	for _, s := range g.steps[last.Number:] {
		if s.Size > 0 || s.Usage == nil {
			return true
		}
	}
	return last.FinishReason == responses.FinishError || last.rebased || last.trimmed > 0
}

// A patch edits JSON without changing the original, and keeps the first error.
type patch struct {
	body []byte
	err  error
}

func (p *patch) set(path string, value any) {
	if p.err == nil {
		p.body, p.err = sjson.SetBytes(p.body, path, value)
	}
}

func (p *patch) setRaw(path, value string) {
	if p.err == nil {
		p.body, p.err = sjson.SetRawBytes(p.body, path, []byte(value))
	}
}
