package merge

import (
	"bytes"
	"cmp"
	"strconv"

	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/internal/fence"
	"github.com/unabridged-go/unabridged/internal/scan"
)

// prose is the grammar of Markdown and of plain text. It commits lines, and the sentences of a long line.
// It holds back blank lines and what may be a placeholder, or the end of a wrapper.
type prose struct {
	live     proseState
	base     proseState // at the end of the committed text
	headings outline
	guest    bool // it follows data, whose record count stands
	verbatim bool // it may turn out to be data, so no separator is put in
	guessed  bool // a bare fence at a seam was read without proof
}

type proseState struct {
	line   int // start of the line under way
	unit   int // start of the sentence under way
	pos    int
	number int // lines before this one
	held   int // start of the lines that may be no part of the document, or 0

	fence    fence.Fence
	opener   span
	wrapped  bool // the whole document stands in a fence tagged markdown
	table    proseTable
	item     scan.Item // the latest list item, until a line that is outside the list
	previous span      // the last line that is not blank
	counts   [3]int    // by kind of line
}

// The kinds of line that count as records, the weakest first.
const (
	plainLine = iota
	itemLine
	rowLine
)

// kind returns the strongest kind of record so far.
func (s *proseState) kind() int {
	kind := rowLine
	for kind > plainLine && s.counts[kind] == 0 {
		kind--
	}
	return kind
}

func (s *proseState) records() int { return s.counts[s.kind()] }

func (p *prose) rewind(*merger) { p.live = p.base }

func (p *prose) advance(m *merger) {
	m.records.loose = true
	for s := &p.live; s.pos < len(m.buf) && m.err == nil; {
		from := s.pos
		rest, ended := scan.Line(m.buf[from:min(len(m.buf), from-from%maxSampled+maxSampled)])
		s.pos += len(rest)
		p.sentences(m, from)
		if ended {
			p.endLine(m)
		} else if s.pos%maxSampled == 0 && s.pos-s.unit > 2*maxSampled && !m.opts.watching() && !m.opening.active && s.table.pipes == 0 {
			p.endless(m)
		}
	}
}

// endless commits all but the end of a sentence that is far too long to hold.
func (p *prose) endless(m *merger) {
	s, end := &p.live, p.live.pos
	s.unit = end - len(suffix(m.buf[:end], maxQuote))
	s.pos = s.unit
	p.settle(m)
	s.pos = end
}

// sentences commits each sentence that ends in the bytes from an offset to the scanner.
func (p *prose) sentences(m *merger, from int) {
	s := &p.live
	if s.fence.Len > 0 || m.opts.watching() {
		return
	}
	for end := s.pos; ; {
		n := scan.SentenceEnd(m.buf[s.line:end], max(from, s.unit)-s.line)
		if n < 0 {
			return
		}
		text := m.buf[s.line : s.line+n]
		if from = s.line + n; s.unit == s.line && (s.held > 0 || p.indivisible(m, text[:min(n, maxQuote)])) {
			continue
		}
		m.records.note(span{s.unit, from})
		s.unit, s.pos = from, from
		p.settle(m)
		s.pos = end
	}
}

// indivisible reports whether a line that begins so is committed only as a whole.
func (p *prose) indivisible(m *merger, start []byte) bool {
	first := scan.Unquote(start)
	return len(first) == 0 || bytes.IndexByte([]byte("|#([<`~."), first[0]) >= 0 || p.live.table.pipes > 0 ||
		m.opening.active && scan.MayBeData(start)
}

func (p *prose) settle(m *merger) {
	p.live.held = 0
	p.base = p.live
	m.commit(p.live.pos)
}

