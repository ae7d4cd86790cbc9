package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/unabridged-go/unabridged/cost"
)

// Response is a Responses API body. Its raw fields point into the bytes that it was read from.
type Response struct {
	ID, Status, Model, ServiceTier string
	PreviousResponseID             string
	Stored                         *bool
	Background                     bool
	MaxOutputTokens                int64  // as echoed
	GatewayFinish                  string // "finish_reason", which only gateways send
	IncompleteReason               string
	IncompleteDetails              json.RawMessage
	Text, Refusal                  string // joined over the messages; Text leaves commentary out
	Annotations                    []Annotation
	Items                          []Item
	Usage                          *cost.Usage // nil when none was reported
	Error                          *Error
	Raw                            json.RawMessage

	object      string
	outputText  string // a gateway's top-level "output_text"
	hasOutput   bool
	hasChoices  bool
	misshapen   bool   // "output" holds something that it cannot hold
	webSearches *int64 // as billed, where the server says
}

// Parse reads a body. It fails with [ErrCut], [ErrSyntax] or [ErrShape], and even then returns a
// Response, with no text and no output, for the sake of the id and usage.
// A body that only reports an error is not a failure here: see [Response.Error].
func Parse(body []byte) (*Response, error) {
	c := cursor{data: bytes.TrimPrefix(body, []byte(BOM))}
	r := readResponse(&c)
	if err := c.close(); err != nil {
		return &Response{ID: r.ID, Raw: body}, err
	}
	if err := r.checkShape(); err != nil {
		return &Response{ID: r.ID, Model: r.Model, ServiceTier: r.ServiceTier, Usage: r.Usage, Raw: r.Raw}, err
	}
	return r, nil
}

// Pending reports whether the server is still at work on the response.
func (r *Response) Pending() bool {
	return r.Error == nil && (r.Status == "queued" || r.Status == "in_progress")
}

func readResponse(c *cursor) *Response {
	r := &Response{}
	r.Raw = c.span(func() { c.members(func(key []byte) { r.readField(c, key) }) })
	r.setItems(r.Items)
	r.Text = cmp.Or(r.Text, r.outputText)
	if r.Text != "" && r.Usage != nil && r.Usage.InputTokens == 0 && r.Usage.OutputTokens == 0 {
		r.Usage = nil // text is never free: these zeros are a gateway's placeholders
	}
	return r
}

func (r *Response) readField(c *cursor, key []byte) {
	switch string(key) {
	case "id":
		r.ID = c.text()
	case "object":
		r.object = c.text()
	case "status":
		r.Status = c.text()
	case "model":
		r.Model = c.text()
	case "service_tier":
		r.ServiceTier = c.text()
	case "previous_response_id":
		r.PreviousResponseID = c.text()
	case "store":
		r.Stored = c.flag()
	case "background":
		r.Background = string(c.raw()) == "true"
	case "max_output_tokens":
		r.MaxOutputTokens, _ = c.count()
	case "finish_reason":
		r.GatewayFinish = c.text()
	case "incomplete_details":
		r.IncompleteDetails = c.raw()
		details := cursor{data: r.IncompleteDetails}
		details.member("reason", func() { r.IncompleteReason = details.text() })
	case "error":
		r.Error = readError(c)
	case "usage":
		r.Usage = readUsage(c)
	case "tool_usage":
		r.webSearches = readWebSearches(c)
	case "output":
		r.readOutput(c)
	case "output_text":
		r.outputText = c.text()
	case "choices":
		r.hasChoices = c.raw() != nil
	default:
		c.skip()
	}
}

// member calls read at the value of one key of an object, and skips the others.
func (c *cursor) member(name string, read func()) {
	c.members(func(key []byte) {
		if string(key) == name {
			read()
		} else {
			c.skip()
		}
	})
}

func (r *Response) readOutput(c *cursor) {
	kind := c.peek()
	r.hasOutput, r.misshapen, r.Items = true, kind != '[' && kind != 'n', nil
	c.elements(func() {
		item := readItem(c)
		r.misshapen = r.misshapen || item.misshapen
		r.Items = append(r.Items, item)
	})
}

// checkShape tells a reply from JSON that merely has a "status" or an "output".
func (r *Response) checkShape() error {
	switch {
	case r.Error != nil:
		return nil
	case r.hasChoices && len(r.Items) == 0:
		return fmt.Errorf("%w: it is a Chat Completions body", ErrShape)
	case r.misshapen:
		return fmt.Errorf(`%w: its "output" is not a list of output items`, ErrShape)
	case r.Text != "" || r.Refusal != "" || r.hasCall():
		return nil
	}
	switch r.Status {
	case "completed":
		if r.hasOutput {
			return nil
		}
	case "incomplete", "failed", "cancelled", "canceled", "queued", "in_progress":
		if r.hasOutput || r.ID != "" || r.object == "response" {
			return nil
		}
	}
	return fmt.Errorf(`%w: it has no text, and lacks a known "status" or an "output"`, ErrShape)
}
