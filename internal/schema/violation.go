package schema

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/unabridged-go/unabridged/internal/clip"
)

// Violation is a value that its schema, or the Go type that it is decoded into, does not allow.
type Violation struct {
	// Pointer is the JSON pointer of the value, such as /items/17/age. That of the whole document is empty.
	Pointer string
	Message string
	// Err is the decoder's error, if it was the decoder that refused.
	Err error
}

func (v *Violation) Error() string {
	if v.Pointer == "" {
		return "at the top level: " + v.Message
	}
	return fmt.Sprintf("at %q: %s", v.Pointer, v.Message)
}

// Unwrap returns Err.
func (v *Violation) Unwrap() error { return v.Err }

// under moves a violation, which may be nil, below a member or index.
func (v *Violation) under(token string) *Violation {
	if v != nil {
		v.Pointer = "/" + escape(token) + v.Pointer
	}
	return v
}

var escape = strings.NewReplacer("~", "~0", "/", "~1").Replace

// fault is one leaf of the library's tree of errors.
type fault struct {
	path []string
	kind jsonschema.ErrorKind
	// choice says that it is the first of several alternatives, none of which got any further.
	choice bool
}

// culprit picks the fault to report: the first, and of alternatives the one that got furthest into the value.
func culprit(e *jsonschema.ValidationError) fault {
	var causes []fault
	for _, cause := range e.Causes {
		f := culprit(cause)
		if _, ok := cause.ErrorKind.(*kind.PropertyNames); ok {
			f.path = e.InstanceLocation // see sharpen
		}
		causes = append(causes, f)
	}
	if len(causes) > 0 {
		switch e.ErrorKind.(type) {
		case *kind.AnyOf, *kind.OneOf:
			best := slices.MaxFunc(causes, func(a, b fault) int { return cmp.Compare(len(a.path), len(b.path)) })
			best.choice = best.choice || len(best.path) == len(e.InstanceLocation)
			return best
		case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
			return slices.MinFunc(causes, inOrder)
		}
	}
	return fault{path: e.InstanceLocation, kind: e.ErrorKind}
}

// inOrder sorts elements by index and members by name, and a part before the value that holds it.
func inOrder(a, b fault) int {
	shared := min(len(a.path), len(b.path))
	return cmp.Or(slices.CompareFunc(a.path[:shared], b.path[:shared], func(x, y string) int {
		i, notX := strconv.Atoi(x)
		j, notY := strconv.Atoi(y)
		if notX != nil || notY != nil || i == j {
			return strings.Compare(x, y)
		}
		return cmp.Compare(i, j)
	}), cmp.Compare(len(b.path), len(a.path)))
}

func (f fault) violation() *Violation {
	text := describe(f.kind)
	if keyword := f.kind.KeywordPath(); len(keyword) > 0 && !strings.Contains(text, keyword[0]) {
		text = keyword[0] + ": " + text
	}
	if f.choice {
		text = "no alternative fits; the first: " + text
	}
	v := &Violation{Message: shorten(text)}
	for _, token := range slices.Backward(f.path) {
		v = v.under(token)
	}
	return v
}

// describe gives the library's words, except where they round a number or say too little.
func describe(k jsonschema.ErrorKind) string {
	compare := func(got *big.Rat, relation string, want *big.Rat) string {
		return decimal(got) + " is " + relation + " " + decimal(want)
	}
	switch k := k.(type) {
	case *kind.FalseSchema:
		return "the schema allows no value here"
	case *kind.Minimum:
		return compare(k.Got, "less than", k.Want)
	case *kind.Maximum:
		return compare(k.Got, "greater than", k.Want)
	case *kind.ExclusiveMinimum:
		return compare(k.Got, "not greater than", k.Want)
	case *kind.ExclusiveMaximum:
		return compare(k.Got, "not less than", k.Want)
	case *kind.MultipleOf:
		return compare(k.Got, "not a multiple of", k.Want)
	}
	return k.LocalizedString(message.NewPrinter(language.English))
}

func decimal(r *big.Rat) string {
	digits, _ := r.FloatPrec()
	return r.FloatString(digits)
}

// shorten cuts the middle out of a message, since it may quote a whole value.
func shorten(text string) string {
	const keep = 120
	if len(text) <= 2*keep {
		return text
	}
	return clip.Prefix(text, keep) + " … " + clip.Suffix(text, keep)
}
