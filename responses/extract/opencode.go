package extract

import (
	"cmp"
	"strings"

	"github.com/unabridged-go/unabridged/cost"
)

func isOpenCode(e event) bool {
	switch e.kind {
	case "step_start", "step_finish", "text", "reasoning", "tool_use":
		return e.get("part").IsObject() || e.has("sessionID")
	case "error":
		return e.has("sessionID", "error.name")
	}
	return false
}

// openCodeAnswer gathers the last message that has text, and those that it continues.
type openCodeAnswer struct {
	earlier []string
	parts   []string
	seen    map[string]int // a part's place, by id
	message string
	stepped bool // a step began since the last text
	cut     bool // the last step ended at the output limit
}

func (a *openCodeAnswer) add(e event) {
	text, id, message := e.get("part.text").Str, e.get("part.id").Str, e.get("part.messageID").Str
	another := message != a.message || message == "" && a.stepped
	if text == "" || another && blank(text) {
		return
	}
	if another || a.seen == nil {
		next := openCodeAnswer{message: message, seen: map[string]int{}}
		if a.cut {
			next.earlier = a.all()
		}
		*a = next
	}
	if i, ok := a.seen[id]; ok && id != "" && strings.HasPrefix(text, a.parts[i]) {
		a.parts[i] = text
		return
	}
	a.seen[id], a.parts, a.stepped = len(a.parts), append(a.parts, text), false
}

func (a *openCodeAnswer) all() []string {
	if len(a.parts) == 0 {
		return nil
	}
	return append(a.earlier, strings.Join(a.parts, ""))
}

func parseOpenCode(in *Input) Run {
	var run Run
	var answer openCodeAnswer
	ended := false
	for _, e := range in.events {
		switch e.kind {
		case "step_start":
			ended, answer.stepped = false, true
		case "text":
			ended = false
			answer.add(e)
		case "step_finish":
			run.Reason = cmp.Or(e.get("part.reason").Str, "stop")
			ended, answer.cut = run.Reason != "tool-calls", run.Reason == "length"
			if run.Reason == "stop" {
				run.Error = "" // the agent got past it
			}
			run.addOpenCodeStep(e)
		case "error":
			if name := e.get("error.name").Str; name == "MessageOutputLengthError" {
				ended, run.Reason = true, "length"
			} else {
				run.Error = cmp.Or(e.get("error.data.message").Str, e.get("error.message").Str, e.get("error").Str, name, "no message")
			}
		}
	}
	if run.Cut = ended && run.Reason != "stop"; !ended && run.Error == "" {
		run.markCut(reasonNoEnd)
	}
	run.join(answer.all(), in.maxSize)
	return run
}

func (r *Run) addOpenCodeStep(e event) {
	r.addCost(e.get("part.cost"))
	if u := e.get("part.tokens"); u.IsObject() {
		r.addUsage(cost.Usage{
			InputTokens: tokens(u, "input", "cache.read", "cache.write"), CachedTokens: tokens(u, "cache.read"),
			CacheWriteTokens: tokens(u, "cache.write"), OutputTokens: tokens(u, "output", "reasoning"), ReasoningTokens: tokens(u, "reasoning"),
		})
	}
}
