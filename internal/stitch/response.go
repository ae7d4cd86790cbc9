package stitch

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
)

// echoes are the members that repeat the caller's request, which a continuation may have changed.
var echoes = []string{"created_at", "previous_response_id", "max_output_tokens", "reasoning", "text", "tool_choice"}

func (o Outcome) status() string {
	if o.Incomplete != nil {
		return `"incomplete"`
	}
	return `"completed"`
}

// response has every member that any reply had, with the value of the latest unless the replies add up.
func (s *Stitcher) response(o Outcome) string {
	r, usage, toolUsage := object{}, "null", "null"
	for _, t := range s.turns {
		reply := gjson.ParseBytes(t.Raw)
		if t.Billed {
			usage, toolUsage = sum(usage, reply.Get("usage")), sum(toolUsage, reply.Get("tool_usage"))
		}
		if !reply.IsObject() || !reply.Get("id").Exists() && t.Text == "" { // an error, or a body that was not understood
			continue
		}
		first := len(r.keys) == 0
		for key, value := range reply.ForEach {
			// A gateway's finish_reason would speak of one reply only.
			if key.Str != "finish_reason" && (first || !slices.Contains(echoes, key.Str)) {
				r.set(key.Str, value.Raw)
			}
		}
	}
	if o.ID != "" {
		r.set("id", quote(o.ID))
	}
	r.set("object", `"response"`)
	r.set("status", o.status())
	r.set("error", "null")
	r.set("incomplete_details", cmp.Or(string(o.Incomplete), "null"))
	r.set("output", list(s.finalOutput()))
	r.set("usage", usage)
	if toolUsage != "null" {
		r.set("tool_usage", toolUsage)
	}
	if r.values["output_text"] != "" {
		r.set("output_text", quote(o.Text))
	}
	if r.values["completed_at"] != "" && o.Incomplete != nil {
		r.set("completed_at", "null")
	}
	r.set(ReportKey, string(o.Report))
	return r.String()
}

// sum adds the numbers in two values of one shape, so that counts which we do not know of add up too.
func sum(total string, more gjson.Result) string {
	switch old := gjson.Parse(total); {
	case more.Type == gjson.Null:
		return total
	case old.Type == gjson.Number && more.Type == gjson.Number:
		if old.Num == float64(old.Int()) && more.Num == float64(more.Int()) {
			return strconv.FormatInt(old.Int()+more.Int(), 10)
		}
		if text := strconv.FormatFloat(old.Num+more.Num, 'g', 15, 64); gjson.Valid(text) {
			return text
		}
	case old.IsObject() && more.IsObject():
		var both object
		for key, value := range old.ForEach {
			both.set(key.Str, value.Raw)
		}
		for key, value := range more.ForEach {
			both.set(key.Str, sum(cmp.Or(both.values[key.Str], "null"), value))
		}
		return both.String()
	}
	return more.Raw
}
