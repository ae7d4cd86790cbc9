package merge

import (
	"bytes"
	"slices"

	"github.com/unabridged-go/unabridged/internal/scan"
)

// A table is the grammar of records that have cells: CSV rows, Markdown table rows or JSON elements.
type table interface {
	// rest reads text as the rest of the record under way, or as the next record if there is none.
	rest(text []byte) piece
	// next reads text as a new record in the place of the one under way.
	next(text []byte) piece
	cells(record []byte) []cell
	// gap returns the length of what stands between a record and the one that follows in text.
	gap(text []byte) int
	// separator is what a new record needs before it. With ended, the record under way stays.
	separator(ended bool) string
}

// A piece is the text that a table has read.
type piece struct {
	size    int
	state   state
	unsound bool // the text goes wrong further on
}

type state uint8

const (
	broken state = iota
	aside        // not a record, but it may follow the last
	open         // unfinished
	full         // unfinished, and a record if it ended here
	whole
)

const maxSampled = 16 << 10 // the longest record whose cells are looked at

// A rowSeam is a seam inside a table.
type rowSeam struct {
	*seam
	table    table
	start    int // of the record under way
	fragment []byte
	sample   *sample
	unique   bool // leading cells are keys, which cannot repeat
}

func newRowSeam(s *seam, t table, start int) *rowSeam {
	return &rowSeam{seam: s, table: t, start: start, fragment: s.before[start:]}
}

// ended waits for the end of an unfinished piece, or ends it where the writer stopped.
func (r *rowSeam) ended(p piece) piece {
	if p.state == open || p.state == full {
		r.more()
	}
	if p.state == full && r.stops() {
		p.state = whole
	}
	return p
}

func (r *rowSeam) rest(text []byte) piece {
	return r.ended(r.table.rest(text[:min(len(text), maxWindow)]))
}

func (r *rowSeam) next(text []byte) piece {
	return r.ended(r.table.next(text[:min(len(text), maxWindow)]))
}

// read returns the best reading of text: by overlap, then by repeated cells, then by structure alone.
func (r *rowSeam) read(text []byte) reading {
	if len(text) == 0 {
		r.more()
		return reading{}
	}
	m := r.match(text, r.start)
	if m.echo > 0 {
		return r.echoing(text, m.echo)
	}
	exact := r.rest(text)
	best, unsure := r.byOverlap(text, m.lengths, exact)
	if best.rank == unfit && !unsure {
		best = r.byCells(text)
	}
	if best.rank == unfit {
		best = r.byStructure(text, exact)
	}
	best.unsure = best.unsure || unsure
	return best
}

// lenient reports whether a record that was seen before is a matter for the duplicate check, and not for the seam.
func (r *rowSeam) lenient() bool {
	return r.opts.DropDuplicates || r.opts.watching() && r.last.stopped
}

// replacing is the reading in which a new record takes the place of the one under way.
func (r *rowSeam) replacing() reading {
	if r.start < r.done {
		return r.exact()
	}
	return reading{keep: r.start, insert: r.table.separator(false), rank: fits}
}

// byStructure reads text that repeats nothing.
func (r *rowSeam) byStructure(text []byte, exact piece) reading {
	fresh := r.next(text)
	switch {
	case r.loneSentence(text) && !r.last.stopped &&
		(declines(text) && !bytes.HasSuffix(r.fragment, []byte(" ")) || r.interrupts(text) ||
			r.records.noted > 0 && !r.samples().hasSentences(len(r.fragment) > 0)):
		return r.exact().doubt(onlyTalk)
	case exact.state == aside && len(text) == len(r.head):
		found := r.exact()
		found.rank = odd
		return found
	case exact.state >= open && !r.swallows(text, exact) && !r.runsTogether(text, exact, fresh):
		return r.goingOn(text, exact)
	case fresh.state < open:
		return reading{}
	}
	found, cells := r.replacing(), r.table.cells(text[:fresh.size])
	switch {
	case scan.Blank(r.fragment):
		if found.reason = "begins a new record"; r.samples().foreign(cells) {
			found.rank = odd
		}
		return r.inOrder(found, cells, fresh)
	case r.start >= r.done && r.rewrites(text, cells):
		found.rank, found.reason, found.habit = restarts, "rewrites the cut record", repeating
		return found
	case r.table.rest(nil).state == full && r.namesake(cells):
		return found.doubt("the part may rewrite the cut record or begin another with the same key")
	case r.table.rest(nil).state == full && (r.last.stopped || !r.samples().clipped(r.table.cells(r.fragment))):
		found = r.exact()
		found.insert, found.reason = r.table.separator(true), "the separator after the last record was missing"
		return r.afterFragment(found, cells)
	}
	return found.doubt("the cut record is abandoned, and another begins")
}

