package batch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/internal/schema"
)

// Batch is the inputs of one generation. The same Batch makes the same request.
type Batch struct {
	// Seed chooses the refs. Give each batch of a job its own.
	Seed int
	Asks []Ask
	// Inputs has the input of each Ask, as [Encode] gives it.
	Inputs []json.RawMessage
	// Accept is asked about the output for Inputs[i], once that fits the schema. An error makes it Invalid.
	Accept func(i int, output []byte) error
	// Adjust may give the request a budget, a journal and hooks. Both functions may be nil.
	Adjust func(*continuation.Request)
}

// Run sends a batch to a Task whose schema is from [SchemaFor]. The Reply has a place for each input.
func (t *Task) Run(ctx context.Context, b Batch) Reply {
	refs := refs(b.Seed, len(b.Asks))
	req := t.Request(message(refs, b))
	if b.Adjust != nil {
		b.Adjust(&req)
	}
	res, l, err := t.generate(ctx, req, func(l list) bool {
		given := l.byRef()
		return slices.ContainsFunc(refs, func(ref string) bool { return given[ref] != nil })
	})
	r := Reply{Report: NewReport(len(refs), res, err)}
	r.Written = len(l.items)
	missing := r.Err
	if missing == nil && errors.Is(err, continuation.ErrMalformed) {
		missing = NewFault(Missing, err)
	}
	missing = cmp.Or(missing, &Fault{Failure: Missing})

	given := l.byRef()
	for i, ref := range refs {
		switch items := given[ref]; {
		case items == nil:
			r.fail(missing)
		case slices.ContainsFunc(items[1:], func(other jsontext.Value) bool { return differ(items[0], other) }):
			r.fail(&Fault{Failure: Contradicted})
		default:
			output, err := t.output(items)
			if err == nil && b.Accept != nil {
				err = b.Accept(i, output)
			}
			r.add(output, Invalid, err)
		}
	}
	return r
}

var cutRef = regexp.MustCompile(`^\s*,\s*\{\s*"ref"\s*:\s*"([^"]*)`)

// byRef sorts the items by their ref. It leaves out a ref that the item under way at the cut names too. The last
// whole item is also left out while the next could still turn out to name it: that is where a model that slips
// by one, or corrects itself, gives its second answer.
func (l list) byRef() map[string][]jsontext.Value {
	given, last := make(map[string][]jsontext.Value, len(l.items)), ""
	for _, item := range l.items {
		for name, value := range gjson.ParseBytes(item).ForEach {
			if name.Str == "ref" {
				last = value.String()
				given[last] = append(given[last], item)
			}
		}
	}
	if l.open {
		var next string
		if match := cutRef.FindStringSubmatch(l.rest); match != nil {
			next = match[1]
		}
		if delete(given, next); strings.HasPrefix(last, next) {
			delete(given, last)
		}
	}
	return given
}

// differ compares the outputs of two items as values, with numbers by their digits.
func differ(a, b jsontext.Value) bool {
	x, _ := schema.Decode[any](a, "output")
	y, _ := schema.Decode[any](b, "output")
	return !reflect.DeepEqual(x, y)
}

// output returns the output that the items agree on, if it fits the schema.
func (t *Task) output(items []jsontext.Value) ([]byte, error) {
	if slices.ContainsFunc(items, func(item jsontext.Value) bool { return !item.IsValid() }) {
		return nil, errAmbiguous
	}
	output := gjson.GetBytes(items[0], "output")
	if !output.Exists() {
		return nil, errors.New(`the item has no member "output"`)
	}
	raw := []byte(output.Raw)
	return raw, t.validate(`{"ref":"","output":`, raw, "}", "/output")
}
