package extract

import (
	"cmp"
	"strings"

	"github.com/unabridged-go/unabridged/internal/wire"
)

var responsesEnvelope = envelope{
	name: "responses",
	is:   func(e event) bool { return isResponsesEvent(e) || responsesBody(e) != "" },
	read: readResponses,
}

func isResponsesEvent(e event) bool {
	return strings.HasPrefix(e.kind, "response.") && e.has("response", "delta", "item", "item_id", "sequence_number")
}

// responsesBody returns the body that the object is, or that it holds under "response".
func responsesBody(e event) string {
	if e.get("object").Str == "response" || strings.HasPrefix(e.get("id").Str, "resp_") && e.has("output", "created_at") {
		return e.raw
	}
	switch e.get("status").Str {
	case "completed", "incomplete", "failed", "cancelled", "in_progress", "queued":
		if e.get("output.#").Raw == "0" || e.has("incomplete_details", "output_text") {
			return e.raw
		}
	}
	for item := range each(e.get("output")) {
		switch item.Get("type").Str {
		case "message", "reasoning", "function_call":
			if item.Get("content").IsArray() || item.Get("summary").IsArray() || item.Get("call_id").Exists() {
				return e.raw
			}
		}
	}
	if e.get("response.object").Str == "response" {
		return e.get("response").Raw
	}
	return ""
}

func readResponses(r *reply, events []event) {
	var stream wire.Stream
	var body *wire.Response
	for _, e := range events {
		var err error
		if isResponsesEvent(e) {
			r.several = r.several || stream.Final != nil && e.has("response")
			_, err = stream.Add(nil, []byte(e.raw))
		} else if raw := responsesBody(e); raw != "" {
			r.several = r.several || body != nil && !body.Pending()
			body, err = wire.Parse([]byte(raw))
		}
		if err != nil {
			r.err = fail(CodeUnreadable, "%w", err)
			return
		}
	}
	switch {
	case stream.Final != nil:
		_, _ = stream.Settle(stream.Final) // it can only contradict text that was taken, and none was
		r.setResponse(stream.Final)
	case body != nil:
		r.setResponse(body)
	default:
		r.stream = true
		r.text.Write(stream.Take())
	}
}

func (r *reply) setResponse(body *wire.Response) {
	r.text.WriteString(body.Text)
	r.refusal, r.ended, r.reason = body.Refusal, true, cmp.Or(body.IncompleteReason, body.GatewayFinish, body.Status)
	switch end := body.Finish(wire.Limit{}); end.Reason {
	case wire.Failed:
		r.err = serverError(body.Error)
	case wire.ToolCalls:
		r.reason = end.Reason
	case wire.Length:
		if r.cut = true; end.Inferred || body.Status != "incomplete" {
			r.reason = cmp.Or(body.IncompleteReason, body.GatewayFinish, "max_output_tokens")
		}
	default:
		r.cut = end.Reason == wire.ContentFilter || end.Reason == wire.Incomplete || body.Pending() || cutReason(body.GatewayFinish)
	}
}
