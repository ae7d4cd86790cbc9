package extract

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

// interactionEnvelope is Gemini's Interactions API, which has "steps", or in its first revision "outputs".
var interactionEnvelope = envelope{name: "gemini-interactions", is: isInteraction, read: readInteraction}

func isInteraction(e event) bool {
	if kind, _, dotted := strings.Cut(e.get("event_type").Str, "."); dotted {
		return kind == "interaction" && e.has("interaction", "interaction_id") ||
			(kind == "step" || kind == "content") && e.has("index") && e.has("step", "content", "delta")
	}
	return e.has("status") && (e.get("object").Str == "interaction" || e.has(`steps.#(type=="model_output")`, "usage.total_output_tokens"))
}

func readInteraction(r *reply, events []event) {
	var body gjson.Result
	for _, e := range events {
		switch {
		case !isInteraction(e):
		case !e.has("event_type"):
			r.several = r.several || r.ended && !pending(r.reason)
			body = gjson.Parse(e.raw)
			r.stop(body.Get("status").Str)
		default:
			r.stream = true
			if e.get("delta.type").Str == "text" || e.get("content.type").Str == "text" {
				r.write(e.first("delta.text", "content.text"))
			}
			r.write(stepText(e.get("step")))
			if e.has("interaction") {
				body = e.get("interaction")
			}
			if status := e.first("interaction.status", "status"); !pending(status) {
				r.stop(status)
			}
		}
	}
	if r.text.Len() == 0 {
		r.text.WriteString(contentText(body.Get("outputs")))
		for step := range each(body.Get("steps")) {
			if step.Get("type").Str == "user_input" {
				r.text.Reset() // what came before answered an earlier turn
			}
			r.text.WriteString(stepText(step))
		}
	}
	if strings.EqualFold(r.reason, "failed") {
		r.err = bodyError(newEvent(cmp.Or(body.Get("error").Raw, body.Get("errors.0").Raw, "{}")))
	}
}

func pending(status string) bool {
	return strings.EqualFold(status, "in_progress") || strings.EqualFold(status, "queued")
}

func stepText(step gjson.Result) string {
	if step.Get("type").Str != "model_output" {
		return ""
	}
	return contentText(step.Get("content"))
}
