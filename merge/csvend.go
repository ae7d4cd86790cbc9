package merge

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"

	"github.com/unabridged-go/unabridged/internal/scan"
)

// finish judges what is held: at most one ragged row, then either a last row without its line end or a trailer.
func (c *csvDoc) finish(m *merger, d *Document) (int, error) {
	last, lastAside := m.buf[c.start:], c.endsAside(m.buf)
	trailing := c.tail.aside || lastAside
	hasRow := !scan.Blank(last) && !c.tail.fenced && !lastAside && (!c.tail.aside || c.record.Fields() == c.columns)
	end, fault := c.settled, c.ragged
	ragged := func(row span, fields int, isLast bool) error {
		place, message := "row "+strconv.Itoa(d.Records+1), c.raggedMessage(fields)
		if isLast && fields < c.columns && m.suspectsCut() {
			return fmt.Errorf("%w: %s: %s", ErrIncomplete, place, message)
		}
		d.Warnings = appendWarning(d.Warnings, WarnRaggedRow, place, message)
		d.Records, end = d.Records+1, row.end
		fault = cmp.Or(fault, fmt.Errorf("%w: %s: %s", ErrMalformed, place, message))
		return m.lateDoubt(row, "the row at the seam is ragged")
	}
	var err error
	if c.tail.ragged.end > 0 {
		err = ragged(c.tail.ragged, c.tail.fields, !hasRow)
	}
	switch {
	case len(m.buf) == 0 || c.settled == c.header.start && scan.Blank(last):
		return 0, fmt.Errorf("%w: there is no row", ErrIncomplete)
	case !hasRow:
	case c.record.Quoted() && m.suspectsCut():
		return 0, fmt.Errorf("%w: %s: a quoted field is open", ErrIncomplete, c.place(m))
	case c.start == c.header.start && c.named:
		end = len(m.buf)
	case c.tail.aside:
		trailing = false
		err = cmp.Or(err, ragged(span{end, c.start}, 1, false))
		d.Records, end = d.Records+1, len(m.buf)
	case c.record.Fields() != c.columns:
		err = cmp.Or(err, ragged(span{c.start, len(m.buf)}, c.record.Fields(), true))
	case !m.opts.watching() || m.admitLast(c.identity(last), c.place(m), d):
		d.Records, end = d.Records+1, len(m.buf)
	default:
		return c.start, c.verdict(m, err, fault)
	}
	if !trailing {
		return len(m.buf), c.verdict(m, err, fault)
	}
	trailer := m.buf[end:]
	if m.suspectsCut() && !m.satisfied(d.Records) && isPlaceholder(trailer) {
		return 0, fmt.Errorf("%w: %s is a placeholder", ErrIncomplete, c.place(m))
	}
	if m.strips() && c.holdsRows(trailer) {
		return len(m.buf), cmp.Or(err, fmt.Errorf("%w: more rows follow a closing fence, after row %d", ErrMalformed, d.Records))
	}
	return m.trail(end, d), c.verdict(m, err, fault)
}

// verdict returns err, or else the fault, which is an error only where CSV was asked for.
func (c *csvDoc) verdict(m *merger, err, fault error) error {
	if err == nil && m.bare() {
		return fault
	}
	return err
}

// holdsRows reports whether a trailer has data in it, which must not be set aside as a sign-off.
func (c *csvDoc) holdsRows(trailer []byte) bool {
	if bytes.Count(trailer, []byte("```")) > 1 {
		return true
	}
	for line := range bytes.Lines(trailer) {
		s := scan.CSV{Delimiter: c.delimiter}
		if s.Scan(line); c.columns > 1 && s.Fields() == c.columns && scan.Tight(line) >= s.Delimiters && !scan.Chatter(line) && !endsInDots(line) {
			return true
		}
	}
	return false
}
