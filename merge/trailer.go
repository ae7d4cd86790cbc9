package merge

import (
	"bytes"

	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/internal/fence"
	"github.com/unabridged-go/unabridged/internal/scan"
)

// maxSignOff is the most text after the data that is held back as a possible sign-off.
const maxSignOff = 1024

// strips reports whether what follows the data is set aside.
func (m *merger) strips() bool { return m.bare() || m.wrapper.Len > 0 }

// suspectsCut reports whether an end that looks unfinished counts as that. An uncut reply of no named format is left alone.
func (m *merger) suspectsCut() bool {
	return m.named != format.Auto || m.guessed || !m.last.stopped
}

// satisfied reports whether a count was asked for and has been reached.
func (m *merger) satisfied(records int) bool { return m.opts.Records > 0 && !m.wanting(records) }

// trail returns the end of a document whose data ends at end, and notes any sign-off that is set aside.
func (m *merger) trail(end int, d *Document) int {
	if !m.strips() || scan.Blank(m.buf[end:]) {
		return len(m.buf)
	}
	d.SignOff = string(m.buf[end:])
	return end
}

// isPlaceholder reports whether a trailer stands for records that were not written.
func isPlaceholder(trailer []byte) bool {
	line := firstLine(trailer[scan.Space(trailer):])
	dotted := bytes.Contains(line, []byte("...")) || bytes.Contains(line, []byte("…"))
	return scan.Placeholder(line) && dotted || blankLines(trailer) == 0 && (dotted || scan.Placeholder(line) || mentions(line, elisions))
}

// handOver reads the text from an offset as prose: it follows the data, or was never data.
func (m *merger) handOver(at int) {
	p := &prose{guest: true}
	p.live = proseState{line: at, unit: at, pos: at, fence: m.outer, number: bytes.Count(m.buf[:at], []byte("\n"))}
	p.base = p.live
	m.g, m.outer = p, fence.Fence{}
	m.records.reset()
	m.commit(at)
}

// closeFence returns what ends an open code block after text.
func closeFence(text []byte, f fence.Fence) string {
	switch {
	case f.Len == 0:
		return ""
	case bytes.HasSuffix(text, []byte("\n")):
		return f.Closer() + "\n"
	}
	return "\n" + f.Closer() + "\n"
}
