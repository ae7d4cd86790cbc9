package merge

import (
	"bytes"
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

// endsIn counts the recent records that end in [from, to).
func (r *records) endsIn(from, to int) int {
	n := 0
	for _, record := range r.recent() {
		if from <= record.end && record.end < to {
			n++
		}
	}
	return n
}

// twinRate estimates how likely a record is to equal the one before it.
func (r *records) twinRate(text []byte) float64 {
	recent := r.recent()
	neighbours, pairs := 0, 0
	for i, a := range recent {
		for j, b := range recent[:i] {
			if a.end-a.start == b.end-b.start && bytes.Equal(text[a.start:a.end], text[b.start:b.end]) {
				if pairs++; j == i-1 {
					neighbours++
				}
			}
		}
	}
	if pairs == 0 {
		return 0
	}
	n := float64(len(recent))
	return max(float64(neighbours)/(n-1), float64(pairs)/(n*(n-1)/2))
}
