package cost

import (
	"cmp"
	"maps"
	"slices"
	"sync"
)

// Calculator adds up calls, pricing each by itself. It is safe for concurrent use, and its memory
// does not grow with the number of calls. The zero Calculator uses [DefaultPrices].
type Calculator struct {
	prices *Prices

	mu     sync.Mutex
	total  Cost
	usage  Usage
	models map[string]ModelTotal
	kinds  [len(kinds)]KindTotal
}

// ModelTotal is one model's share of a [Calculator]'s total.
type ModelTotal struct {
	// Model is the name as the calls gave it.
	Model string `json:"model"`
	// Calls is their number, those without usage included.
	Calls int `json:"calls"`
	// Usage is their sum.
	Usage Usage `json:"usage"`
	// Cost is what they cost.
	Cost Cost `json:"cost"`
}

// KindTotal is one kind's share of a [Calculator]'s total.
type KindTotal struct {
	// Kind is what was billed.
	Kind Kind `json:"kind"`
	// Count is the number of tokens or tool calls.
	Count int64 `json:"count"`
	// Cost is what those cost.
	Cost Cost `json:"cost"`
}

// NewCalculator returns an empty Calculator that uses the given prices, which may be nil.
func NewCalculator(prices *Prices) *Calculator { return &Calculator{prices: prices} }

// Add counts a call and returns its own cost. Its tokens are counted even if it has no price.
func (c *Calculator) Add(call Call) Cost {
	b := c.prices.orDefault().bill(call)
	var usage Usage
	if call.Usage != nil {
		usage = usage.Add(*call.Usage) // drops negative counts
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.total, c.usage = c.total.Add(b.total), c.usage.Add(usage)
	if c.models == nil {
		c.models = map[string]ModelTotal{}
	}
	m := c.models[call.Model]
	c.models[call.Model] = ModelTotal{call.Model, m.Calls + 1, m.Usage.Add(usage), m.Cost.Add(b.total)}
	for i, n := range usage.counts() {
		if k := &c.kinds[i]; n > 0 {
			*k = KindTotal{kinds[i], sum(k.Count, n), k.Cost.Add(b.lines[i])}
		}
	}
	return b.total
}

// Total returns the cost of all the calls so far.
func (c *Calculator) Total() Cost {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.total
}

// Usage returns the sum of their usage.
func (c *Calculator) Usage() Usage {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.usage
}

// ByModel breaks the total down by model, in order of name.
func (c *Calculator) ByModel() []ModelTotal {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.SortedFunc(maps.Values(c.models), func(a, b ModelTotal) int { return cmp.Compare(a.Model, b.Model) })
}

// ByKind breaks the total down by the kinds that were counted. A call without usage is in none.
func (c *Calculator) ByKind() []KindTotal {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.kinds[:]), func(k KindTotal) bool { return k.Count == 0 })
}
