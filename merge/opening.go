package merge

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/internal/scan"
)

// opening is the search for where CSV or JSON begins. The text is looked at when a line ends
// and when its size doubles, so that how it arrives cannot matter.
type opening struct {
	active bool
	next   int
	lines  int
}

const (
	firstProbe   = 16
	openingLines = 16
)

// A moment is when the opening is looked at.
type moment uint8

const (
	midPart moment = iota
	atBreak        // a part has ended
	atEnd          // none will follow
)

// oneColumnLines is how many lines without a delimiter show that CSV has one column, and no title.
var oneColumnLines = [...]int{midPart: 5, atBreak: 3, atEnd: 0}

// step returns how much of text may be added to size bytes before the next look, and whether that look is then due.
func (o *opening) step(size int, text []byte) (n int, due bool) {
	for o.next <= size {
		o.next *= 2
	}
	line, whole := scan.Line(text[:min(len(text), o.next-size)])
	if whole {
		o.lines++
	}
	return len(line), whole || size+len(line) == o.next
}

// probe hands the text to the grammar of its format, once that is known.
func (m *merger) probe(when moment) {
	spent := when == atEnd || m.opening.lines >= openingLines
	switch {
	case m.bare() && (len(m.buf) >= maxWindow || m.opening.lines >= 8*openingLines):
		m.beginAnyway()
	case m.named == format.JSON:
		m.beginJSON(when == atEnd, when == atBreak)
	case m.named == format.CSV:
		m.beginCSV(when, spent)
	default:
		spent = spent || len(m.buf) >= format.DefaultHead
		if spent || when == atBreak || mayHoldData(m.buf) {
			m.detect(when, spent)
		}
	}
}

// beginAnyway ends a search that has gone on too long. What is then read as data will show its own faults.
func (m *merger) beginAnyway() {
	if m.named == format.JSON {
		if m.beginJSON(true, false); m.opening.active {
			m.begin(format.JSON, 0, newJSON(0))
		}
	} else if m.beginCSV(atEnd, true); m.opening.active {
		m.begin(format.CSV, 0, newCSV(m.buf, scan.Layout{Delimiter: ',', Columns: 1}, 0))
	}
}

// mayHoldData spares most prose the detector.
func mayHoldData(text []byte) bool {
	return bytes.ContainsAny(text, "{[") || scan.Tight(text) > 0 || bytes.Count(text, []byte("\n")) >= 3 && bytes.ContainsAny(text, ",;|")
}

func (m *merger) detect(when moment, spent bool) {
	found := format.Detector{}.Detect(m.text(len(m.buf)))
	switch {
	case found.Format == format.JSON && (found.Confidence > 0.6 || when != atBreak):
		m.beginJSON(when == atEnd, when == atBreak)
	case found.Format == format.CSV && (found.Confidence > 0.7 || when != midPart || spent):
		m.beginCSV(when, spent)
	}
	if spent {
		m.opening.active = false
	}
}

func (m *merger) beginJSON(final, paused bool) {
	var o scan.Opening
	if !o.FindJSON(m.buf, final) {
		// The first part may end before a line does. What opens an array or object and is valid so far will do.
		if o = (scan.Opening{}); !paused || !o.FindJSON(m.buf, true) || !bytes.ContainsAny(m.buf[o.Start:o.Start+1], "{[") {
			return
		}
	}
	if !m.bare() {
		m.outer = o.Fence
	}
	m.begin(format.JSON, o.Start, newJSON(m.shifted(o.Start)))
}

func (m *merger) beginCSV(when moment, spent bool) {
	text := m.buf
	if spent && !bytes.HasSuffix(text, []byte("\n")) {
		text = append(bytes.Clone(text), '\n')
	}
	l := scan.Sniff(text)
	header := text[l.Header:l.HeaderEnd]
	switch table := m.buf[min(l.Header, len(m.buf)):]; {
	case scan.Blank(table[scan.SkipBOM(table):]):
		return
	case spent || l.Rows >= 2:
	case !bytes.ContainsAny(table, ",;|\t\"") && bytes.Count(table, []byte("\n")) >= oneColumnLines[when] && !hasBlankLine(table):
	case when == midPart || l.Rows == 0 || scan.Tight(header) == 0 || scan.Chatter(header):
		return
	}
	if !m.bare() {
		m.outer = l.Fence
	}
	c := newCSV(text, l, l.Start-m.shifted(l.Start))
	m.begin(format.CSV, l.Start, c)
}

// shifted returns the offset that the document's start has once a lead-in is set aside.
func (m *merger) shifted(start int) int {
	if m.bare() {
		return 0
	}
	return start
}

func (m *merger) begin(f format.Format, start int, g grammar) {
	m.opening.active, m.detected, m.g = false, f, g
	m.records, m.warnings = records{}, nil
	if m.origin = m.shifted(start); m.origin < start {
		m.leadIn = string(m.buf[:start])
		m.remove(0, start)
		m.last.seam, m.last.echo = max(m.last.seam-start, 0), max(m.last.echo-start, 0)
	}
}

// format names the document's format, detecting it from the text so far if need be.
func (m *merger) format() format.Format {
	if m.detected != format.Auto {
		return m.detected
	}
	f := format.Detector{}.Detect(m.text(len(m.buf))).Format
	if !m.opening.active && f != format.Markdown {
		f = format.Text
	}
	if m.done >= format.DefaultHead {
		m.detected = f
	}
	return f
}

// undecided is the grammar of named CSV or JSON whose start has not been found. It commits nothing.
type undecided struct{}

func (undecided) advance(*merger)             {}
func (undecided) rewind(*merger)              {}
func (undecided) describe(*merger, *Document) {}
func (undecided) locate(*merger, *Point)      {}
func (undecided) place(*merger) string        { return "the start" }

func (undecided) judge(s *seam) reading {
	p := prose{verbatim: true}
	p.live.line = bytes.LastIndexByte(s.before, '\n') + 1
	p.live.unit = p.live.line
	return p.judge(s)
}

// endsHeader reports whether the line end after a header was dropped: the next two lines have just its number of fields.
func (s *seam) endsHeader(header, text []byte) bool {
	if !s.opening.active || s.named == format.JSON || scan.Tight(header) == 0 || scan.IsSpace(header[0]) || scan.IsSpace(text[0]) {
		return false
	}
	first := s.line(text)
	lines := slices.Concat(header, []byte("\n"), first, s.line(text[len(first):]))
	l := scan.Sniff(lines)
	return format.Detector{}.Detect(string(lines)).Format == format.CSV && l.Header == 0 && l.Rows >= 3 &&
		namesColumns(scan.Cells(header, l.Delimiter))
}

func (undecided) finish(m *merger, _ *Document) (int, error) {
	if scan.Blank(m.buf[scan.SkipBOM(m.buf):]) {
		return 0, fmt.Errorf("%w: there is no text", ErrIncomplete)
	}
	return len(m.buf), fmt.Errorf("%w: the text holds no %s", ErrMalformed, strings.ToUpper(string(m.named)))
}
