// Package wire reads what a Responses API server sends: a JSON body, or a stream of server-sent events.
//
// [Parse] reads a body, [Scanner] splits a stream into events, [Stream] adds the events up to a body's
// equal, and [Response.Finish] says why either ended. The package does not import openai-go.
package wire

import "errors"

// MaxSize is the most bytes that a body or a single event may hold.
const MaxSize = 512 << 20

// Why bytes could not be read as a reply.
var (
	// ErrCut means that the JSON stops early: more bytes could have made it whole.
	ErrCut = errors.New("the JSON stops early")
	// ErrSyntax means that the bytes are not JSON.
	ErrSyntax = errors.New("not valid JSON")
	// ErrShape means that the JSON is not that of the Responses API.
	ErrShape = errors.New("not a Responses API reply")
	// ErrMismatch means that a stream's final response contradicts the text that it streamed.
	ErrMismatch = errors.New("the final response contradicts the streamed text")
	// ErrTooLarge means that a body or an event passed MaxSize.
	ErrTooLarge = errors.New("larger than 512 MiB")
)

// BOM is the UTF-8 byte-order mark, which may stand before a body or a stream.
const BOM = "\xef\xbb\xbf"
