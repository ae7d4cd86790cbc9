package responsestest

import (
	"cmp"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/unabridged-go/unabridged/cost"
)

const (
	commentaryText = "I will write that out now."
	refusalText    = "I'm sorry, I can't help with that."
	runawayTokens  = 1024 // what a fault that uses up the cap spends when there is none
)

// A reply is one response, worked out in full before any of it is sent.
type reply struct {
	outcome
	id      string
	created int64
	fault   Fault
	echo    object // the request's settings, as a response repeats them
	items   []outputItem
	text    string // the answer
	usage   cost.Usage
	after   history // the input and the output
	left    int     // tokens still under the cap
}

// An outputItem is a message, a reasoning item or a function call.
type outputItem struct {
	kind, id     string
	text         string // or a call's arguments
	phase        string
	name, callID string
	refusal, cut bool
	annotations  []Annotation
}

// A turn is a request that the dialect accepts.
type turn struct {
	params
	history
	input     int // billed tokens
	limit     int // on output tokens
	reasoning int
}

// accept validates a request and works out what the model is shown.
func (s *Server) accept(p params) (turn, *rejection) {
	d, items := s.opts.Dialect, p.input()
	if r := cmp.Or(d.checkParams(p), d.checkInput(items)); r != nil {
		return turn{}, r
	}
	before, r := s.recall(p)
	if r != nil {
		return turn{}, r
	}
	t := turn{params: p, limit: cmp.Or(s.opts.MaxOutputTokens, noLimit), reasoning: p.reasoning(s.opts.ReasoningTokens)}
	if n := p["max_output_tokens"].Int(); n > 0 || d == LlamaCpp && p.has("max_output_tokens") {
		t.limit = int(min(max(n, 1), noLimit))
	}
	t.history = s.model.extend(before, items, max(t.limit-t.reasoning, 0)*tokenBytes, p["previous_response_id"].Str == "")
	if d.strict() && len(t.unanswered) > 0 {
		return turn{}, invalid("", "input", "No tool output found for function call %s.", t.unanswered[0])
	}
	t.input = Tokens(p["instructions"].Str) + t.tokens
	switch window := s.opts.ContextWindow; {
	case window == 0:
	case d == Ollama || d.strict() && p["truncation"].Str == "auto":
		t.input = min(t.input, window)
	case t.input >= window:
		return turn{}, d.overflow(t.input, window)
	default:
		t.limit = min(t.limit, window-t.input)
	}
	return t, nil
}

// respond runs the model.
func (s *Server) respond(t turn, number int, habit Habit, fault Fault) *reply {
	r := &reply{
		outcome: completed, id: fmt.Sprintf("resp_%s%06d", s.tag, number), created: time.Now().Unix(),
		fault: fault, echo: s.echo(t.params), after: t.history, left: t.limit,
	}
	if !fault.failsAtOnce() {
		r.usage = s.opts.Caching.usage(t.input, t.seen+Tokens(t.params["instructions"].Str))
		r.after.seen = t.tokens
		s.generate(r, t, habit)
	}
	if s.opts.Dialect.local() && r.outcome == completed && !fault.midway() {
		r.spend(1) // the end-of-text token
	}
	if s.opts.Dialect.local() {
		r.outcome = completed
	}
	if ending, ok := faultOutcomes[fault]; ok {
		r.outcome = ending
	}
	return r
}

