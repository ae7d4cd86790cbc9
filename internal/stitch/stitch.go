// Package stitch presents the replies of a continued generation as one response of the Responses API:
// a JSON body, or a stream of events. The text is given to it already merged.
//
// A stream starts as a relay of the first reply's own events, each passed on once the text that it brings is
// committed. If that reply turns out to be the only one, the reader has seen just what the server sent. Otherwise
// the [Stitcher] takes over: it extends the open message, and then adds the items of the later replies.
package stitch

import (
	"encoding/json"
	"io"

	"github.com/unabridged-go/unabridged/internal/wire"
)

// Reply is what an attempt brought. The zero value is an attempt that was rejected.
type Reply struct {
	Raw         json.RawMessage
	Output      []json.RawMessage
	Text        string
	Annotations []wire.Annotation
	// Billed says that the usage in Raw is real, and Kept that the reply's items belong in the response.
	Billed, Kept bool
}

// Seam is how a reply's text was joined: see merge.Seam.
type Seam struct {
	Offset                      int
	Removed, Replaced, Inserted string
}

// Outcome is how the generation ended.
type Outcome struct {
	// Text is the document. It extends all that was given to [Stitcher.Text].
	Text string
	// Seams is keyed by the attempt's number, from 1.
	Seams map[int]Seam
	// ID names the response. If it is empty, the latest id does.
	ID string
	// Incomplete is the "incomplete_details" of a generation that failed, and otherwise nil.
	Incomplete json.RawMessage
	// Calls says that the caller is to run the calls of the last reply.
	Calls bool
	// Report is added to the response under the key ReportKey.
	Report json.RawMessage
}

// ReportKey is the one member that a response gains.
const ReportKey = "unabridged"

// Stitcher builds one response. Its errors are those of its writer.
type Stitcher struct {
	sink
	onStream func()

	turns   []*turn
	current *turn // the attempt under way, once anything is known of it
	relay   relay

	output  []*item  // what the reader has been shown, by output index
	message *message // the answer, while it is open
	pending []byte   // text that is committed and not yet shown
	shown   int      // bytes of text
	closed  int      // how many of them are in messages that have ended
}

// A turn is one attempt.
type turn struct {
	Reply
	items []*item
}

// New returns a Stitcher. If the first reply is a stream, it calls onStream and then writes events to w.
func New(w io.Writer, onStream func()) *Stitcher {
	return &Stitcher{sink: sink{w: w}, onStream: onStream}
}

// Streaming reports whether the first reply has shown itself a stream, so that events are written.
func (s *Stitcher) Streaming() bool { return s.started }

// Ended reports whether the first reply's stream has had a terminal or an error event.
func (s *Stitcher) Ended() bool { return s.relay.ended }

// Event takes an event of the attempt under way.
func (s *Stitcher) Event(kind string, data []byte) error {
	e := s.turn().read(kind, string(data))
	switch {
	case e.gate == gateNone: // a heartbeat is no use late
		s.send(e.kind, e.data)
	case len(s.turns) == 1:
		if !s.started && ofResponse(kind) {
			s.started = true
			s.onStream()
		}
		s.relay.add(e)
	}
	return s.advance()
}

// Text takes more of the committed text.
func (s *Stitcher) Text(text string) error {
	s.pending = append(s.pending, text...)
	return s.advance()
}

// End ends the attempt under way.
func (s *Stitcher) End(reply Reply) error {
	s.turn().settle(reply)
	s.current = nil
	return s.advance()
}

// Pass ends a stream as the server ended the first reply, which was the only one.
func (s *Stitcher) Pass() error {
	for _, e := range s.relay.queue {
		s.send(e.kind, e.data)
	}
	return s.flush()
}

// Finish returns the merged response, and ends a stream with it.
func (s *Stitcher) Finish(o Outcome) (body []byte, err error) {
	s.takeOver()
	s.closeMessage(o)
	for i, t := range s.turns {
		s.carry(t, o.Calls && i == len(s.turns)-1)
	}
	response := s.response(o)
	kind := "response.completed"
	if o.Incomplete != nil {
		kind = "response.incomplete"
	}
	s.emit(kind, `"response":`+response)
	return []byte(response), s.flush()
}

func (s *Stitcher) turn() *turn {
	if s.current == nil {
		s.current = &turn{Reply: Reply{Kept: true}}
		s.turns = append(s.turns, s.current)
	}
	return s.current
}

// advance shows all that can be shown.
func (s *Stitcher) advance() error {
	switch {
	case !s.started:
	case len(s.turns) == 1:
		s.release()
	default:
		s.takeOver()
		if len(s.pending) > 0 && s.openMessage() {
			s.write(string(s.pending))
			s.pending = s.pending[:0]
		}
	}
	return s.flush()
}