// goingOn is the reading of text that grammatically completes the record under way.
func (r *rowSeam) goingOn(text []byte, exact piece) reading {
	found := r.exact()
	if len(r.fragment) > maxSampled {
		return found
	}
	cells, own := r.joined(text, exact), r.table.cells(r.fragment)
	if r.interrupts(text) {
		return found.doubt("a sentence begins inside the cut word")
	}
	if len(own) > 1 && repeatsKey(cells, len(own)-1) &&
		!slices.ContainsFunc(r.samples().rows, func(row []cell) bool { return repeatsKey(row, len(row)) }) {
		return found.doubt("the part gives a key of the cut record again")
	}
	if r.samples().foreign(cells) {
		found.rank = odd
	}
	if len(text) == len(r.head) && !scan.Blank(lastLine(r.fragment)) {
		found.habit = resuming
	}
	if left, right := lastWord(r.fragment), firstWord(text); len(right) < len(text) && r.pairsWords(left, right) {
		found.insert, found.reason = " ", missingSpace
	}
	if len(own) > 1 {
		return found // the record's place was settled before the cut
	}
	return r.inOrder(r.afterNumber(found, own, cells), cells, exact)
}

func (r *rowSeam) joined(text []byte, p piece) []cell {
	record := slices.Concat(r.fragment, text[:min(p.size, maxSampled)])
	return r.table.cells(record[r.table.gap(record):])
}

// oddness says how unlike its neighbours the record under way is, once text completes it.
func (r *rowSeam) oddness(text []byte, p piece) int {
	n := 0
	if len(r.fragment) <= maxSampled {
		n = r.samples().oddness(r.joined(text, p), p.state == whole)
	}
	if p.unsound {
		n += 8
	}
	return n
}

// swallows reports whether the record under way goes on only by taking whole records for part of itself.
func (r *rowSeam) swallows(text []byte, exact piece) bool {
	if exact.state != open && !exact.unsound || scan.Blank(r.fragment) || len(r.fragment) > maxSampled ||
		!r.samples().foreign(r.joined(text, exact)) {
		return false
	}
	for range 2 {
		p := r.next(text)
		if p.state != whole || r.samples().foreign(r.table.cells(text[:p.size])) {
			return false
		}
		text = text[p.size+r.table.gap(text[p.size:]):]
	}
	return true
}

// runsTogether reports whether two records of one cell each have lost the separator between them.
func (r *rowSeam) runsTogether(text []byte, exact, fresh piece) bool {
	if exact.state != whole || fresh.state != whole || r.table.gap(text) > 0 || scan.IsSpace(text[0]) || r.table.rest(nil).state != full {
		return false
	}
	s, last, next := r.samples(), r.table.cells(r.fragment), r.table.cells(text[:fresh.size])
	if r.last.stopped {
		return true
	}
	if len(s.rows) < 2 || s.oddness(last, true) > 0 || s.strangeness(next, true) > 0 {
		return false
	}
	oddness := r.oddness(text, exact)
	if oddness == 2 && !r.opts.Guided && s.strangeness(r.joined(text, exact), true) == 2 && !bytes.ContainsFunc(r.fragment, inWord) {
		r.wary = "two numbers may have lost the separator between them"
	}
	return oddness >= 3 && (len(s.rows) >= 4 || s.serial())
}

// rewrites reports whether a new record is the cut one in other words: it has the same leading cells,
// as many as it takes to tell records apart.
func (r *rowSeam) rewrites(text []byte, cells []cell) bool {
	if len(r.fragment) > maxSampled {
		return commonPrefix(r.fragment, text) >= needleSize
	}
	if bytes.HasPrefix(squeeze(text[:min(len(text), 2*maxSampled)]), squeeze(r.fragment)) {
		return true
	}
	s, cut := r.samples(), r.table.cells(r.fragment)
	width := s.keyWidth()
	switch {
	case r.unique || s.serial():
		width = 1
	case r.table.rest(nil).state == full: // it may be a whole record, which must not be lost to a namesake
		width = max(width, len(cut)/2, min(2, len(cut)-1))
	case !s.keyed():
		width = max(width, 2)
	}
	return len(cut) > width && len(cells) >= width && slices.Equal(cut[:width], cells[:width])
}

// namesake reports whether a record has the first cell of the cut one, in a table where no two rows have the same.
func (r *rowSeam) namesake(cells []cell) bool {
	cut := r.table.cells(r.fragment[:min(len(r.fragment), maxSampled)])
	return len(cut) > 1 && len(cells) > 0 && cut[0] == cells[0] && r.samples().keyed()
}

// squeeze drops the padding, quotes and emphasis by which two spellings of one record differ.
func squeeze(text []byte) []byte {
	return slices.DeleteFunc(slices.Clone(text), func(c byte) bool { return scan.IsSpace(c) || c == '"' || c == '*' })
}
