package merge

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/unabridged-go/unabridged/internal/scan"
)

// csvDoc commits rows. It holds back blank lines, a ragged row until another follows,
// and anything that may be a placeholder, a closing fence or a sign-off.
type csvDoc struct {
	delimiter byte
	columns   int
	header    span // the first record, which is a row if named is false
	named     bool
	tight     bool // no blank follows the delimiters
	crlf      bool
	spaced    bool // there are blank lines between rows
	key       int  // the column of Options.Key, or -1
	ragged    error

	start   int // of the record under way
	pos     int
	record  scan.CSV
	settled int // the end of the last committed record
	tail    csvTail
}

// csvTail is what the whole lines after the last committed record are.
type csvTail struct {
	blank  bool
	ragged span // one row, if nothing else is held
	fields int
	aside  bool // a line that is no row
	fenced bool
}

// newCSV takes a layout of text, whose first shift bytes are being set aside.
func newCSV(text []byte, l scan.Layout, shift int) *csvDoc {
	l = firstHeader(text, l)
	header := text[l.Header:l.HeaderEnd]
	c := &csvDoc{
		delimiter: l.Delimiter, columns: l.Columns, header: span{l.Header - shift, l.HeaderEnd - shift}, key: -1,
		named: namesColumns(scan.Cells(header, l.Delimiter)), tight: scan.Tight(header) > 0, crlf: bytes.HasSuffix(header, []byte("\r\n")),
	}
	c.settled = c.header.start
	c.rewind(nil)
	return c
}

// firstHeader takes for the header a line above the table that is too like a row to be a title.
// The rows that disagree with it are then ragged, which they would otherwise hide.
func firstHeader(text []byte, l scan.Layout) scan.Layout {
	for at := max(l.Start, scan.SkipBOM(text)); at < l.Header; {
		s := scan.CSV{Delimiter: l.Delimiter}
		n, _ := s.Scan(text[at:l.Header])
		if line := text[at : at+n]; s.Fields() > 1 && 2*s.Fields() > l.Columns && scan.Tight(line) >= s.Delimiters && !scan.Chatter(line) &&
			line[0] != '#' {
			l.Header, l.HeaderEnd, l.Columns = at, at+n, s.Fields()
			break
		}
		at += n
	}
	return l
}

// namesColumns reports whether a first record is a header: none of its cells is a number, other than a year.
func namesColumns(cells []string) bool {
	for i, c := range cells {
		n, err := strconv.ParseFloat(c, 64)
		if err == nil && strings.ContainsAny(c, "0123456789") && (i == 0 || len(c) != 4 || n < 1000 || n > 2200) {
			return false
		}
	}
	return true
}

func (c *csvDoc) rewind(*merger) {
	c.start, c.pos, c.record, c.tail = c.settled, c.settled, scan.CSV{Delimiter: c.delimiter}, csvTail{}
}

func (c *csvDoc) advance(m *merger) {
	for c.pos < len(m.buf) && m.g == c && m.err == nil {
		n, ended := c.record.Scan(m.buf[c.pos:])
		if c.pos += n; !ended {
			return
		}
		c.endRecord(m)
		c.start, c.record = c.pos, scan.CSV{Delimiter: c.delimiter}
	}
}

func (c *csvDoc) endRecord(m *merger) {
	record := span{c.start, c.pos}
	line := m.buf[c.start:c.pos]
	switch {
	case record.start == c.header.start && c.first(m, line):
		c.settled = c.pos
		m.commit(c.pos)
	case c.record.Delimiters == 0 && scan.Blank(line):
		c.tail.blank = true
	case c.tail.fenced || c.isAside(line, c.record, c.tail) || c.tail.aside && c.record.Fields() != c.columns:
		c.tail.aside, c.tail.fenced = true, c.tail.fenced || isFence(line)
		if !m.strips() && !m.wanting(m.records.count) && (c.tail.fenced || c.pos-c.settled > maxSignOff) {
			m.handOver(c.settled)
		}
	case c.record.Fields() != c.columns:
		c.release(m)
		c.tail.ragged, c.tail.fields = record, c.record.Fields()
	default:
		c.release(m)
		c.take(m, record)
	}
}

// first reads the first record, and reports whether it is a header.
func (c *csvDoc) first(m *merger, line []byte) bool {
	c.header.end = c.pos
	if m.opts.Key != "" {
		c.named = true
		c.key = keyColumn(m, scan.Cells(line, c.delimiter))
	}
	return c.named
}

