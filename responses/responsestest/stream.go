package responsestest

import (
	"bufio"
	"cmp"
	"context"
	"net/http"
	"time"
	"unicode/utf8"
)

const keepAliveEvery = 10 * time.Millisecond

// A stream writes one reply as server-sent events. Write errors are not checked:
// the buffer keeps the first, and the request's context ends the deltas.
type stream struct {
	*Options
	fault    Fault
	out      *bufio.Writer
	flusher  *http.ResponseController
	sequence int
}

// sendStream returns early, with all that was written sent, if a fault interrupts r.
func (s *Server) sendStream(ctx context.Context, w http.ResponseWriter, r *reply) {
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	st := &stream{Options: &s.opts, fault: r.fault, out: bufio.NewWriterSize(w, 32<<10), flusher: http.NewResponseController(w)}
	if r.chat {
		st.sendChunks(ctx, r)
	} else {
		st.sendEvents(ctx, r)
	}
	for st.flush(); r.fault == KeepAlives && sleep(ctx, keepAliveEvery); st.flush() {
		_, _ = st.out.WriteString(": keep-alive\n\n")
	}
}

// deltas sends text in pieces, each of which add turns into an event. In a reply's
// last item, the fault may strike the piece that holds the middle of the text.
func (st *stream) deltas(ctx context.Context, text string, last bool, add func([]byte, string) []byte) {
	var event, held []byte
	for start, end := 0, 0; start < len(text) && st.pause(ctx); start = end {
		end = min(start+cmp.Or(st.DeltaSize, tokenBytes), len(text))
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end++
		}
		event = add(event[:0], text[start:end])
		switch middle := (len(text) - 1) / 2; {
		case !last || middle < start || middle >= end:
		case st.fault == LostEvent:
			continue
		case st.fault == DoubledEvent:
			event = append(event, event...)
		case st.fault == SwappedEvents && end < len(text):
			event, held = nil, event
			continue
		}
		event, held = append(event, held...), nil
		_, _ = st.out.Write(event)
	}
}

// pause waits for the next delta's turn, and reports whether the client is still there.
func (st *stream) pause(ctx context.Context) bool {
	if st.DeltaDelay > 0 {
		st.flush()
	}
	return sleep(ctx, st.DeltaDelay)
}

func (st *stream) flush() {
	_ = st.out.Flush()
	_ = st.flusher.Flush()
}
