package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Stream adds a stream's events up to a response. The zero value is ready for use.
type Stream struct {
	// Head is the latest response that an event other than a terminal one carried, if any did.
	Head *Response
	// Final is the response of the terminal event, once that has come.
	Final *Response
	// Error is the first error event.
	Error *Error

	text, refusal []byte
	taken         int // how much of text Take has handed out
	slots         []slot
	commentary    bool // some slot is not part of the answer
	known         bool // an event of the Responses API was seen
	foreign       bool // an event of something else was seen
	kind          string
}

// Add takes an event and returns its type. A text delta costs no allocation. Add keeps neither argument.
func (s *Stream) Add(name, data []byte) (kind string, err error) {
	var e event
	if err := e.read(data); err != nil {
		if kind = string(name); !isHeartbeat(kind) && kind != "error" {
			return "", err
		}
		e = event{}
	}
	if len(e.kind) == 0 {
		e.kind = name
	}
	if string(e.kind) != s.kind { // runs of one type share a string
		s.kind = string(e.kind)
	}
	switch {
	case IsError(s.kind) || (e.failed && !strings.HasPrefix(s.kind, "response.")):
		s.known, s.Error = true, cmp.Or(s.Error, ParseError(data), &Error{Message: validText(data)})
		return cmp.Or(s.kind, "error"), nil
	case e.chat:
		return "", fmt.Errorf("%w: it is a Chat Completions stream", ErrShape)
	case !strings.HasPrefix(s.kind, "response."):
		s.foreign = s.foreign || !isHeartbeat(s.kind)
		return s.kind, nil
	}
	s.known = true
	return s.kind, s.apply(&e)
}

func (s *Stream) apply(e *event) error {
	switch {
	case s.kind == TextDelta:
		if e.badDelta {
			return fmt.Errorf("%w: a text delta is not a string", ErrShape)
		}
		if s.inAnswer(e) {
			s.text = appendDecoded(s.text, e.delta)
		}
	case s.kind == "response.refusal.delta":
		s.refusal = appendDecoded(s.refusal, e.delta)
	case s.kind == "response.output_item.added":
		s.setItem(e, false)
	case s.kind == "response.output_item.done":
		s.setItem(e, true)
	case IsHead(s.kind):
		s.Head = e.ownResponse()
	case IsTerminal(s.kind):
		return s.end(e)
	}
	return nil
}

func (s *Stream) inAnswer(e *event) bool {
	if !s.commentary {
		return true
	}
	slot := find(s.slots, e.itemID, e.index)
	return slot == nil || slot.Type != "message" || slot.answers()
}

func (s *Stream) setItem(e *event, done bool) {
	item := readItem(&cursor{data: bytes.Clone(e.item)})
	if item.misshapen {
		return
	}
	s.commentary = s.commentary || (item.Type == "message" && !item.answers())
	next := slot{Item: item, index: string(e.index), done: done}
	if open := find(s.slots, []byte(item.ID), e.index); done && open != nil && !open.done && open.Type == item.Type {
		*open = next
	} else {
		s.slots = append(s.slots, next)
	}
}

// end takes a terminal event. The status inside it counts for more than its name.
func (s *Stream) end(e *event) error {
	s.Final = e.ownResponse()
	if s.Final.Status == "" && s.kind != "response.done" {
		s.Final.Status = strings.TrimPrefix(s.kind, "response.")
	}
	if s.Final.misshapen || (!bytes.HasPrefix(e.response, []byte("{")) && s.Final.Status != "failed") {
		s.Final = nil
		return fmt.Errorf("%w: the terminal event holds no readable response", ErrShape)
	}
	return nil
}

// Foreign reports whether the stream had events, but none of the Responses API.
func (s *Stream) Foreign() bool { return s.foreign && !s.known }

// Take returns the answer's text that has come since the last call, valid until the next Add.
// It holds back a character that is split between deltas until that is whole. From a broken or replacement
// character on it holds back everything, since the final response may have the right one.
func (s *Stream) Take() []byte {
	start := s.taken
	s.taken += soundPrefix(s.text[start:])
	return s.text[start:s.taken:s.taken]
}

// Partial returns what is known of a response that did not end: the text taken, and the items that are done.
func (s *Stream) Partial() *Response {
	r := &Response{}
	if s.Head != nil {
		*r = *s.Head
	}
	r.Status, r.Error, r.Usage = "in_progress", s.Error, nil
	r.setItems(s.items())
	r.Text, r.Refusal = string(s.text[:s.taken]), cmp.Or(r.Refusal, validText(s.refusal))
	return r
}

// items returns the items that are done, and the calls that were begun, marked as cut.
func (s *Stream) items() []Item {
	var items []Item
	for _, slot := range s.slots {
		if !slot.done {
			if !strings.HasSuffix(slot.Type, "_call") {
				continue
			}
			slot.Status = "incomplete"
		}
		items = append(items, slot.Item)
	}
	return items
}

// Settle completes the final response with what only the events told, and returns its text that was not yet taken.
// If it contradicts what was taken, its Text becomes that, and the error is [ErrMismatch].
func (s *Stream) Settle(final *Response) (rest string, err error) {
	if s.Head != nil {
		final.inherit(s.Head)
	}
	final.Error = mergeErrors(final.Error, s.Error)
	if final.Text == "" {
		s.fill(final)
	}
	final.Refusal = cmp.Or(final.Refusal, validText(s.refusal))
	if len(final.Text) < s.taken || final.Text[:s.taken] != string(s.text[:s.taken]) {
		final.Text, final.Annotations = string(s.text[:s.taken]), nil
		return "", ErrMismatch
	}
	return final.Text[s.taken:], nil
}

// fill gives a final response without text the items and the text of the events.
func (s *Stream) fill(final *Response) {
	if items := s.items(); len(items) > len(final.Items) || (len(items) == len(final.Items) && len(s.text) > 0) {
		final.setItems(items)
	}
	missing, ok := strings.CutPrefix(validText(s.text), final.Text)
	if !ok || missing == "" || final.hasCommentary(missing) {
		return
	}
	// Only the deltas have this text, and a replay of the output needs it as a message.
	quoted, _ := json.Marshal(missing)
	raw := fmt.Appendf(nil, `{"type":"message","role":"assistant","content":[{"type":"output_text","text":%s,"annotations":[]}]}`, quoted)
	at := len(final.Items)
	for at > 0 && final.forCaller(&final.Items[at-1]) {
		at--
	}
	final.setItems(slices.Insert(final.Items, at, readItem(&cursor{data: raw})))
}

// hasCommentary reports whether text that was streamed as the answer turned out to begin with commentary.
func (r *Response) hasCommentary(text string) bool {
	return slices.ContainsFunc(r.Items, func(item Item) bool {
		return !item.answers() && len(item.parts) > 0 && item.parts[0].text != "" && strings.HasPrefix(text, item.parts[0].text)
	})
}

// inherit takes the fields that a terse terminal event leaves out. The service tier is not one: it can change.
func (r *Response) inherit(head *Response) {
	r.ID, r.Model = cmp.Or(r.ID, head.ID), cmp.Or(r.Model, head.Model)
	r.PreviousResponseID = cmp.Or(r.PreviousResponseID, head.PreviousResponseID)
	r.Stored, r.MaxOutputTokens = cmp.Or(r.Stored, head.Stored), cmp.Or(r.MaxOutputTokens, head.MaxOutputTokens)
}
