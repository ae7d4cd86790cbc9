package cost_test

import (
	"math"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/unabridged-go/unabridged/cost"
)

func TestCalculatorPricesEachCallByItself(t *testing.T) {
	var calc cost.Calculator
	for range 2 {
		assert.Equal(t, "$0.50", calc.Add(cost.Call{Model: "gpt-5.4", Usage: tokens(200_000, 0)}).String())
	}
	assert.Equal(t, cost.Cost{Amount: cost.Dollar}, calc.Total(), "the sum is above the long-context line, but no call is")
}

func TestCalculatorBreakdownUnderConcurrentUse(t *testing.T) {
	calc := cost.NewCalculator(nil)
	var wg sync.WaitGroup
	for range 100 {
		wg.Go(func() {
			calc.Add(everyKind)
			calc.ByKind()
			calc.ByModel()
		})
	}
	wg.Wait()
	exactly := func(s string) cost.Cost { return cost.Cost{Amount: usd(t, s)} }
	assert.Equal(t, exactly("6.49"), calc.Total())
	assert.EqualValues(t, 1_100_000, calc.Usage().TotalTokens())
	assert.Equal(t, []cost.ModelTotal{{Model: "gpt-6.2-sol", Calls: 100, Usage: calc.Usage(), Cost: exactly("6.49")}}, calc.ByModel())
	assert.Equal(t, []cost.KindTotal{
		{Kind: cost.KindInput, Count: 100_000, Cost: exactly("0.2")},
		{Kind: cost.KindCachedInput, Count: 400_000, Cost: exactly("0.04")},
		{Kind: cost.KindCacheWrite, Count: 300_000, Cost: exactly("0.75")},
		{Kind: cost.KindCacheWrite12h, Count: 200_000, Cost: exactly("1")},
		{Kind: cost.KindOutput, Count: 70_000, Cost: exactly("0.7")},
		{Kind: cost.KindReasoning, Count: 30_000, Cost: exactly("0.3")},
		{Kind: cost.KindWebSearch, Count: 300, Cost: exactly("3")},
		{Kind: cost.KindFileSearch, Count: 200, Cost: exactly("0.5")},
	}, calc.ByKind())
}

func TestCalculatorCountsWhatItCannotPrice(t *testing.T) {
	calc := cost.NewCalculator(nil)
	calc.Add(cost.Call{Model: "local", Usage: tokens(30, 0)})
	calc.Add(cost.Call{Model: "local", Usage: tokens(-20, 5)})
	calc.Add(cost.Call{Model: "gpt-5"})
	assert.Equal(t, "unknown", calc.Total().String())

	calc.Add(cost.Call{Model: "gpt-5", Usage: tokens(0, 1000)})
	assert.Equal(t, "at least $0.01", calc.Total().String())
	assert.Equal(t, *tokens(30, 1005), calc.Usage())
	var lines []string
	for _, m := range calc.ByModel() {
		lines = append(lines, m.Model+" "+m.Cost.String())
	}
	for _, k := range calc.ByKind() {
		lines = append(lines, string(k.Kind)+" "+k.Cost.String())
	}
	assert.Equal(t, []string{"gpt-5 at least $0.01", "local unknown", "input unknown", "output at least $0.01"}, lines)
}

func TestUsageDoesNotWrapRound(t *testing.T) {
	most := *tokens(math.MaxInt64, 2)
	assert.Equal(t, *tokens(math.MaxInt64, 4), most.Add(most))
	assert.Equal(t, int64(math.MaxInt64), most.TotalTokens())
}
