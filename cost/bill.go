package cost

import "fmt"

// Kind is a kind of thing that is billed. Every token is of exactly one kind.
type Kind string

// The kinds, in the order of a breakdown.
const (
	KindInput         Kind = "input" // neither read from the cache nor written to it
	KindCachedInput   Kind = "cached_input"
	KindCacheWrite    Kind = "cache_write" // kept for the usual time
	KindCacheWrite12h Kind = "cache_write_12h"
	KindOutput        Kind = "output" // without reasoning
	KindReasoning     Kind = "reasoning"
	KindWebSearch     Kind = "web_search"
	KindFileSearch    Kind = "file_search"
)

// kinds orders the arrays in this file. Tokens come first, then tool calls.
var kinds = [...]Kind{
	KindInput, KindCachedInput, KindCacheWrite, KindCacheWrite12h, KindOutput, KindReasoning,
	KindWebSearch, KindFileSearch,
}

const (
	tokenKinds    = 6
	tokensPerRate = 1_000_000
	callsPerRate  = 1_000
)

// windowPercent is the share of the token rates that is paid under each completion window.
var windowPercent = map[string]int64{"": 100, "soonest": 100, "2h": 70, "8h": 60}

// counts splits the usage by kind. A count is negative only if the usage is at fault.
func (u Usage) counts() [len(kinds)]int64 {
	return [...]int64{
		u.InputTokens - sum(u.CachedTokens, u.CacheWriteTokens), u.CachedTokens,
		u.CacheWriteTokens - u.CacheWrite12hTokens, u.CacheWrite12hTokens,
		u.OutputTokens - u.ReasoningTokens, u.ReasoningTokens,
		u.WebSearchCalls, u.FileSearchCalls,
	}
}

// bill is the cost of one call, in all and by kind.
type bill struct {
	total Cost
	lines [len(kinds)]Cost
}

// flat returns a bill that is the same throughout: free, or unknown.
func flat(c Cost) bill {
	b := bill{total: c}
	for i := range b.lines {
		b.lines[i] = c
	}
	return b
}

// Price returns the cost of one call. Each input token pays one rate, reasoning is paid once as
// output, and long-context rates apply to the whole call.
//
// The cost is unknown when the model, tier or completion window is not listed, or the usage is
// missing or contradicts itself. It is a lower bound when only some rate is missing.
func (p *Prices) Price(call Call) Cost { return p.orDefault().bill(call).total }

func (p *Prices) bill(call Call) bill {
	m := p.lookup(call.Model)
	switch {
	case m == nil:
		return flat(unknown(unlisted(call.Model)))
	case m.Free:
		return bill{}
	case call.Usage == nil:
		return flat(unknown("a reply had no usage"))
	}
	if fault := call.Usage.fault(); fault != "" {
		return flat(unknown(fault))
	}
	percent, ok := windowPercent[call.CompletionWindow]
	if !ok {
		return flat(unknown(fmt.Sprintf("the completion window %.100q is not in the price table", call.CompletionWindow)))
	}
	tier := tierName(call.Tier)
	r, gap := m.rates(tier, call.Usage.InputTokens)
	if r.Input == nil {
		return flat(unknown(lacks(call.Model, tier, gap)))
	}
	if gap == "" && percent != 100 && tier != defaultTier {
		gap = "no known discount for a completion window"
	}
	rates := [...]*Amount{r.Input, r.CachedInput, r.CacheWrite, r.CacheWrite12h, r.Output, r.Output, p.webSearch, p.fileSearch}
	if call.WebSearchPreview {
		rates[tokenKinds] = m.WebSearchPreview
	}

	var b bill
	for i, n := range call.Usage.counts() {
		line := &b.lines[i]
		switch {
		case n == 0:
			continue
		case rates[i] == nil:
			*line = unknown(lacks(call.Model, tier, "no "+string(kinds[i])+" rate"))
		case i >= tokenKinds:
			line.Amount = rates[i].scale(n, callsPerRate)
		default:
			line.Amount = rates[i].scale(percent, 100).scale(n, tokensPerRate)
			if gap != "" {
				*line = line.Add(unknown(lacks(call.Model, tier, gap)))
			}
		}
		b.total = b.total.Add(*line)
	}
	if call.Unpriced != "" {
		b.total = b.total.Add(unknown(fmt.Sprintf("the fee for %.100q is not included", call.Unpriced)))
	}
	return b
}

func unlisted(model string) string {
	return fmt.Sprintf("the model %.100q is not in the price table", model)
}

func lacks(model, tier, gap string) string {
	return fmt.Sprintf("the model %.100q has %s on the %.100q tier", model, gap, tier)
}
