package responsestest

import (
	"cmp"
	"strings"
)

// A turn is a request that the dialect accepts.
type turn struct {
	params
	history
	items       []inputItem
	usersBefore int // user messages before items
	input       int // billed tokens
	limit       int // on output tokens
	reasoning   int
	model       model // set by orient
}

// accept validates a request and counts what the model is shown.
func (s *Server) accept(p params) (*turn, *rejection) {
	d, items := s.opts.Dialect, p.input()
	if r := cmp.Or(d.checkParams(p), d.checkInput(items)); r != nil {
		return nil, r
	}
	before, r := s.recall(p)
	if r != nil {
		return nil, r
	}
	t := &turn{
		params: p, items: items, usersBefore: before.users,
		limit: cmp.Or(s.opts.MaxOutputTokens, noLimit), reasoning: p.reasoning(s.opts.ReasoningTokens),
	}
	if n := p["max_output_tokens"].Int(); n > 0 || d == LlamaCpp && p.has("max_output_tokens") {
		t.limit = int(min(max(n, 1), noLimit))
	}
	var stray string
	switch t.history, stray = before.extend(items); {
	case !d.strict():
	case stray != "":
		return nil, invalid("", "input", "No tool call found for function call output with call_id %s.", stray)
	case len(t.open) > 0:
		return nil, invalid("", "input", "No tool output found for function call %s.", t.open[0].id)
	}
	t.input = Tokens(p["instructions"].Str) + t.tokens
	return t, t.fit(d, s.opts.ContextWindow)
}

// fit keeps the turn within the context window, or says why it cannot be.
func (t *turn) fit(d Dialect, window int) *rejection {
	switch {
	case window == 0:
	case d == Ollama || d.strict() && t.params["truncation"].Str == "auto":
		t.input = min(t.input, window)
	case t.input >= window:
		return d.overflow(t.input, window)
	default:
		t.limit = min(t.limit, window-t.input)
	}
	return nil
}

func (t *turn) wantsTools() bool {
	return t.forcesCall() || !t.answered && t.depth == 0 && !t.toolsOff()
}

func (t *turn) instructions() string {
	texts := []string{t.params["instructions"].Str}
	for _, it := range t.items {
		if it.role == "system" || it.role == "developer" {
			texts = append(texts, it.text)
		}
	}
	return strings.TrimPrefix(strings.Join(texts, "\n\n"), "\n\n")
}
