package merge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/internal/fence"
	"github.com/unabridged-go/unabridged/internal/merging/splice"
	"github.com/unabridged-go/unabridged/internal/merging/trailer"
)

// A grammar knows one format: where its records end, and how a part may meet them.
type grammar interface {
	// advance reads the new bytes of the buffer and commits what is whole.
	advance(m *merger)
	// rewind forgets all that was read after the committed text.
	rewind(m *merger)
	// judge chooses a reading of the head of a part.
	judge(s *seam) reading
	// describe fills in what only the grammar knows of the committed text.
	describe(m *merger, d *Document)
	// finish says where the document ends if no part follows. It changes only d.
	finish(m *merger, d *Document) (end int, err error)
	// place names where the next record goes.
	place(m *merger) string
	// locate fills in the format's own fields of a Point.
	locate(m *merger, p *Point)
}

// A merger keeps the whole text in one buffer. Bytes before done never change.
type merger struct {
	opts  Options
	named format.Format
	g     grammar

	buf  []byte
	done int
	lent int // Finish has handed out a string of this many bytes

	opening  opening
	detected format.Format
	origin   int         // where the data begins, after any lead-in that is kept
	outer    fence.Fence // opened by the first part, and kept
	wrapper  fence.Fence // opened by a later part, so that its end is removed
	leadIn   string

	records  records
	seams    []Seam
	warnings []Warning

	part  part
	last  history
	doubt error // the first doubtful seam that was joined all the same
	err   error

	mode     splice.Mode
	verbatim bool
	tail     trailer.Filter
	undo     *undo
	thought  string
	guessed  bool

	refused bool // the latest part was; only Finish looks at this
}

func newMerger(f format.Format, opts *Options) (*merger, error) {
	f, err := format.Parse(string(f))
	if err != nil {
		return nil, fmt.Errorf("merge: %w", err)
	}
	m := &merger{named: f, detected: f, g: &prose{}}
	if opts != nil {
		m.opts = *opts
	}
	if err := m.opts.check(); err != nil {
		return nil, err
	}
	m.opts.MaxSize = cmp.Or(m.opts.MaxSize, DefaultMaxSize)
	m.tail.Markers = true
	m.opening = opening{active: f == format.Auto || m.bare(), next: firstProbe}
	if m.bare() {
		m.g = undecided{}
	}
	return m, nil
}

// bare reports whether the document is to be stripped of all that surrounds the data.
func (m *merger) bare() bool { return m.named == format.CSV || m.named == format.JSON }

// write adds text to the document and reads it.
func (m *merger) write(text []byte) { m.tail.Write(text, sink{m}) }

func (m *merger) append(text []byte) {
	for len(text) > 0 && m.err == nil {
		n := min(len(text), m.opts.MaxSize-len(m.buf))
		if n <= 0 {
			m.err = fmt.Errorf("%w: over %d bytes, at %s", ErrTooLarge, m.opts.MaxSize, m.g.place(m))
			return
		}
		if m.opts.DropDuplicates {
			n = min(n, 1<<10) // dropping a record moves all that follows it
		}
		due := false
		if m.opening.active {
			n, due = m.opening.step(len(m.buf), text[:n])
		}
		m.reserve(n)
		m.buf, text = append(m.buf, text[:n]...), text[n:]
		if due {
			m.probe(midPart)
		}
		m.advance()
	}
}

// advance lets the grammar read on, and then any other grammar that it hands over to.
func (m *merger) advance() {
	for g := grammar(nil); g != m.g; {
		g = m.g
		g.advance(m)
	}
}

// reserve makes room for n more bytes. It doubles, since append's gentler growth would copy five times the document.
func (m *merger) reserve(n int) {
	if size := min(len(m.buf)+n, m.opts.MaxSize); size > cap(m.buf) {
		m.buf = append(make([]byte, 0, max(size, min(2*cap(m.buf), m.opts.MaxSize))), m.buf...)
	}
}

func (m *merger) commit(end int) { m.done = max(m.done, end) }

// remove takes out bytes that are not committed.
func (m *merger) remove(start, end int) {
	if u := m.undo; u != nil && start < u.low {
		u.low, u.saved = start, slices.Concat(m.buf[start:u.low], u.saved)
	}
	if start < m.lent {
		m.buf, m.lent = slices.Clone(m.buf), 0
	}
	m.buf = append(m.buf[:start], m.buf[end:]...)
}

func (m *merger) warn(kind WarningKind, place, message string) {
	m.warnings = appendWarning(m.warnings, kind, place, message)
}

func appendWarning(list []Warning, kind WarningKind, place, message string) []Warning {
	if len(list) >= MaxWarnings {
		return list
	}
	return append(list, Warning{Kind: kind, Place: place, Message: message})
}

func (m *merger) text(end int) string { return unsafe.String(unsafe.SliceData(m.buf), end) }

// Text implements [Merger].
func (m *merger) Text() string { return m.text(m.done) }

// Partial implements [Merger].
func (m *merger) Partial() Document {
	d := Document{
		Text: m.Text(), Format: m.format(), Records: m.records.count, Duplicates: m.records.duplicates,
		Seams: slices.Clip(m.seams), Warnings: slices.Clip(m.warnings), LeadIn: m.thought + m.leadIn,
	}
	m.g.describe(m, &d)
	return d
}

// Finish implements [Merger].
func (m *merger) Finish() (Document, error) {
	if m.err != nil && !errors.Is(m.err, ErrMalformed) {
		return m.Partial(), m.err
	}
	c := m.settled()
	d := c.Partial()
	end, err := c.g.finish(c, &d)
	j, closed := c.g.(*jsonDoc)
	closed = closed && !j.lines // its brackets show that it is whole
	switch {
	case c.err != nil:
		end, err = len(c.buf), c.err
	case m.marker() >= 0 || trailer.Marker(m.tail.End()) >= 0:
		err = fmt.Errorf("%w: the text ends in a promise of more", ErrIncomplete)
	case err != nil:
	case d.Records < m.opts.Records:
		err = fmt.Errorf("%w: it has %d of the %d records wanted", ErrIncomplete, d.Records, m.opts.Records)
	case c.refused && !closed:
		err = fmt.Errorf("%w: the last part was refused", ErrIncomplete)
	case c.last.idle && !closed:
		err = fmt.Errorf("%w: the last part only repeats the text before it", ErrIncomplete)
	}
	if c.doubt != nil && err != nil {
		err = fmt.Errorf("%w; %w", c.doubt, err)
	}
	if errors.Is(err, ErrIncomplete) {
		return m.Partial(), err
	}
	end = max(end, c.done)
	c.lent = max(c.lent, end)
	d.Text, d.Closing = c.text(end), ""
	d.SignOff += string(m.tail.Held())
	return d, cmp.Or(err, c.doubt)
}

// settled returns the merger, or a copy of it in which the format is decided.
func (m *merger) settled() *merger {
	if !m.opening.active {
		return m
	}
	c := *m
	c.buf, c.lent, c.undo = slices.Clone(m.buf), 0, nil
	c.seams, c.warnings = slices.Clone(m.seams), slices.Clip(m.warnings)
	if c.probe(atEnd); c.g != m.g {
		c.advance()
	}
	return &c
}
