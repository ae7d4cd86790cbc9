package schema

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// maxExact is where float64 stops holding every integer.
const maxExact = 1 << 53

// forLibrary copies a decoded value with numbers that the library takes for numbers, as exact as it can hold them.
func forLibrary(value any) any {
	switch value := value.(type) {
	case json.Number:
		return machineNumber(value)
	case []any:
		list := make([]any, len(value))
		for i, v := range value {
			list[i] = forLibrary(v)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(value))
		for k, v := range value {
			object[k] = forLibrary(v)
		}
		return object
	}
	return value
}

func machineNumber(n json.Number) any {
	f, _ := n.Float64() // out of range gives an infinity
	if math.Abs(f) >= maxExact {
		if r := rational(n); r.IsInt() && r.Num().IsInt64() {
			return r.Num().Int64()
		} else if r.IsInt() && r.Num().IsUint64() {
			return r.Num().Uint64()
		}
	}
	return max(-math.MaxFloat64, min(f, math.MaxFloat64))
}

// rational returns a number's exact value. An exponent is held to ±5,000, since 1e999999999 is short to write and dear to expand.
func rational(n json.Number) *big.Rat {
	const maxExponent = 5000
	digits, exponent, _ := strings.Cut(strings.ToLower(string(n)), "e")
	e, _ := strconv.Atoi(exponent) // out of range gives the nearest int
	r, ok := new(big.Rat).SetString(digits + "e" + strconv.Itoa(max(-maxExponent, min(e, maxExponent))))
	if !ok {
		return new(big.Rat)
	}
	return r
}

// limit is a numeric keyword that floats would misjudge: to them 19.99 is no multiple of 0.01.
type limit struct {
	keyword string
	text    json.Number
	value   *big.Rat
}

func (l limit) check(n json.Number) *Violation {
	r := rational(n)
	var fault string
	switch c := r.Cmp(l.value); {
	case l.keyword == "multipleOf" && !r.Quo(r, l.value).IsInt():
		fault = "is not a multiple of"
	case l.keyword == "minimum" && c < 0:
		fault = "is less than"
	case l.keyword == "maximum" && c > 0:
		fault = "is greater than"
	case l.keyword == "exclusiveMinimum" && c <= 0:
		fault = "is not greater than"
	case l.keyword == "exclusiveMaximum" && c >= 0:
		fault = "is not less than"
	default:
		return nil
	}
	return &Violation{Message: shorten(fmt.Sprintf("%s: %s %s %s", l.keyword, n, fault, l.text))}
}

// makeExact gives the library exact constants, takes from it the limits that it would misjudge,
// and says whether there were any. Under a keyword that find does not follow, they have to stay.
func (g *graph) makeExact() (taken bool) {
	hidden := map[*node]bool{}
	for _, n := range g.nodes {
		for _, e := range n.edges {
			if !slices.Contains(followed, e.keyword) {
				e.to.mark(hidden)
			}
		}
	}
	for _, n := range g.nodes {
		if list, ok := n.raw["enum"].([]any); ok {
			n.schema.Enum, _ = forLibrary(list).([]any)
		}
		if value, ok := n.raw["const"]; ok {
			n.schema.Const = new(forLibrary(value))
		}
		if !hidden[n] {
			n.takeLimits()
		}
		taken = taken || len(n.limits) > 0
	}
	return taken
}

func (n *node) mark(reached map[*node]bool) {
	if !reached[n] {
		reached[n] = true
		for _, e := range n.edges {
			e.to.mark(reached)
		}
	}
}

func (n *node) takeLimits() {
	take := func(keyword string, field **float64, from float64) {
		if text, ok := n.raw[keyword].(json.Number); ok && *field != nil && math.Abs(**field) >= from {
			n.limits = append(n.limits, limit{keyword, text, rational(text)})
			*field = nil
		}
	}
	take("minimum", &n.schema.Minimum, maxExact)
	take("maximum", &n.schema.Maximum, maxExact)
	take("exclusiveMinimum", &n.schema.ExclusiveMinimum, maxExact)
	take("exclusiveMaximum", &n.schema.ExclusiveMaximum, maxExact)
	take("multipleOf", &n.schema.MultipleOf, math.SmallestNonzeroFloat64)
}
