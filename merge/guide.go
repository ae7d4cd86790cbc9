package merge

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/internal/merging/splice"
	"github.com/unabridged-go/unabridged/internal/merging/trailer"
	"github.com/unabridged-go/unabridged/internal/scan"
)

// An undo is the merger before the latest part.
type undo struct {
	was   merger
	low   int
	saved []byte
	added []seenEntry
}

type seenEntry struct {
	in map[identity]struct{}
	id identity
}

func (m *merger) mark() {
	u := m.undo
	if u == nil {
		u = new(undo)
	}
	*u = undo{was: *m, low: len(m.buf)}
	u.was.undo, u.was.tail = nil, m.tail.Clone()
	switch g := m.g.(type) {
	case *csvDoc:
		u.was.g = new(*g)
	case *jsonDoc:
		c := *g
		c.live, c.base, c.keys = g.live.Clone(), g.base.Clone(), slices.Clone(g.keys)
		u.was.g = &c
	case *prose:
		c := *g
		c.headings = slices.Clone(g.headings)
		u.was.g = &c
	}
	m.undo = u
}

// Undo implements [splice.Guide].
func (m *merger) Undo() {
	u := m.undo
	if u == nil {
		return
	}
	for _, e := range u.added {
		delete(e.in, e.id)
	}
	u.was.buf, u.was.mode = append(m.buf[:u.low], u.saved...), m.mode
	*m = u.was
}

// Expect implements [splice.Guide].
func (m *merger) Expect(mode splice.Mode) { m.mode = mode }

// Verbatim implements [splice.Guide].
func (m *merger) Verbatim() {
	m.verbatim, m.tail.Markers, m.opening.active, m.g = true, false, false, &prose{}
	if m.named == format.JSON {
		m.g = newJSON(0)
	} else {
		m.named, m.detected = format.Text, format.Text
	}
}

// Kept implements [splice.Guide].
func (m *merger) Kept() string {
	text := m.whole()
	text = text[:m.prefillEnd(text)]
	return unsafe.String(unsafe.SliceData(text), len(text))
}

// whole returns the buffer and the held trailer.
func (m *merger) whole() []byte {
	held := m.tail.Held()
	m.reserve(len(held))
	return append(m.buf, held...)
}

func (m *merger) prefillEnd(text []byte) int {
	if at := m.marker(); at >= 0 {
		return at
	}
	return max(len(bytes.TrimRight(text, "\ufffd")), m.done)
}

// marker returns where the text ends in a promise of more, or -1.
func (m *merger) marker() int {
	at := trailer.Marker(m.buf[m.done:])
	if at < 0 || !m.tail.Markers || !m.last.stopped && m.done+at > 0 && m.buf[m.done+at-1] != '\n' {
		return -1
	}
	return m.done + at
}

// kept returns the text that the next part goes on from.
func (m *merger) kept() []byte {
	end := len(m.buf)
	switch g := m.g.(type) {
	case *csvDoc:
		if g.tail.aside || g.endsAside(m.buf) {
			end = max(g.settled, g.tail.ragged.end)
		}
		if m.last.stopped {
			end = len(trimEnd(m.buf[:end]))
		}
	case *jsonDoc:
		switch {
		case g.fault > 0 && g.paused(m), g.end > 0 && m.last.stopped && m.done > m.origin:
			end = m.done
		case g.end > 0 && !scan.Blank(m.buf[g.end:]):
			end = g.end
		}
	case *prose:
		if g.givesWay(m) {
			end = g.ending(m)
		}
	}
	text := m.whole()
	if end = max(end, m.done); !m.last.stopped && len(text)-end > splice.Limit(m.last.room) {
		end = len(text)
	}
	if at := m.marker(); at >= 0 {
		end = min(end, at)
	}
	return text[:end]
}

type sink struct{ *merger }

func (s sink) Append(text []byte) { s.append(text) }

func (s sink) Uncommitted() ([]byte, bool) {
	return s.buf[s.done:], bytes.HasSuffix(s.buf, []byte("\n"))
}

func (s sink) InBlock() bool {
	switch g := s.g.(type) {
	case *prose:
		return !s.verbatim && (g.live.fence.Len > 0 || g.live.wrapped)
	case *csvDoc:
		return s.outer.Len > 0 || g.record.Quoted()
	}
	return s.outer.Len > 0
}