func (p *prose) endLine(m *merger) {
	s := &p.live
	line := span{s.line, s.pos}
	unit := span{s.unit, s.pos}
	text := m.buf[line.start:line.end]
	s.line, s.unit = s.pos, s.pos
	s.number++
	if scan.Blank(text) {
		s.table = proseTable{}
		return
	}
	if p.mayEnd(m, text) {
		s.held = cmp.Or(s.held, line.start)
	} else if s.held > 0 && !p.stillHeld(text) {
		s.held = 0
	}
	kind, counted := s.read(m.buf, line)
	if s.held > 0 || m.opening.active && len(bytes.Trim(text, "[{ \t\r\n")) == 0 {
		return
	}
	if s.table.rule == line {
		m.records.reset()
		if m.opts.Key != "" && s.counts[rowLine] == 0 {
			keyColumn(m, scan.RowCells(m.buf[s.table.header.start:s.table.header.end]))
		}
	}
	if counted && m.opts.watching() && !p.guest && kind >= s.kind() && s.fence.Len == 0 && !p.admit(m, line, kind) {
		return
	}
	if counted {
		s.counts[kind]++
	}
	if level, _ := scan.Heading(text); level > 0 && s.fence.Len == 0 {
		p.headings.add(line)
	}
	if s.table.rule != line && !scan.Blank(m.buf[unit.start:unit.end]) {
		m.records.note(unit)
	}
	s.previous = line
	p.settle(m)
}

// read moves the state past a line that is not blank, and says what kind of record that is, if any.
func (s *proseState) read(buf []byte, line span) (kind int, counted bool) {
	text := buf[line.start:line.end]
	if f, ok := fence.Parse(bytes.TrimLeft(text, ">")); ok {
		switch {
		case s.fence.Len > 0 && f.Closes(s.fence):
			s.fence = fence.Fence{}
		case s.fence.Len > 0:
		case isMarkdown(f) && s.counts[plainLine] <= 1 && s.kind() == plainLine && !s.wrapped:
			s.wrapped = true
		default:
			s.fence, s.opener = f, line
		}
		s.table = proseTable{}
		return plainLine, false
	}
	if s.fence.Len > 0 {
		return plainLine, true
	}
	if s.table.read(buf, line, s.previous) {
		return rowLine, s.table.rule.end > 0 && s.table.rule != line
	}
	item, ok := scan.ListItem(text)
	if ok && (s.item.Len == 0 || item.Indent <= s.item.Indent) {
		s.item = item
		return itemLine, true
	}
	if !scan.IsSpace(text[0]) && s.previous.end != line.start {
		s.item = scan.Item{}
	}
	level, _ := scan.Heading(text)
	return plainLine, level == 0
}

func isMarkdown(f fence.Fence) bool { return f.Lang() == "markdown" || f.Lang() == "md" }

// identity is what makes a line the same record as another.
func (p *prose) identity(m *merger, text []byte, kind int) []byte {
	if item, ok := scan.ListItem(text); ok && kind == itemLine {
		return bytes.TrimSpace(text[item.Len:])
	}
	if kind != rowLine {
		return bytes.TrimSpace(text)
	}
	header := p.live.table.header
	return cellIdentity(scan.RowCells(text), keyIndex(m.opts.Key, scan.RowCells(m.buf[header.start:header.end])))
}

// admit registers a line, and reports whether it stays.
func (p *prose) admit(m *merger, line span, kind int) bool {
	if m.admit(p.identity(m, m.buf[line.start:line.end], kind), func() string { return p.place(m) }) {
		return true
	}
	m.remove(line.start, line.end)
	s := &p.live
	s.line, s.unit, s.pos = line.start, line.start, line.start
	s.number--
	return false
}

func (p *prose) place(*merger) string { return "line " + strconv.Itoa(p.base.number+1) }

func (p *prose) describe(m *merger, d *Document) {
	if !p.guest {
		d.Records = p.base.records()
	} else if p.base.opener.end > 0 || len(p.headings) > 0 {
		d.Format = format.Markdown // the data was only its first block
	}
	if d.Closing = closeFence(m.buf[:m.done], p.base.fence); p.base.wrapped && d.Closing == "" {
		d.Closing = closeFence(m.buf[:m.done], fence.Fence{Char: '`', Len: 3})
	}
}

func (p *prose) locate(m *merger, at *Point) {
	if p.guest && at.Format != format.Text {
		at.Format = format.Markdown
	}
	at.Outline = p.headings.texts(m.buf)
	within := span{p.base.table.header.start, p.base.table.rule.end}
	if p.base.fence.Len > 0 {
		within = p.base.opener
	}
	if within.end > within.start {
		at.Within = prefix(bytes.TrimRight(m.buf[within.start:within.end], "\r\n"), maxQuote)
	}
	if p.givesWay(m) {
		at.Fragment = ""
	}
}