// isAside reports whether a line talks about the data, or ends it, and is no row.
func (c *csvDoc) isAside(line []byte, s scan.CSV, tail csvTail) bool {
	if len(line) > maxSignOff {
		return tail.aside
	}
	fitting, apart := s.Fields() == c.columns, tail.aside || tail.blank && !c.spaced
	if b := line[0]; fitting && !apart && c.columns > 1 && b != '.' && b != '`' && b != 0xe2 && !endsInDots(line) &&
		(s.Delimiters > 2 || !c.tight || scan.Tight(line) > 0) {
		return false
	}
	if isFence(line) {
		return true
	}
	loose := scan.Tight(line) == 0 && (c.tight || s.Delimiters == 0)
	switch {
	case !fitting:
		return scan.Placeholder(line) || loose && (apart || scan.Chatter(line) || s.Delimiters == 0 && mentions(line, elisions)) ||
			apart && scan.Chatter(line)
	case c.columns == 1:
		return apart && (scan.Chatter(line) || tail.aside) ||
			scan.Placeholder(line) && (scan.Ellipsis(line) > 0 || bytes.Count(line, []byte(" ")) > 1)
	}
	return loose && (apart || scan.Chatter(line)) || elided(scan.Cells(line, c.delimiter))
}

// elided reports whether a row holds nothing but ellipses, its first cell aside if there are three or more.
func elided(cells []string) bool {
	if len(cells) > 2 && cells[1] != "" {
		cells = cells[1:]
	}
	return scan.Ellipsis([]byte(cells[0])) > 0 && !slices.ContainsFunc(cells, func(c string) bool { return len(c) != scan.Ellipsis([]byte(c)) })
}

func endsInDots(line []byte) bool {
	n := len(line)
	for n > 0 && line[n-1] <= ' ' {
		n--
	}
	return n >= 3 && (string(line[n-3:n]) == "..." || string(line[n-3:n]) == "…")
}

// release commits the held lines, which a further row has shown to be inside the document.
func (c *csvDoc) release(m *merger) {
	if c.tail == (csvTail{}) {
		return
	}
	for at := c.settled; at < c.start; {
		s := scan.CSV{Delimiter: c.delimiter}
		n, _ := s.Scan(m.buf[at:c.start])
		line := span{at, at + n}
		if at += n; s.Delimiters == 0 && scan.Blank(m.buf[line.start:line.end]) {
			c.spaced = true
			continue
		}
		if s.Fields() != c.columns {
			m.doubt = cmp.Or(m.doubt, m.lateDoubt(line, "the row at the seam is ragged"))
			if len(m.warnings) < MaxWarnings || c.ragged == nil {
				message := c.raggedMessage(s.Fields())
				m.warn(WarnRaggedRow, c.place(m), message)
				c.ragged = cmp.Or(c.ragged, fmt.Errorf("%w: %s: %s", ErrMalformed, c.place(m), message))
			}
		}
		m.records.count++
	}
	c.settled, c.tail = c.start, csvTail{}
	m.commit(c.start)
}

func (c *csvDoc) raggedMessage(fields int) string {
	return fmt.Sprintf("the row has %d fields, not %d", fields, c.columns)
}

// take commits a row, or drops it as a duplicate.
func (c *csvDoc) take(m *merger, row span) {
	if m.opts.watching() && !m.admit(c.identity(m.buf[row.start:row.end]), func() string { return c.place(m) }) && row.start >= m.done {
		m.remove(row.start, row.end)
		c.pos = row.start
		return
	}
	m.records.count++
	m.records.note(row)
	c.settled = row.end
	m.commit(row.end)
}

func (c *csvDoc) identity(row []byte) []byte {
	return cellIdentity(scan.Cells(row, c.delimiter), c.key)
}

func (c *csvDoc) place(m *merger) string { return "row " + strconv.Itoa(m.records.count+1) }

func (c *csvDoc) describe(m *merger, d *Document) { d.Closing = closeFence(m.buf[:m.done], m.outer) }

func (c *csvDoc) locate(m *merger, p *Point) {
	if c.named && c.header.end <= m.done {
		p.Within = prefix(bytes.TrimRight(m.buf[c.header.start:c.header.end], "\r\n"), maxQuote)
	}
	if m.last.stopped && (c.tail.aside || c.endsAside(m.buf)) {
		p.Fragment = ""
	}
}

// endsAside reports whether the unfinished last line is no row.
func (c *csvDoc) endsAside(buf []byte) bool {
	line := buf[c.start:]
	return !scan.Blank(line) && c.start > c.header.start && c.isAside(line, c.record, c.tail)
}
