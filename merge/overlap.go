package merge

import (
	"bytes"
	"math"
	"slices"

	"github.com/unabridged-go/unabridged/internal/scan"
)

const (
	needleSize = 128 // overlaps up to this long are tried one by one, longer ones searched for
	phraseSize = 12  // the least overlap that counts if it begins a word
	chanceSize = 20  // the least that counts wherever it begins
	loopSize   = 1024
)

// A match is how the start of a text repeats the text before the seam.
type match struct {
	lengths  []int // of the overlaps that reach the cut, longest first
	echo     int   // where the repeat ends, if the text is nothing else
	anchored int   // the length of a repeat that covers the committed text and then differs
	strays   bool  // a long repeat differs inside the committed text
}

// match compares text with the end of the document, with its latest records and with its start.
// The record under way begins at start.
func (s *seam) match(text []byte, start int) match {
	var m match
	if len(text) < needleSize {
		s.more()
	}
	longest := 0
	try := func(at int, boundary bool) {
		if at >= len(s.before) || len(text) == 0 || s.before[at] != text[0] {
			return
		}
		switch n := commonPrefix(s.before[at:], text); {
		case at+n == len(s.before):
			longest = max(longest, n)
		case n == len(text) && !s.final:
			s.short = true
		case n == len(text) && at == start && s.cut &&
			(n < len(s.head) && !scan.Blank(s.head[:len(s.head)-n]) || n >= 6 && s.opts.Guided && s.last.habit == repeating):
			m.echo = max(m.echo, at+n) // it was cut again, before it got as far as the part before
		case boundary && n < len(text) && at+n >= s.done && s.done-at >= 6 && bytes.ContainsFunc(text[:s.done-at], inWord) &&
			!s.followedBefore(at, start):
			m.anchored = max(m.anchored, s.done-at)
		case !boundary || n < phraseSize || s.followedBefore(at, start):
		case n == len(text):
			if start < len(s.before) || n >= needleSize ||
				s.records.covers(span{at, at + n}) && (!s.records.loose || n >= 4*phraseSize || at <= s.origin) || at+n >= s.done {
				m.echo = max(m.echo, at+n)
			}
		case at < s.done:
			m.strays = m.strays || n >= needleSize || at <= s.origin && bytes.IndexByte(text[:n], '\n') >= 0
		}
	}
	for _, at := range [...]int{0, scan.SkipBOM(s.before), s.origin, start} {
		try(at, true)
	}
	if s.last.echo > 0 {
		try(s.last.echo, true)
	}
	for _, record := range s.records.recent() {
		try(record.start, true)
	}
	for _, at := range s.occurrences(text) {
		try(at, at == 0 || s.before[at-1] == '\n')
	}
	if longest > needleSize {
		m.lengths = append(m.lengths, longest)
		if k := len(s.before) - start; k > needleSize && k < longest && bytes.HasPrefix(text, s.before[start:]) {
			m.lengths = append(m.lengths, k)
		}
	}
	for k := min(needleSize, len(text), len(s.before)); k > 0; k-- {
		// Only a periodic text overlaps in many ways, and of those the longest and the restart are enough.
		if text[k-1] == s.before[len(s.before)-1] && (len(m.lengths) < 6 || k == len(s.before)-start) && bytes.HasSuffix(s.before, text[:k]) {
			m.lengths = append(m.lengths, k)
		}
	}
	if m.echo > 0 && (longest == len(text) || period(text) > 0 || s.records.twinRate(s.before) > 0 && len(text) < needleSize) {
		m.echo = 0
	}
	return m
}

// lookBack is the text that is searched for repeats. Its size follows that of the parts, which keeps merging linear.
func (s *seam) lookBack() []byte {
	size := max(8<<10, s.last.size+firstWindow)
	if len(s.before) <= maxWindow {
		size = maxWindow
	}
	return s.before[max(len(s.before)-size, 0):]
}

// nearby is the end of the text before the seam, for checks too slow to run on the whole look-back.
func (s *seam) nearby() []byte { return s.before[max(len(s.before)-4*maxQuote, 0):] }

