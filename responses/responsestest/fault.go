package responsestest

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Fault is something that goes wrong with one request, or is unusual about its
// reply. A fault that strikes midway gives, and bills, half of the reply's text.
type Fault int

// The faults. The zero Fault is none.
const (
	// RateLimit is a 429 that asks for a wait of Options.RetryAfter.
	RateLimit Fault = iota + 1
	// ServerError is a 500 that asks for the same wait.
	ServerError
	// Quota is a 429 with the code insufficient_quota.
	Quota
	// QuotaInStream is a 200 whose response fails for want of quota, after an error event if streamed.
	QuotaInStream
	// BadKey is a 401 whose message quotes the API key in full.
	BadKey
	// Disconnect closes the connection before any reply.
	Disconnect
	// HTMLBody is a 200 with a web page.
	HTMLBody
	// EmptyBody is a 200 with {}.
	EmptyBody
	// ChatBody is a 200 with a Chat Completions object, or with a response if that was asked for.
	ChatBody
	// Failed is a failed response with the transient code server_error, and no text or usage.
	Failed
	// FailedForGood is the same with the code invalid_prompt.
	FailedForGood
	// FailedMidway fails with server_error midway, and reports its usage.
	FailedMidway
	// Broken aborts the connection midway through the stream or body.
	Broken
	// NoTerminalEvent ends the stream or body midway, cleanly.
	NoTerminalEvent
	// Stall falls silent midway through a stream, or before a plain reply, until the
	// client leaves or the server closes. A background response stays in progress.
	Stall
	// ReasoningOnly spends the whole cap on reasoning.
	ReasoningOnly
	// CutToolCall reaches the cap inside the arguments of a function call.
	CutToolCall
	// Refusal completes with a refusal in place of text.
	Refusal
	// ContentFilter ends midway, incomplete for the reason content_filter.
	ContentFilter
	// OtherIncomplete ends midway, incomplete for the reason max_messages.
	OtherIncomplete
	// Cancelled ends midway with the status cancelled.
	Cancelled
	// NoStatus leaves the status out of the response.
	NoStatus
	// NoUsage leaves the usage out of the response, which is billed all the same.
	NoUsage
	// Commentary puts a message of the commentary phase before the answer.
	Commentary
	// BrokenInAnchor is Broken halfway through the copy of the anchor, if the reply has one.
	BrokenInAnchor
	// LostEvent leaves out the middle delta of a stream. Like the next two, it strikes
	// the last item, and leaves the sequence numbers and the final text as they should be.
	// Chat Completions has neither, so there a client cannot notice.
	LostEvent
	// DoubledEvent sends the middle delta twice.
	DoubledEvent
	// SwappedEvents sends the middle delta after the one that follows it.
	SwappedEvents
	// LostTerminalEvent ends a stream cleanly after its last item is done, or after its finish_reason.
	LostTerminalEvent
	// KeepAlives is Stall, but a stream goes on sending comments, every 10 ms.
	KeepAlives
	// NoAnswer bills the whole reply and sends nothing, not even a header, until the
	// client leaves or the server closes.
	NoAnswer
	// CutBeforeArguments reaches the cap in a tool call that has a name and no arguments yet.
	CutBeforeArguments

	faultCount
)

var faultNames = [faultCount]string{
	"none", "RateLimit", "ServerError", "Quota", "QuotaInStream", "BadKey", "Disconnect", "HTMLBody",
	"EmptyBody", "ChatBody", "Failed", "FailedForGood", "FailedMidway", "Broken", "NoTerminalEvent",
	"Stall", "ReasoningOnly", "CutToolCall", "Refusal", "ContentFilter", "OtherIncomplete", "Cancelled",
	"NoStatus", "NoUsage", "Commentary", "BrokenInAnchor", "LostEvent", "DoubledEvent", "SwappedEvents",
	"LostTerminalEvent", "KeepAlives", "NoAnswer", "CutBeforeArguments",
}

// String returns the name of the constant.
func (f Fault) String() string { return nameOf(f, faultNames[:]) }

const (
	quotaMessage  = "You exceeded your current quota, please check your plan and billing details."
	serverMessage = "The server had an error while processing your request."
)

// An outcome is how a response ends.
type outcome struct{ status, reason, code, message string }

var (
	completed = outcome{status: "completed"}
	atTheCap  = outcome{status: "incomplete", reason: "max_output_tokens"}
)

var faultOutcomes = map[Fault]outcome{
	QuotaInStream:   {status: "failed", code: "insufficient_quota", message: quotaMessage},
	Failed:          {status: "failed", code: "server_error", message: serverMessage},
	FailedMidway:    {status: "failed", code: "server_error", message: serverMessage},
	FailedForGood:   {status: "failed", code: "invalid_prompt", message: "Invalid prompt: it was flagged by the usage policy."},
	ContentFilter:   {status: "incomplete", reason: "content_filter"},
	OtherIncomplete: {status: "incomplete", reason: "max_messages"},
	Cancelled:       {status: "cancelled"},
}

// foreignBodies are the replies that are not responses at all.
var foreignBodies = map[Fault]struct{ contentType, body string }{
	HTMLBody:  {"text/html; charset=utf-8", "<!DOCTYPE html>\n<html><body><h1>Sign in to continue</h1></body></html>\n"},
	EmptyBody: {jsonType, "{}"},
	ChatBody: {jsonType, `{"id":"chatcmpl-1","object":"chat.completion","choices":` +
		`[{"index":0,"message":{"role":"assistant","content":"Hello."},"finish_reason":"stop"}]}`},
}

const responseBody = `{"id":"resp_1","object":"response","status":"completed","output":[]}`

// failsAtOnce reports whether the response fails before the model runs.
func (f Fault) failsAtOnce() bool { return f == QuotaInStream || f == Failed || f == FailedForGood }

// interrupts reports whether the client never gets the end of the reply.
func (f Fault) interrupts() bool { return f.breaks() || f.stalls() || f == NoTerminalEvent }

func (f Fault) breaks() bool { return f == Broken || f == BrokenInAnchor }

func (f Fault) stalls() bool { return f == Stall || f == KeepAlives }

func (f Fault) cutsCall() bool { return f == CutToolCall || f == CutBeforeArguments }

func (f Fault) midway() bool {
	_, ends := faultOutcomes[f]
	return ends || f.interrupts()
}

// rejection returns the HTTP error that the fault is, or nil.
func (f Fault) rejection(h http.Header) *rejection {
	switch f {
	case RateLimit:
		r := tooMany("requests", "Rate limit reached. Please try again shortly.")
		r.wait = true
		return r
	case ServerError:
		return &rejection{status: http.StatusInternalServerError, kind: "server_error", message: serverMessage, wait: true}
	case Quota:
		return &rejection{status: http.StatusTooManyRequests, kind: "insufficient_quota", code: "insufficient_quota", message: quotaMessage}
	case BadKey:
		key := cmp.Or(h.Get("Api-Key"), strings.TrimPrefix(h.Get("Authorization"), "Bearer "))
		r := invalid("invalid_api_key", "", "Incorrect API key provided: %s.", key)
		r.status = http.StatusUnauthorized
		return r
	}
	return nil
}

func askToWait(h http.Header, wait time.Duration) {
	h.Set("Retry-After", strconv.FormatInt(int64(roundUp(wait, time.Second)/time.Second), 10))
	if wait%time.Second != 0 {
		h.Set("Retry-After-Ms", strconv.FormatInt(wait.Milliseconds(), 10))
	}
}
