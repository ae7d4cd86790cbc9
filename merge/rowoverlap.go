package merge

import (
	"bytes"
	"slices"
	"unicode"

	"github.com/unabridged-go/unabridged/internal/scan"
)

// byOverlap weighs each overlap against going on from the cut. Unsure says that one was left in, as likely data.
func (r *rowSeam) byOverlap(text []byte, lengths []int, exact piece) (_ reading, unsure bool) {
	for _, k := range lengths {
		over := r.rest(text[k:])
		if over.state == broken && (exact.state != broken || k < chanceSize) || over.unsound && exact.state != broken && !exact.unsound {
			continue
		}
		at := len(r.before) - k
		switch {
		case at < r.start && !r.spansRecords(text, k, exact):
		case at < r.start && exact.state == broken && k < chanceSize && r.records.spanned(len(r.before), k) == 0:
			return r.overlapping(k, recalls, "repeats the end of the last record"), false
		case at < r.start && (unsure || r.habitual(text, k) || r.slight(k)):
			unsure = unsure || r.boundary(at) || exact.state == broken
		case at < r.start:
			return r.overlapping(k, proven, "repeats the last records"), false
		case at == r.start:
			if found, ok := r.restart(text, over, exact); ok {
				return found, unsure
			}
		case r.repeatsWords(text, k) && (r.boundary(at) || r.next(text).state != whole):
			return r.overlapping(k, wordRank(k), "repeats the last words"), unsure
		case exact.state == broken && (r.boundary(at) || r.next(text).state != whole), exact.unsound && !over.unsound,
			k >= 3 && r.boundary(at) && bytes.IndexByte(text[:k], ' ') < 0 && period(text[:k]) == 0 && r.oddness(text[k:], over) == 0 &&
				r.oddness(text, exact) > 0:
			return r.overlapping(k, fits, "repeats the last characters"), unsure
		}
	}
	return reading{}, unsure
}

// spansRecords reports whether an overlap that reaches back into whole records is more than chance.
func (r *rowSeam) spansRecords(text []byte, k int, exact piece) bool {
	at := len(r.before) - k
	if at <= r.origin || slices.ContainsFunc(r.records.recent(), func(s span) bool { return s.start == at }) {
		return true
	}
	if r.table.gap(text) >= k {
		return false
	}
	return k >= chanceSize || at == r.done && exact.state == broken ||
		r.boundary(at) && (k >= phraseSize || exact.state == broken && r.next(text).state < open)
}

// slight reports whether an overlap is so short, and so little is known of the records, that it may be chance.
func (r *rowSeam) slight(k int) bool {
	return k < 8 && len(r.fragment) == 0 && r.records.noted < 8 && len(r.before)-k > r.origin && (k < 4 || !r.samples().serial())
}

// restart decides whether text, which begins with the cut record, writes it again or happens to go on alike.
func (r *rowSeam) restart(text []byte, over, exact piece) (reading, bool) {
	k := len(r.fragment)
	again := r.restarting(text, k)
	if again.rank < proven && len(text) < len(r.head) && k <= maxSampled && len(r.table.cells(r.fragment)) > 1 && r.samples().serial() &&
		len(r.samples().rows) > 1 {
		again.rank = proven // no other record has its number
	}
	if exact.state == broken {
		// A record that lacks only its line end may have a twin, which a restart looks just like.
		again.unsure = r.table.rest(nil).state == full && scan.Blank(text[k:k+over.size]) && r.records.twinRate(r.before) > 0
		return again, true
	}
	if k >= 4 && !over.unsound && period(r.fragment) == 0 && over.state == whole && !r.habitual(text, k) {
		return again, true
	}
	if over.state == whole && !over.unsound && unicode.IsDigit(firstRune(text)) && r.countsOn(text[:k+over.size]) {
		return again, true
	}
	gain := r.oddness(text, exact) - r.oddness(text[k:], over)
	letters := bytes.ContainsFunc(r.fragment, unicode.IsLetter)
	switch {
	case gain >= 2, gain >= 0 && period(r.fragment) == 0 && (k >= 4 || k == 3 && letters):
		return again, true
	case gain <= -2, gain <= 0 && r.last.habit == resuming:
		return reading{}, false
	case gain >= 0 && (r.last.habit == repeating || letters && r.opts.Guided), gain > 0 && (k >= 2 || r.opts.Guided):
		return again, true
	case gain < 0:
		return reading{}, false
	}
	return r.exact().doubt("the part may go on from the cut or write the cut record again"), true
}

// byCells finds whole records that are repeated with other padding or quotes, or ahead of a reworded one.
func (r *rowSeam) byCells(text []byte) reading {
	p := r.next(text)
	if p.state != whole || r.samples().repeats || r.slight(p.size) {
		return reading{}
	}
	rows := r.samples().rows
	from := r.samples().index(r.table.cells(text[:p.size]))
	at := 0
	for i := from; i >= 0 && i < len(rows); i++ {
		if p = r.next(text[at:]); p.state != whole || !slices.Equal(rows[i], r.table.cells(text[at:at+p.size])) {
			if i-from < 2 || r.lenient() {
				return reading{}
			}
			return r.replacing().doubt("the part goes back to earlier records and then differs from them")
		}
		at += p.size
		at += r.table.gap(text[at:])
	}
	if from < 0 {
		return reading{}
	}
	if at == len(text) {
		r.more()
		return r.overlapping(at, proven, "only repeats earlier records")
	}
	exact := r.rest(text[at:])
	found, _ := r.byOverlap(text[at:], r.match(text[at:], r.start).lengths, exact)
	if found.rank == unfit {
		found = r.byStructure(text[at:], exact)
	}
	if found.keep == len(r.before) && found.skip == 0 && found.insert != "" && !scan.Blank(r.fragment) {
		found = r.replacing().doubt("the part goes back before the cut record, and leaves it out")
	}
	if found.skip += at; found.rank > doubted {
		found.rank, found.reason, found.habit = proven, "repeats the last records", repeating
	}
	return found
}
