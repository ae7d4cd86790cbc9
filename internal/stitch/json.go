package stitch

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/sjson"
)

func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(make([]byte, 0, len(text)+len(text)/8+2), text) // invalid UTF-8 is replaced
	return string(quoted)
}

func list(values []string) string { return "[" + strings.Join(values, ",") + "]" }

// set gives a member of an object a raw value. What is no object comes back as it is.
func set(object, key, value string) string {
	if changed, err := sjson.SetRaw(object, key, value); err == nil {
		return changed
	}
	return object
}

// An object is a JSON object that keeps its members in order.
type object struct {
	keys   []string
	values map[string]string
}

func (o *object) set(key, value string) {
	if o.values == nil {
		o.values = map[string]string{}
	}
	if _, ok := o.values[key]; !ok {
		o.keys = append(o.keys, key)
	}
	o.values[key] = value
}

func (o *object) String() string {
	members := make([]string, len(o.keys))
	for i, key := range o.keys {
		members[i] = quote(key) + ":" + o.values[key]
	}
	return "{" + strings.Join(members, ",") + "}"
}