// occurrences returns where the start of text has been seen, unless that is so often that it shows nothing.
func (s *seam) occurrences(text []byte) []int {
	if len(text) < needleSize {
		return nil
	}
	var found []int
	for rest := s.lookBack(); len(found) < 3; {
		i := index(rest, text[:needleSize])
		if i < 0 {
			return found
		}
		found, rest = append(found, len(s.before)-len(rest)+i), rest[i+1:]
	}
	return nil
}

// followedBefore reports whether the text at an offset came after the very words that the cut ends in,
// in which case seeing it again is no sign of a repeat.
func (s *seam) followedBefore(at, start int) bool {
	context := s.before[max(min(start, len(s.before)-48), len(s.before)-needleSize, 0):]
	return bytes.HasSuffix(s.before[:at], context)
}

// habitual reports whether the document might well hold its last k bytes twice in a row.
func (s *seam) habitual(text []byte, k int) bool {
	overlap, earlier, later := text[:k], s.before[:len(s.before)-k], text[k:]
	if k < maxWindow && len(later) < min(k, needleSize) {
		s.more()
	}
	switch {
	case len(earlier) <= s.origin && k >= chanceSize && period(overlap) == 0 && s.records.count > 1:
		return false // the whole document again
	case period(overlap) > 0 && (len(earlier) > s.origin || period(overlap[:min(k, loopSize)]) > 0), bytes.HasSuffix(earlier, overlap):
		return true
	case bytes.HasPrefix(later, overlap[:min(k, needleSize)]):
		return !s.asked(k) || s.last.habit == unknownHabit
	case k <= needleSize && index(s.lookBack(), slices.Concat(overlap, overlap)) >= 0:
		return true
	}
	spanned := s.records.spanned(len(s.before), k)
	return spanned > 0 && (math.Pow(s.records.twinRate(s.before), float64(spanned)) > 1e-4 || s.records.recurring(s.before)) && !s.asked(k)
}

// boilerplate reports whether an overlap of several lines, at an offset of the head, begins with a line that
// the document has elsewhere too. It then says nothing about the line above it.
func (s *seam) boilerplate(at, k int) bool {
	line, whole := scan.Line(s.head[at : at+k])
	if !whole || len(line) > needleSize {
		return false
	}
	later := s.head[at+k : min(len(s.head), at+k+4*maxQuote)]
	earlier := s.lookBack()
	return bytes.Contains(later, line) || bytes.Contains(earlier[:max(len(earlier)-k, 0)], line)
}

// asked reports whether an overlap is the very echo that the writer was asked for, and is known to give.
func (s *seam) asked(k int) bool {
	at := len(s.before) - k
	return s.mayObey() && at < s.done && at == s.anchor()
}

// echoesAnchor reports whether the part begins with the echo that was asked for.
func (s *seam) echoesAnchor() bool {
	anchor := s.anchor()
	return anchor < s.done && bytes.HasPrefix(s.head, s.buf[anchor:])
}

// overlapping is the reading that leaves out the first k bytes.
func (s *seam) overlapping(k int, r rank, reason string) reading {
	return reading{keep: len(s.before), skip: k, rank: r, reason: reason, habit: repeating}
}

// echoing is the reading of a text that holds nothing new.
func (s *seam) echoing(text []byte, end int) reading {
	r := s.overlapping(len(text), proven, "only repeats earlier text")
	r.echo = end
	return r
}

// restarting is the reading of a text that begins with the k bytes of the cut record.
// That proves the place only if other records do not begin so.
func (s *seam) restarting(text []byte, k int) reading {
	r := s.overlapping(k, restarts, "writes the cut record again")
	alike := func(record span) bool { return bytes.HasPrefix(s.before[record.start:record.end], text[:k]) }
	if len(bytes.TrimSpace(text[:k])) >= 8 && !slices.ContainsFunc(s.records.recent(), alike) {
		r.rank = proven
	}
	return r
}
