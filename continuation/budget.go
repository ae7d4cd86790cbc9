package continuation

import (
	"cmp"
	"fmt"
	"math"
	"sort"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/responses"
)

const (
	minTokens      = 16   // the least cap that OpenAI takes
	fallbackTokens = 4096 // the cap under MaxCost for a model whose own limit is not known
)

// price notes an attempt's usage and cost. A request that was rejected costs nothing.
func (x *exchange) price(reply *responses.Reply) {
	if reply == nil {
		x.Usage = &cost.Usage{}
		return
	}
	call := x.task.call
	call.Model, call.Tier, call.Unpriced = cmp.Or(reply.Model, call.Model), reply.ServiceTier, x.unpriced(reply)
	if u := reply.Usage; u != nil && (u.OutputTokens > 0 || reply.Text == "") { // text for no tokens was not counted
		call.Usage = new(*u)
	}
	x.Usage, x.Cost = call.Usage, x.opts.Prices.Price(call)
}

// unpriced names a fee that the usage does not count, if the reply incurred one.
func (x *exchange) unpriced(reply *responses.Reply) string {
	if x.task.proReasoning {
		return "reasoning mode pro"
	}
	for i := 0; i < len(reply.Output) && (x.task.unevenInput || x.task.template); i++ {
		switch kind := gjson.GetBytes(reply.Output[i], "type").Str; kind {
		case "code_interpreter_call", "image_generation_call", "shell_call_output":
			return kind
		}
	}
	return ""
}

// charge counts an attempt against the money cap: at its cost if that is known, and otherwise at its worst.
func (g *generation) charge(s *step) {
	if g.task.maxCost == 0 {
		return
	}
	amount := s.Cost.Amount
	if s.Cost.Certainty != cost.Exact {
		input, output := g.bounds(s)
		worst, err := g.opts.Prices.WorstCase(g.task.call, input, output)
		if err != nil {
			worst = g.task.maxCost
		}
		amount = max(amount, worst)
	}
	g.charged += min(amount, math.MaxInt64-g.charged)
}

// bounds returns the most input and output tokens that an attempt can have been billed.
func (g *generation) bounds(s *step) (input, output int64) {
	if u := s.Usage; u != nil && u.InputTokens > 0 && u.OutputTokens >= 0 {
		return u.InputTokens, u.OutputTokens
	}
	if s.MaxOutputTokens > 0 {
		return s.maxInput, s.MaxOutputTokens
	}
	return s.maxInput, cmp.Or(g.opts.Prices.MaxOutputTokens(g.task.call.Model), max(int64(s.Size), fallbackTokens))
}

// unseenInput bounds the input tokens that the server adds to a request that goes on from the given turn.
func (g *generation) unseenInput(link int) (tokens int64) {
	context := func(s *step) int64 {
		input, output := g.bounds(s)
		return input + output
	}
	switch {
	case g.task.conversation:
		for i := len(g.steps) - 1; i >= 0; i-- {
			if s := &g.steps[i]; s.Usage == nil || s.Usage.InputTokens > 0 { // not rejected
				return context(s)
			}
		}
		return 0
	case link >= 0:
		return context(&g.turns[link])
	}
	// The caller's own history, files and stored prompt show only in the first usage.
	if len(g.turns) > 0 && g.turns[0].Usage != nil && (g.task.parent != "" || g.task.template || g.task.input.IsArray()) {
		tokens = g.turns[0].Usage.InputTokens
	}
	for i := 0; i < len(g.turns) && g.next.history != HistoryWindow; i++ {
		if u := g.turns[i].Usage; u != nil {
			tokens += u.ReasoningTokens // replayed in encrypted form, whose size says nothing
		}
	}
	return max(tokens, 0)
}

// afford gives the attempt the largest token cap, up to the planned one, whose worst case fits under the money cap.
func (x *exchange) afford() *Error {
	if x.task.maxCost == 0 {
		return nil
	}
	want := x.MaxOutputTokens
	if want <= 0 {
		want = cmp.Or(x.opts.Prices.MaxOutputTokens(x.task.call.Model), fallbackTokens)
	}
	var unpriced error
	tooDear := func(tokens int) bool {
		worst, err := x.opts.Prices.WorstCase(x.task.call, x.maxInput, int64(tokens))
		unpriced = cmp.Or(unpriced, err)
		return err != nil || worst > x.task.maxCost-x.charged
	}
	fit := int64(sort.Search(int(min(want, math.MaxInt32-1))+1, tooDear)) - 1
	if fit < min(want, minTokens) {
		return newError(ErrMaxCost, cmp.Or(unpriced, x.leftOver()))
	}
	x.MaxOutputTokens, x.lowered = fit, fit < want
	body, err := sjson.SetBytes(x.body, "max_output_tokens", fit)
	if err != nil {
		return newError(ErrBadRequest, err)
	}
	x.body = body
	return nil
}

func (g *generation) leftOver() error {
	return fmt.Errorf("what is left of %v, after %v, is too little for the worst case of a useful attempt", g.task.maxCost, g.charged)
}
