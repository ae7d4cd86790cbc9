package responsestest

import (
	"fmt"
	"net/http"
)

// Dialect is a kind of server.
type Dialect int

// The dialects. Over Chat Completions every one reports a cut, and one that does not
// continue a last assistant message starts its answer afresh.
const (
	// OpenAI refuses a cap below 16, a lone reasoning item, an unanswered call, a
	// chain from an unstored response, and input beyond the context window.
	OpenAI Dialect = iota
	// Azure is OpenAI with content_filters on every response.
	Azure
	// LlamaCpp refuses previous_response_id, assistant items without a type and
	// reasoning items without content. It calls a cut completed, bills the
	// end-of-text token, ignores text.format and numbers no events. It continues
	// a last assistant message, and repeats it in a plain reply.
	LlamaCpp
	// Ollama ignores previous_response_id and so starts over. It calls a cut
	// completed, bills the end-of-text token and truncates overlong input. It
	// continues a last assistant message.
	Ollama
	// VLLM stores nothing, and sends an incomplete response in a response.completed event.
	// It continues a last assistant message under continue_final_message.
	VLLM
	// XAI writes errors as strings, and refuses instructions on a chained request.
	XAI
	// ZeroDataRetention is OpenAI for an organisation that may not chain.
	ZeroDataRetention
	// RefusesStreams is OpenAI answering 400 to a request to stream.
	RefusesStreams
	// IgnoresStreams is OpenAI answering plain JSON to a request to stream.
	IgnoresStreams
	// DeepSeek is OpenAI, but continues a last assistant message that is marked as a prefix.
	DeepSeek
	// Mistral also repeats that prefix in its reply, and refuses such a message unmarked.
	Mistral

	dialectCount
)

var dialectNames = [dialectCount]string{
	"OpenAI", "Azure", "LlamaCpp", "Ollama", "VLLM", "XAI", "ZeroDataRetention", "RefusesStreams", "IgnoresStreams",
	"DeepSeek", "Mistral",
}

// String returns the name of the constant.
func (d Dialect) String() string { return nameOf(d, dialectNames[:]) }

func nameOf[T ~int](value T, names []string) string {
	if value < 0 || int(value) >= len(names) {
		return fmt.Sprintf("%T(%d)", value, int(value))
	}
	return names[value]
}

// local reports whether the server is one that hides cuts and keeps no state.
func (d Dialect) local() bool { return d == LlamaCpp || d == Ollama }

// strict reports whether the server validates as OpenAI does.
func (d Dialect) strict() bool { return !d.local() && d != VLLM && d != XAI }

func (d Dialect) stores() bool { return !d.local() && d != VLLM && d != ZeroDataRetention }

// A rejection is an HTTP error.
type rejection struct {
	status                     int
	kind, code, param, message string
	extra                      object
	wait                       bool // it says when to retry
}

func invalid(code, param, message string, args ...any) *rejection {
	return &rejection{status: http.StatusBadRequest, kind: "invalid_request_error", code: code, param: param, message: fmt.Sprintf(message, args...)}
}

func notFound(message string, args ...any) *rejection {
	r := invalid("", "", message, args...)
	r.status = http.StatusNotFound
	return r
}

// checkParams returns why the server refuses a request's settings, or nil.
func (d Dialect) checkParams(p params, chat bool) *rejection {
	const previous = "previous_response_id"
	chained := p[previous].Str != ""
	switch {
	case d.strict() && p["model"].Str == "" && !p.has("prompt"):
		return invalid("missing_required_parameter", "model", "Missing required parameter: 'model'.")
	case d.strict() && !chat && p.has("max_output_tokens") && p["max_output_tokens"].Int() < 16:
		return invalid("integer_below_min_value", "max_output_tokens",
			"Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16, but got %s instead.", p["max_output_tokens"].Raw)
	case d == RefusesStreams && p["stream"].Bool():
		return invalid("unsupported_value", "stream", "Your organization must be verified to stream this model.")
	case !chained || d == Ollama:
		return nil
	case d == LlamaCpp:
		return invalid("", "", "llama.cpp does not support 'previous_response_id'.")
	case d == ZeroDataRetention:
		return invalid("unsupported_parameter", previous, "Previous response cannot be used for this organization due to Zero Data Retention.")
	case d == XAI && p["instructions"].Str != "":
		return invalid("", "", "Argument not supported: instructions and previous_response_id together")
	case p.has("conversation"):
		return invalid("mutually_exclusive_parameters", "", "Mutually exclusive parameters: provide only one of 'previous_response_id' or 'conversation'.")
	}
	return nil
}

// checkInput returns why the server refuses a request's items, or nil.
func (d Dialect) checkInput(items []inputItem) *rejection {
	for i, it := range items {
		switch reference := it.kind == "item_reference"; {
		case d == LlamaCpp && (reference || it.role == "assistant" && !it.typed):
			return invalid("", "", "Cannot determine type of 'item'")
		case d == LlamaCpp && it.kind == "reasoning" && !it.hasContent:
			return invalid("", "", "item['content'] is not an array")
		case d == Ollama && reference:
			return invalid("", "", "input[%d]: unknown input item type: %q", i, it.kind)
		case d.strict() && it.kind == "reasoning" && (i+1 == len(items) || !items[i+1].fromModel()):
			return invalid("", "input", "Item '%s' of type 'reasoning' was provided without its required following item.", it.id)
		}
	}
	return nil
}

func (d Dialect) unknownParent(id string) *rejection {
	if !d.strict() {
		return notFound("Response with id '%s' not found.", id)
	}
	return invalid("previous_response_not_found", "previous_response_id", "Previous response with id '%s' not found.", id)
}

func (d Dialect) overflow(input, window int) *rejection {
	switch d {
	case LlamaCpp:
		r := invalid("", "", "request (%d tokens) exceeds the available context size (%d tokens), try increasing it", input, window)
		r.kind, r.extra = "exceed_context_size_error", object{"n_prompt_tokens": input, "n_ctx": window}
		return r
	case VLLM, XAI:
		return invalid("", "", "This model's maximum context length is %d tokens. However, your request has %d input tokens.", window, input)
	}
	return invalid("context_length_exceeded", "input", "Your input exceeds the context window of this model. Please adjust your input and try again.")
}
