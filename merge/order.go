package merge

import (
	"fmt"
	"slices"
	"strings"
)

// The fewest records from which a pattern in their leading cells is believed.
const (
	serialRecords   = 8
	distinctRecords = 16
)

// inOrder doubts a record that the leading cells of the others show to be out of place.
func (r *rowSeam) inOrder(found reading, cells []cell, p piece) reading {
	s := r.samples()
	if len(cells) == 0 || len(s.rows) == 0 || len(cells) == 1 && p.state != whole || r.lenient() {
		return found
	}
	leads := func(row []cell) bool { return len(row) > 0 && row[0] == cells[0] }
	if last, ok := r.numberedFromStart(serialRecords); ok {
		if n, isNumber := leadingNumber(cells); isNumber && n != last+1 && (n <= last || !r.last.stopped) {
			return found.doubt(fmt.Sprintf("the records are numbered, and %d follows %d", n, last))
		}
		return found
	}
	switch {
	case r.unique && (slices.ContainsFunc(s.rows, leads) || leads(s.first)):
		return found.doubt("the part gives a key again")
	case s.repeats:
	case p.state == whole && p.size >= 8 && len(s.rows) > 1 && slices.Equal(cells, s.first):
		return found.doubt("the part starts the document again and then differs from it")
	case s.serial() && len(s.rows) >= 2 && slices.ContainsFunc(s.rows, leads),
		len(s.rows) >= distinctRecords && s.keyed() && len(cells[0].text) >= 4 && leads(s.rows[len(s.rows)-1]):
		return found.doubt("the part rewrites a record that is committed")
	}
	return found
}

// countsOn reports whether a record has the next number after those of the last two.
func (r *rowSeam) countsOn(record []byte) bool {
	recent := r.records.recent()
	n, ok := leadingNumber(r.table.cells(record[:min(len(record), needleSize)]))
	for back := 1; back <= 2 && ok; back++ {
		if back > len(recent) {
			return false
		}
		row := recent[len(recent)-back]
		earlier, isNumber := leadingNumber(r.table.cells(r.before[row.start:min(row.end, row.start+needleSize)]))
		ok = isNumber && earlier == n-back
	}
	return ok
}

// afterNumber doubts digits that are added to a cut number which was already the next in order.
func (r *rowSeam) afterNumber(found reading, cut, joined []cell) reading {
	last, ok := r.numberedFromStart(2)
	before, _ := leadingNumber(cut)
	if after, isNumber := leadingNumber(joined); ok && isNumber && before == last+1 && after != before && after%10 == (last+2)%10 {
		return found.doubt(fmt.Sprintf("the records are numbered, and %d follows %d", after, last))
	}
	return found
}

// repeatsKey reports whether one of the first n cells of a record has its key again, outside any array.
func repeatsKey(cells []cell, n int) bool {
	for i, c := range cells[:min(n, len(cells))] {
		if strings.HasPrefix(c.path, `"`) && !strings.Contains(c.path, "[") &&
			slices.ContainsFunc(cells[i+1:], func(o cell) bool { return o.path == c.path }) {
			return true
		}
	}
	return false
}

// afterFragment doubts a numbered record that does not follow the one that the seam has ended.
func (r *rowSeam) afterFragment(found reading, cells []cell) reading {
	last, ok := r.numberedFromStart(2)
	n, isNumber := leadingNumber(cells)
	if ok && isNumber && len(cells) > 1 && n != last+2 && !r.last.stopped && !r.lenient() {
		return found.doubt(fmt.Sprintf("the records are numbered, and %d follows %d", n, last+1))
	}
	return found
}

// numberedFromStart returns the number of the last record, if there are enough and all are numbered without a gap.
func (r *rowSeam) numberedFromStart(least int) (int, bool) {
	s := r.samples()
	if len(s.rows) < least || !s.serial() {
		return 0, false
	}
	first, ok := leadingNumber(s.first)
	last, _ := leadingNumber(s.rows[len(s.rows)-1])
	return last, ok && last-first == r.records.noted-1
}