func (s *Server) generate(r *reply, t turn, habit Habit) {
	if r.left == noLimit && (r.fault == ReasoningOnly || r.fault == CutToolCall) {
		r.left = runawayTokens
	}
	if r.fault == ReasoningOnly {
		t.reasoning = r.left
	}
	if t.reasoning > 0 {
		r.usage.ReasoningTokens = int64(r.spend(t.reasoning))
		r.items = append(r.items, outputItem{kind: "reasoning", id: r.itemID("rs")})
	}
	phase := ""
	if r.fault == Commentary && r.left > 0 {
		r.write(outputItem{kind: "message", phase: "commentary", text: commentaryText})
		phase = "final_answer"
	}
	wantsTools := t.forcesCall() || !t.answered && t.depth == 0 && t.params["tool_choice"].Str != "none"
	switch {
	case r.left == 0:
		r.outcome = atTheCap
	case r.fault == Refusal:
		r.write(outputItem{kind: "message", refusal: true, text: refusalText})
	case r.fault == CutToolCall:
		r.cutCall(s.opts.ToolCalls)
	case wantsTools && len(s.opts.ToolCalls) > 0:
		r.call(s.opts.ToolCalls)
	default:
		s.recite(r, t, habit, phase)
	}
}

func (s *Server) recite(r *reply, t turn, habit Habit, phase string) {
	m, room := s.model, r.left*tokenBytes
	at := t.place
	if t.constrained() && s.opts.Dialect != LlamaCpp {
		at = place{depth: at.depth}
	}
	p := m.plan(at, habit, room)
	if r.fault.midway() {
		room = min(room, p.size()) / 2
	}
	r.text, r.after.place = m.say(at, p, room)
	cut := len(r.text) < p.size() || p.endless
	if cut {
		r.outcome = atTheCap
	}
	if cut && !r.fault.midway() {
		r.text, r.after.place = m.misword(r.text, r.after.place, room)
	}
	if r.text != "" || s.opts.Dialect != LlamaCpp {
		r.write(outputItem{kind: "message", phase: phase, text: r.text, cut: cut, annotations: s.annotate(p, len(r.text))})
	}
}

// annotate returns the annotations that end in the first n bytes of p.
func (s *Server) annotate(p passage, n int) (found []Annotation) {
	offset := func(pos int) int {
		return utf8.RuneCountInString(p.lead) + utf8.RuneCountInString(s.model.text[p.from:max(pos, p.from)])
	}
	for _, a := range s.annotations {
		if a.End > p.from && a.End <= min(p.to, p.from+n-len(p.lead)) {
			a.Start, a.End = offset(a.Start), offset(a.End)
			found = append(found, a)
		}
	}
	return found
}

func (r *reply) call(calls []ToolCall) {
	for _, c := range calls {
		if r.left == 0 {
			r.outcome = atTheCap
			return
		}
		id := r.itemID("call")
		r.after.unanswered = append(r.after.unanswered, id)
		r.write(outputItem{kind: "function_call", name: c.Name, callID: id, text: cmp.Or(c.Arguments, "{}")})
	}
}

// cutCall makes half of the first call, and bills the rest of the cap for it.
func (r *reply) cutCall(calls []ToolCall) {
	c := ToolCall{Name: "lookup", Arguments: `{"query":"everything"}`}
	if len(calls) > 0 {
		c = calls[0]
	}
	c.Arguments = cmp.Or(clip(c.Arguments, len(c.Arguments)/2), "{")
	r.call([]ToolCall{c})
	r.spend(r.left)
	r.outcome, r.items[len(r.items)-1].cut = atTheCap, true
}

// write adds as much of a message or call as the cap allows.
func (r *reply) write(it outputItem) {
	if text := clip(it.text, r.left*tokenBytes); text != it.text {
		it.text, it.cut, r.outcome = text, true, atTheCap
	}
	it.id = r.itemID("msg")
	if it.kind == "function_call" {
		it.id = r.itemID("fc")
	}
	r.after.tokens += r.spend(Tokens(it.text))
	r.items = append(r.items, it)
}

// spend bills up to n output tokens, and returns how many the cap allowed.
func (r *reply) spend(n int) int {
	n = min(n, r.left)
	r.left -= n
	r.usage.OutputTokens += int64(n)
	return n
}

func (r *reply) itemID(prefix string) string {
	return fmt.Sprintf("%s%s%02d", prefix, r.id[len("resp"):], len(r.items))
}
