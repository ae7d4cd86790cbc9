package continuation

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// output is the output items of a reply.
type output []json.RawMessage

// replayable returns the items that a server takes back, or nil if a plain message says as much.
// It leaves out whatever follows the last message, and reasoning that only the server's store could restore.
func (o output) replayable() []string {
	var items []gjson.Result
	for _, raw := range o {
		items = append(items, gjson.Parse(strings.ToValidUTF8(string(raw), "\uFFFD")))
	}
	is := func(item gjson.Result, kind string) bool { return item.Get("type").Str == kind }
	for len(items) > 0 && !is(items[len(items)-1], "message") {
		items = items[:len(items)-1]
	}
	all := len(items)
	items = slices.DeleteFunc(items, func(item gjson.Result) bool {
		return is(item, "reasoning") && item.Get("encrypted_content").Str == ""
	})
	if len(items) == 0 || len(items) == 1 && items[0].Get("phase").Str == "" {
		return nil
	}
	raws := make([]string, len(items))
	for i, item := range items {
		raws[i] = item.Raw
		if len(items) < all && !is(item, "reasoning") { // by its id, a server would miss the reasoning that led to it
			raws[i] = withoutID(item)
		}
	}
	return slices.DeleteFunc(raws, func(raw string) bool { return raw == "" })
}

// withoutID returns a message without its id. A hosted tool's call needs one, and is left out.
func withoutID(item gjson.Result) string {
	if item.Get("type").Str != "message" {
		return ""
	}
	raw, _ := sjson.Delete(item.Raw, "id")
	return raw
}
