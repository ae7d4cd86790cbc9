package merge

import (
	"bytes"
	"slices"
)

// A span is a range of the buffer.
type span struct{ start, end int }

const recentRecords = 32

// records counts the committed records, and remembers where the first and the latest are.
type records struct {
	count      int
	noted      int // since the latest reset
	first      span
	latest     [2 * recentRecords]span
	held       int
	loose      bool // they are lines of prose or code, where short ones and distant ones recur by nature
	seen       map[identity]struct{}
	duplicates int
}

func (r *records) note(record span) {
	if r.noted++; r.noted == 1 {
		r.first = record
	}
	if r.held == len(r.latest) {
		r.held = copy(r.latest[:], r.latest[recentRecords:])
	}
	r.latest[r.held] = record
	r.held++
}

// reset forgets the latest records, when those that follow are of another kind.
func (r *records) reset() { r.noted, r.held = 0, 0 }

// recent returns the latest records, oldest first.
func (r *records) recent() []span { return r.latest[max(r.held-recentRecords, 0):r.held] }

// spanned counts the recent records that the last k bytes before end hold whole, or would if they began with one.
func (r *records) spanned(end, k int) int {
	recent, n := r.recent(), 0
	for _, record := range recent {
		if record.start >= end-k {
			n++
		}
	}
	if last := len(recent) - 1; n == 0 && last >= 0 && recent[last].end > end-k && recent[last].end-recent[last].start <= k {
		return 1
	}
	return n
}

// covers reports whether a recent record lies within a span.
func (r *records) covers(s span) bool {
	return slices.ContainsFunc(r.recent(), func(record span) bool { return s.start <= record.start && record.end <= s.end })
}

// recurring reports whether a quarter of the recent records repeat another, as those of a cycle do.
func (r *records) recurring(text []byte) bool {
	recent, repeats := r.recent(), 0
	for i, a := range recent {
		if slices.ContainsFunc(recent[:i], func(b span) bool { return r.equal(text, a, b) }) {
			repeats++
		}
	}
	return repeats > 1 && 4*repeats >= len(recent) && (!r.loose || 2*repeats >= len(recent))
}

func (r *records) equal(text []byte, a, b span) bool {
	size := a.end - a.start
	return size == b.end-b.start && (size >= 8 || !r.loose) && bytes.Equal(text[a.start:a.end], text[b.start:b.end])
}

// twinRate estimates how likely a record is to equal the one before it.
func (r *records) twinRate(text []byte) float64 {
	recent := r.recent()
	neighbours, pairs := 0, 0
	for i, a := range recent {
		for j, b := range recent[:i] {
			if r.equal(text, a, b) {
				if pairs++; j == i-1 {
					neighbours++
				}
			}
		}
	}
	if pairs == 0 || r.loose && neighbours == 0 && 2*pairs < len(recent) {
		return 0
	}
	n := float64(len(recent))
	return max(float64(neighbours)/(n-1), float64(pairs)/(n*(n-1)/2))
}
