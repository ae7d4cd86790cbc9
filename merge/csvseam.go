package merge

import (
	"bytes"
	"slices"

	"github.com/unabridged-go/unabridged/internal/fence"
	"github.com/unabridged-go/unabridged/internal/scan"
)

// csvRows is a CSV document as a table, up to a seam.
type csvRows struct {
	*csvDoc
	before   []byte
	fragment []byte
	under    scan.CSV // the state of the record under way
}

func (c *csvDoc) judge(s *seam) reading {
	trailing := c.tail.aside || c.endsAside(s.buf) &&
		(s.last.stopped || scan.Placeholder(s.buf[c.start:]) || c.tail.blank && c.columns > 1 && scan.Chatter(s.buf[c.start:]))
	if c.tail.ragged.end > 0 && c.tail.fields < c.columns &&
		(trailing || c.start == len(s.buf)) { // the writer ended a row too early, so the part may write it again
		row := c.tail.ragged
		s.before = bytes.TrimRight(s.buf[:row.end], "\r\n")
		under := scan.CSV{Delimiter: c.delimiter}
		under.Scan(s.before[row.start:])
		r := c.judgeRows(s, row.start, under)
		if c.tail.fields == 1 && r.rank < restarts && (trailing || s.last.stopped) {
			return reading{keep: row.start}.doubt("a line that is no row is abandoned")
		}
		if trailing || s.last.stopped || r.rank >= restarts {
			return r
		}
		s.before = s.buf
	}
	if !trailing {
		return c.judgeRows(s, c.start, c.record)
	}
	s.before = s.buf[:max(c.settled, c.tail.ragged.end)]
	r := c.judgeRows(s, len(s.before), scan.CSV{Delimiter: c.delimiter})
	if r.rank == unfit || r.rank == odd && r.skip == 0 || c.columns == 1 && !s.last.stopped && r.skip == 0 {
		return s.inTrailer()
	}
	return r
}

// inTrailer reads a part that only goes on with what follows the data.
func (s *seam) inTrailer() reading {
	s.before = s.buf
	for _, k := range s.match(s.head, len(s.buf)).lengths {
		if s.repeatsWords(s.head, k) {
			return s.overlapping(k, wordRank(k), "repeats the last words")
		}
	}
	return s.asItIs(fits, "goes on after the data")
}

func (c *csvDoc) judgeRows(s *seam, start int, under scan.CSV) reading {
	t := &csvRows{csvDoc: c, before: s.before, fragment: s.before[start:], under: under}
	r := newRowSeam(s, t, start)
	if t.closedEarly(s) {
		found := s.exact()
		found.insert, found.reason = t.separator(true), "the line end before the closing fence was missing"
		return found
	}
	read := func(text []byte) reading {
		if len(text) < len(s.head) && !under.Quoted() && isFence(s.line(text)) {
			return reading{} // after a remark, a fence is no part of a value
		}
		return r.read(text)
	}
	return s.choose(read, func(at int) layer { return t.peel(r, s.head[at:]) })
}

// closedEarly reports whether a closing fence, with no row after it, stands right against the last row.
func (t *csvRows) closedEarly(s *seam) bool {
	line := s.line(s.head)
	if f, ok := fence.Parse(line); !ok || f.Info != "" || t.rest(nil).state != full {
		return false
	}
	rest := s.head[len(line):]
	rest = rest[scan.Space(rest):]
	return (len(rest) == 0 && !s.cut || scan.Chatter(s.line(rest))) && !t.holdsRows(rest[:min(len(rest), firstWindow)])
}

func (t *csvRows) rest(text []byte) piece {
	if len(t.fragment) == 0 && len(text) > 0 {
		skip := t.gap(text)
		p := t.read(nil, t.under, text[skip:], csvTail{blank: skip > 0 || t.tail.blank})
		p.size += skip
		return p
	}
	return t.read(t.fragment, t.under, text, csvTail{blank: t.tail.blank})
}

func (t *csvRows) next(text []byte) piece {
	if t.gap(text) > 0 {
		return piece{}
	}
	return t.read(nil, scan.CSV{Delimiter: t.delimiter}, text, csvTail{})
}

func (t *csvRows) read(fragment []byte, s scan.CSV, text []byte, tail csvTail) piece {
	stray := s.Stray
	n, ended := s.Scan(text)
	p := piece{size: n}
	var line []byte
	if len(fragment)+n <= scan.MaxChatter {
		line = slices.Concat(fragment, text[:n])
	}
	switch {
	case line != nil && scan.Blank(line) && s.Delimiters == 0:
		p.state = open
	case ended && len(line) > 0 && t.isAside(line, s, tail):
		p.state = aside
	case s.Stray && !stray:
	case s.Fields() > t.columns:
		if !ended && len(line) > 0 && t.isAside(line, s, tail) {
			p.state = aside
		}
	case ended && s.Fields() == t.columns:
		p.state = whole
	case ended:
	case s.Fields() == t.columns && !s.Quoted() && len(fragment)+n > 0:
		p.state = full
	default:
		p.state = open
	}
	return p
}

