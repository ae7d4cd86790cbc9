package extract

import (
	"cmp"
	"context"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/unabridged-go/unabridged/internal/wire"
)

// errorKeys are the keys that an API's error body has. With any other, it is somebody's data.
var errorKeys = []string{
	"error", "type", "object", "message", "code", "param", "status", "status_code", "statusCode", "detail", "details",
	"id", "request_id", "requestId", "session_id", "user_id", "sequence_number", "error_type", "model", "__type",
}

func hasError(e event) bool {
	err := e.get("error")
	return !blank(err.Str) || err.IsObject() && !hollow(err, 0)
}

// isError recognises an error body or an error event.
func isError(e event) bool {
	if !e.only(errorKeys...) {
		return false
	}
	return hasError(e) || (e.kind == "error" || e.get("object").Str == "error" || e.has("__type")) && e.get("message").Type == gjson.String
}

// isTypedError is an error body with a kind as well as a message, which prose and data rarely show.
func isTypedError(e event) bool {
	return isError(e) && e.has("error.message") && e.has("error.type", "error.code", "error.status")
}

func fromErrorBody(_ context.Context, in *Input) (Result, error) {
	if slices.ContainsFunc(in.events, chatEnvelope.is) {
		return Result{}, nil // that extractor reports it, with the text before it
	}
	alone := len(in.events) == 1 && (in.sse || in.root().IsObject())
	for _, e := range in.events {
		// Beside unknown keys an error may be data, which JSON can return; it is never text.
		failed := alone && (isError(e) || !in.keepJSON && e.has("error.message"))
		if failed || isTypedError(e) && (in.whole == "" || len(in.events) == 1) {
			return Result{}, serverError(wire.ParseError([]byte(e.raw)))
		}
	}
	return Result{}, brokenEnvelope(in, isTypedError)
}

func serverError(e *wire.Error) error {
	e = cmp.Or(e, &wire.Error{})
	message := cmp.Or(e.Message, "no message")
	if code := cmp.Or(e.Code, e.Type); code != "" {
		return fail(CodeFailed, "the server reported %s: %s", code, message)
	}
	return fail(CodeFailed, "the server reported: %s", message)
}
