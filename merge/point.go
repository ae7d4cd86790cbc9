package merge

import (
	"bytes"
	"unicode/utf8"

	"github.com/unabridged-go/unabridged/internal/merging/splice"
)

// Bounds on what a Point quotes.
const (
	maxQuote    = 1024
	minAnchor   = 16
	maxAnchor   = 400
	maxOutline  = 40
	outlineText = 120
)

// Resume implements [Merger].
func (m *merger) Resume() Point {
	d := m.Partial()
	p := Point{
		Format: d.Format, Place: m.g.place(m), Records: d.Records,
		Tail: suffix(m.buf[:m.done], maxQuote), Fragment: suffix(m.buf[m.done:], maxQuote),
	}
	m.g.locate(m, &p)
	if p.Fragment != "" && m.midRecord() {
		p.MidRecord = true
	}
	kept := m.kept()
	a := splice.Choose(kept, m.last.room)
	p.Anchor = string(kept[a.Start:a.End])
	return p
}

// midRecord reports whether starting the held record again would take too much of a part.
func (m *merger) midRecord() bool {
	held := len(m.buf) - m.done
	return !m.last.stopped && (m.last.stalled || held > maxQuote || 2*held > m.last.size)
}

// anchor returns where the echo that proves a join should begin, or the end of the committed text if none would.
func (m *merger) anchor() int {
	recent := m.records.recent()
	if len(recent) == 0 || m.midRecord() {
		return m.done
	}
	start := m.done
	for i := len(recent) - 1; i >= 0 && m.done-start < minAnchor; i-- {
		start = recent[i].start
	}
	echo := m.buf[start:m.done]
	switch {
	case len(echo) < minAnchor, len(echo) > maxAnchor, !m.last.stopped && 3*(len(m.buf)-start) > m.last.size:
		return m.done
	case period(echo) > 0, bytes.Contains(m.buf[max(start-4*maxQuote, 0):m.done-1], echo):
		return m.done
	}
	return start
}

// suffix returns at most size bytes of the end of text, from the start of a character.
func suffix(text []byte, size int) string {
	start := max(len(text)-size, 0)
	for i := 0; i < utf8.UTFMax && start > 0 && start < len(text) && !utf8.RuneStart(text[start]); i++ {
		start++
	}
	return string(text[start:])
}

// prefix returns at most size bytes of the start of text, up to the end of a character.
func prefix(text []byte, size int) string {
	for i := 0; i < utf8.UTFMax && size < len(text) && !utf8.RuneStart(text[size]); i++ {
		size--
	}
	return string(text[:min(size, len(text))])
}

// An outline is the latest headings or keys.
type outline []span

func (o *outline) add(entry span) {
	if len(*o) == 2*maxOutline {
		*o = append((*o)[:0], (*o)[maxOutline:]...)
	}
	*o = append(*o, entry)
}

func (o outline) texts(buf []byte) []string {
	var texts []string
	for _, entry := range o[max(len(o)-maxOutline, 0):] {
		texts = append(texts, prefix(bytes.TrimSpace(buf[entry.start:entry.end]), outlineText))
	}
	return texts
}
