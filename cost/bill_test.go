package cost_test

import (
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unabridged-go/unabridged/cost"
)

var builtIn *cost.Prices

func tokens(input, output int64) *cost.Usage {
	return &cost.Usage{InputTokens: input, OutputTokens: output}
}

func TestWorkedBills(t *testing.T) {
	writes := &cost.Usage{InputTokens: 10_000, CachedTokens: 4000, CacheWriteTokens: 5000, CacheWrite12hTokens: 2000}
	searches := &cost.Usage{InputTokens: 1000, WebSearchCalls: 3, FileSearchCalls: 2}
	for name, c := range map[string]struct {
		call cost.Call
		want string
	}{
		"cached input":     {cost.Call{Model: "gpt-4o-mini", Usage: &cost.Usage{InputTokens: 1000, CachedTokens: 800, OutputTokens: 500}}, "0.00039"},
		"at the line":      {cost.Call{Model: "gpt-5.4", Usage: tokens(272_000, 1000)}, "0.695"},
		"above the line":   {cost.Call{Model: "gpt-5.4", Usage: tokens(272_001, 1000)}, "1.382505"},
		"no line":          {cost.Call{Model: "gpt-4.1", Usage: tokens(1_000_000, 0)}, "2"},
		"reasoning once":   {cost.Call{Model: "gpt-5", Usage: &cost.Usage{OutputTokens: 1000, ReasoningTokens: 900}}, "0.01"},
		"writes":           {cost.Call{Model: "gpt-6.2-sol", Usage: writes}, "0.0199"}, // 0.002 + 0.0004 + 0.0075 + 0.01
		"writes as input":  {cost.Call{Model: "gpt-5", Usage: writes}, "0.008"},
		"snapshot":         {cost.Call{Model: "gpt-4o-2024-08-06", Usage: tokens(1000, 1000)}, "0.0125"},
		"dearer snapshot":  {cost.Call{Model: "gpt-4o-2024-05-13", Usage: tokens(1000, 1000)}, "0.02"},
		"auto":             {cost.Call{Model: "gpt-5", Tier: "auto", Usage: tokens(0, 1000)}, "0.01"},
		"flex":             {cost.Call{Model: "gpt-5", Tier: "flex", Usage: tokens(0, 1000)}, "0.005"},
		"fast":             {cost.Call{Model: "gpt-5", Tier: "fast", Usage: tokens(0, 1000)}, "0.02"},
		"soonest":          {cost.Call{Model: "gpt-5", CompletionWindow: "soonest", Usage: tokens(0, 1000)}, "0.01"},
		"two hours":        {cost.Call{Model: "gpt-5", CompletionWindow: "2h", Usage: tokens(0, 1000)}, "0.007"},
		"eight hours":      {cost.Call{Model: "gpt-5", CompletionWindow: "8h", Usage: searches}, "0.03575"},
		"searches":         {cost.Call{Model: "gpt-4.1", Usage: searches}, "0.037"},
		"preview":          {cost.Call{Model: "gpt-4.1", WebSearchPreview: true, Usage: searches}, "0.082"},
		"preview, thinker": {cost.Call{Model: "o3", WebSearchPreview: true, Usage: searches}, "0.037"},
	} {
		assert.Equal(t, cost.Cost{Amount: usd(t, c.want)}, builtIn.Price(c.call), name)
	}
}

func TestUnknownCosts(t *testing.T) {
	for reason, call := range map[string]cost.Call{
		`model "gpt-4o-2031-01-01" is not`: {Model: "gpt-4o-2031-01-01", Usage: tokens(1, 1)},
		`model "a\x1b[2J" is not`:          {Model: "a\x1b[2J", Usage: tokens(1, 1)},
		`no rates on the "scale" tier`:     {Model: "gpt-5", Tier: "scale", Usage: tokens(1, 1)},
		`completion window "24h"`:          {Model: "gpt-5", CompletionWindow: "24h", Usage: tokens(1, 1)},
		"no usage":                         {Model: "gpt-5"},
		"negative":                         {Model: "gpt-5", Usage: tokens(100, -1)},
		"than input":                       {Model: "gpt-5", Usage: &cost.Usage{InputTokens: 10, CachedTokens: 6, CacheWriteTokens: 5}},
		"than input tokens":                {Model: "gpt-5", Usage: &cost.Usage{CachedTokens: math.MaxInt64, CacheWriteTokens: math.MaxInt64}},
		"twelve-hour":                      {Model: "gpt-5", Usage: &cost.Usage{InputTokens: 10, CacheWrite12hTokens: 1}},
		"more reasoning":                   {Model: "gpt-5", Usage: &cost.Usage{OutputTokens: 1, ReasoningTokens: 2}},
	} {
		got := builtIn.Price(call)
		assert.Equal(t, cost.Unknown, got.Certainty, reason)
		assert.Zero(t, got.Amount, reason)
		assert.Contains(t, got.Reason, reason)
	}
}

func TestLowerBounds(t *testing.T) {
	for reason, c := range map[string]struct {
		call cost.Call
		want string
	}{
		"no cached_input rate":    {cost.Call{Model: "gpt-5-pro", Usage: &cost.Usage{InputTokens: 1500, CachedTokens: 500}}, "0.015"},
		"no cache_write_12h rate": {cost.Call{Model: "gpt-5.6", Usage: &cost.Usage{InputTokens: 1500, CacheWriteTokens: 500, CacheWrite12hTokens: 500}}, "0.005"},
		"no long-context rates":   {cost.Call{Model: "gpt-5.4", Tier: "priority", Usage: tokens(300_000, 0)}, "1.5"},
		"no known discount":       {cost.Call{Model: "gpt-5", Tier: "flex", CompletionWindow: "2h", Usage: tokens(0, 1000)}, "0.0035"},
		"code_interpreter_call":   {cost.Call{Model: "gpt-5", Unpriced: "code_interpreter_call", Usage: tokens(0, 1000)}, "0.01"},
		"too large":               {cost.Call{Model: "gpt-5", Usage: tokens(math.MaxInt64, 1e12)}, "9223372.036854775807"},
	} {
		got := builtIn.Price(c.call)
		assert.Equal(t, cost.AtLeast, got.Certainty, reason)
		assert.Equal(t, c.want, got.Amount.Decimal(), reason)
		assert.Contains(t, got.Reason, reason)
	}
}

func TestRatesLapse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		call := cost.Call{Model: "gpt-6.2-sol", Tier: "ultrafast", Usage: tokens(0, 1000)}
		time.Sleep(time.Until(time.Date(2027, 3, 1, 7, 59, 59, 0, time.UTC)))
		assert.Equal(t, cost.Cost{Amount: 3 * cost.Cent}, builtIn.Price(call))

		time.Sleep(time.Second)
		assert.Equal(t, cost.Unknown, builtIn.Price(call).Certainty)
		_, err := builtIn.WorstCase(call, 1, 1)
		require.ErrorContains(t, err, "no rates since 2027-03-01")
	})
}

var everyKind = cost.Call{Model: "gpt-6.2-sol", Usage: &cost.Usage{
	InputTokens: 10_000, CachedTokens: 4000, CacheWriteTokens: 5000, CacheWrite12hTokens: 2000,
	OutputTokens: 1000, ReasoningTokens: 300, WebSearchCalls: 3, FileSearchCalls: 2,
}}

func TestPriceDoesNotAllocate(t *testing.T) {
	assert.Zero(t, testing.AllocsPerRun(10, func() { builtIn.Price(everyKind) }))
}

func BenchmarkPrice(b *testing.B) {
	for b.Loop() {
		builtIn.Price(everyKind)
	}
}