func (t *csvRows) cells(record []byte) []cell { return columns(scan.Cells(record, t.delimiter)) }

func (t *csvRows) gap(text []byte) int {
	n := 0
	for n < len(text) && (text[n] == '\n' || text[n] == '\r') {
		n++
	}
	return n
}

func (t *csvRows) separator(ended bool) string {
	switch {
	case !ended:
		return ""
	case t.crlf && !bytes.HasSuffix(t.before, []byte("\r")):
		return "\r\n"
	}
	return "\n"
}

// peel finds what may stand before the rows of a part.
func (t *csvRows) peel(r *rowSeam, text []byte) layer {
	if n := blankLines(text); n > 0 {
		l := layer{size: n, needs: never}
		switch {
		case t.under.Quoted():
		case len(t.fragment) == 0 && !t.spaced && r.records.noted >= serialRecords && !hasBlankLine(text[n:]):
			l.needs = fits
		case len(text) < len(r.head) && len(t.fragment) == 0 && !t.spaced:
			l.needs = fits
		case len(text) < len(r.head):
			l.needs = restarts
		case len(t.fragment) >= phraseSize, t.columns > 1 && len(t.fragment) > 0 && r.samples().keyed():
			l.needs = proven
		}
		return l
	}
	line := r.line(text)
	if f, ok := fence.Parse(line); ok && !t.quotesFence(text, f) {
		l := layer{size: len(line), needs: restarts, wrapper: f}
		if f.Info != "" {
			l.needs = doubted
		} else if len(text) == len(r.head) {
			l.needs = fits
		}
		return l
	}
	if n := t.repeatedHeader(r, text); n > 0 {
		if !t.named || t.under.Quoted() || t.columns == 1 && len(t.fragment) > 0 {
			return layer{size: n, needs: restarts} // it may be data
		}
		return layer{size: n, needs: doubted}
	}
	if title := t.before[r.origin:t.header.start]; len(line) > 1 &&
		slices.ContainsFunc(slices.Collect(bytes.Lines(title)), func(l []byte) bool { return bytes.Equal(l, line) }) {
		return layer{size: len(line), needs: restarts}
	}
	if l := r.ellipsis(text, false); l.size > 0 {
		dotted := func(row span) bool { return scan.Ellipsis(t.before[row.start:]) > 0 }
		if len(t.fragment) == 0 && alphanumeric(firstRune(text[l.size:])) && !slices.ContainsFunc(r.records.recent(), dotted) &&
			r.next(text[l.size:]).state == whole {
			l.needs = min(l.needs, fits)
		}
		return l
	}
	if l := r.dataRemark(text, t.spaced || t.ragged != nil && len(t.fragment) == 0); l.size > 0 {
		if t.under.Quoted() {
			l.needs = max(l.needs, restarts)
		}
		return l
	}
	return layer{size: len(text) - len(bytes.TrimLeft(text, " ")), needs: never}
}

// quotesFence reports whether a fence is inside a value: the quoted field that it would join has its other half.
func (t *csvRows) quotesFence(text []byte, f fence.Fence) bool {
	if !t.under.Quoted() {
		return false
	}
	marks := bytes.Repeat([]byte{f.Char}, 3)
	p := t.rest(text[:min(len(text), maxWindow)])
	count := bytes.Count(t.fragment[max(len(t.fragment)-maxSampled, 0):], marks) + bytes.Count(text[:p.size], marks)
	return p.state != broken && (count%2 == 0 || p.state == open && f.Lang() != "csv" && f.Lang() != "tsv")
}

// repeatedHeader returns the length of the header that text begins with, however padded, quoted or capitalised.
func (t *csvRows) repeatedHeader(r *rowSeam, text []byte) int {
	if t.header.end > r.start {
		return 0
	}
	header := squeeze(bytes.TrimPrefix(t.before[t.header.start:t.header.end], []byte(scan.BOM)))
	same := func(record []byte) bool {
		return len(record) <= 4*len(header)+64 && bytes.EqualFold(squeeze(record), header)
	}
	s := scan.CSV{Delimiter: t.delimiter}
	n, ended := s.Scan(text[:min(len(text), maxWindow)])
	if !ended && n < 4*len(header) {
		r.more()
	}
	if !ended || !same(text[:n]) || slices.ContainsFunc(r.records.recent(), func(row span) bool { return same(t.before[row.start:row.end]) }) {
		return 0
	}
	return n
}
