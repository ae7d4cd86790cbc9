package cost

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"regexp"
	"strings"
)

// Amount is US money in picodollars (millionths of a millionth of a dollar), up to about nine
// million dollars. As text and in JSON it is the exact decimal number of dollars: "0.00039".
type Amount int64

// Units of money: five cents is 5 * Cent.
const (
	Dollar Amount = 1e12
	Cent          = Dollar / 100
)

// maxAmount is where arithmetic stops when it would overflow.
const maxAmount Amount = math.MaxInt64

var decimal = regexp.MustCompile(`^(\d{1,40}\.?\d{0,40}|\.\d{1,40})([eE][-+]?\d{1,2})?$`)

// ParseAmount reads a number of dollars such as "0.05" or "$12". It refuses a negative number, and
// one that an Amount cannot hold exactly.
func ParseAmount(s string) (Amount, error) {
	number := strings.TrimPrefix(strings.TrimSpace(s), "$")
	if !decimal.MatchString(number) {
		return 0, fmt.Errorf("%.60q is not an amount of dollars, zero or more, such as 0.05", s)
	}
	r, _ := new(big.Rat).SetString(number) // the pattern admits only what this reads
	r.Mul(r, big.NewRat(int64(Dollar), 1))
	if !r.IsInt() {
		return 0, fmt.Errorf("%q has more than 12 decimal places", s)
	}
	if !r.Num().IsInt64() {
		return 0, fmt.Errorf("%q is more than the largest amount, $%s", s, maxAmount.Decimal())
	}
	return Amount(r.Num().Int64()), nil
}

// Decimal returns the exact number of dollars, with no currency sign or trailing zeros.
func (a Amount) Decimal() string {
	sign, n := a.split()
	return sign + dollars(n, 0)
}

// String rounds the amount for people: to cents from ten cents up ($12.30), below that to four
// places ($0.0004), or to the first digit that is not zero.
func (a Amount) String() string { return a.rounded(nearest) }

// A rounding says how much of a step is added to a magnitude before it is cut to whole steps.
type rounding func(step uint64) uint64

func down(uint64) uint64         { return 0 }
func nearest(step uint64) uint64 { return step / 2 }
func up(step uint64) uint64      { return step - 1 }

func (a Amount) rounded(bias rounding) string {
	sign, n := a.split()
	step := uint64(Cent)
	if n < uint64(10*Cent) {
		step /= 100
	}
	for step > max(n, 1) {
		step /= 10
	}
	n += bias(step)
	return sign + "$" + dollars(n-n%step, 2)
}

func (a Amount) split() (sign string, magnitude uint64) {
	if a < 0 {
		return "-", -uint64(a)
	}
	return "", uint64(a)
}

// dollars writes picodollars exactly, with at least the given number of decimal places.
func dollars(n uint64, places int) string {
	fraction := fmt.Sprintf("%012d", n%uint64(Dollar))
	fraction = fraction[:max(places, len(strings.TrimRight(fraction, "0")))]
	return strings.TrimSuffix(fmt.Sprintf("%d.%s", n/uint64(Dollar), fraction), ".")
}

// MarshalText returns [Amount.Decimal].
func (a Amount) MarshalText() ([]byte, error) { return []byte(a.Decimal()), nil }

// UnmarshalText reads what [ParseAmount] reads.
func (a *Amount) UnmarshalText(text []byte) error {
	parsed, err := ParseAmount(string(text))
	if err == nil {
		*a = parsed
	}
	return err
}

// scale returns a*num/den, rounded down, or maxAmount if that is too large. None may be negative.
func (a Amount) scale(num, den int64) Amount {
	hi, lo := bits.Mul64(uint64(a), uint64(num))
	if hi >= uint64(den) {
		return maxAmount
	}
	quotient, _ := bits.Div64(hi, lo, uint64(den))
	return Amount(min(quotient, uint64(maxAmount)))
}
