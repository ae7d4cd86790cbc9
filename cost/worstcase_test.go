package cost_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unabridged-go/unabridged/cost"
)

func TestWorstCase(t *testing.T) {
	for _, c := range []struct {
		model, tier string
		input       int64
		want        string // with 1,000 output tokens
	}{
		{"gpt-4o-mini", "default", 1000, "0.00075"},
		{"gpt-4o-mini", "", 1000, "0.00125"},      // may be served as priority
		{"gpt-5-nano", "auto", 1000, "0.00045"},   // has no priority tier
		{"gpt-5", "flex", 1000, "0.01125"},        // may be served as default
		{"gpt-6.2-sol", "default", 1000, "0.015"}, // twelve-hour writes
		{"gpt-5.6-sol", "default", 1000, "0.0425"},
		{"gpt-5.4", "default", 272_000, "0.695"},
		{"gpt-5.4", "default", 272_001, "1.382505"},
		{"gpt-5.4", "auto", 272_001, "1.39"}, // priority just under the line
	} {
		got, err := builtIn.WorstCase(cost.Call{Model: c.model, Tier: c.tier}, c.input, 1000)
		require.NoError(t, err)
		assert.Equal(t, c.want, got.Decimal(), c)
	}
}

func TestWorstCaseRefuses(t *testing.T) {
	for text, call := range map[string]cost.Call{
		`"mine"`: {Model: "mine"},
		`"gpt-5" has no rates on the "scale" tier`: {Model: "gpt-5", Tier: "scale"},
		`no long-context rates on the "priority"`:  {Model: "gpt-5.4", Tier: "fast"},
	} {
		_, err := builtIn.WorstCase(call, 300_000, 1)
		require.ErrorIs(t, err, cost.ErrUnpriced)
		require.ErrorContains(t, err, text)
	}
	_, err := builtIn.WorstCase(cost.Call{Model: "gpt-5"}, 1, -1)
	require.ErrorContains(t, err, "negative")
}

func TestNoBillPassesItsWorstCase(t *testing.T) {
	models := []string{"gpt-4o-mini", "gpt-5-pro", "gpt-5.4", "gpt-5.5", "gpt-5.6", "gpt-6-astra", "gpt-6-sol", "gpt-6.2-sol"}
	served := map[string][]string{
		"auto": {"default", "priority"}, "default": {"default"}, "flex": {"flex", "default"}, "priority": {"priority", "default"},
	}
	rng := rand.New(rand.NewPCG(1, 2))
	upTo := func(n int64) int64 { return []int64{0, n, n, rng.Int64N(n + 1)}[rng.IntN(4)] }
	checked := 0
	for range 5000 {
		asked := []string{"auto", "default", "flex", "priority"}[rng.IntN(4)]
		call := cost.Call{Model: models[rng.IntN(len(models))], Tier: asked}
		input, output := rng.Int64N(400_000), rng.Int64N(128_000)
		worst, err := builtIn.WorstCase(call, input, output)

		u := tokens(upTo(input), upTo(output))
		u.CacheWriteTokens = upTo(u.InputTokens)
		u.CacheWrite12hTokens = upTo(u.CacheWriteTokens)
		u.CachedTokens = upTo(u.InputTokens - u.CacheWriteTokens)
		call.Tier, call.Usage = served[asked][rng.IntN(len(served[asked]))], u
		if got := builtIn.Price(call); err == nil && got.Certainty == cost.Exact {
			require.LessOrEqual(t, got.Amount, worst, "%+v %+v", call, *u)
			checked++
		}
	}
	assert.Greater(t, checked, 2500)
}
