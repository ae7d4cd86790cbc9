package wire

import "strconv"

// sequence checks a stream's sequence numbers. Servers send none, the same one throughout, or one for only some
// events, so the numbers are believed only while the events before had consecutive ones.
type sequence struct {
	last     int64
	numbered bool // the last event had a number
	believed bool
	spare    int64 // heartbeats and errors since then, each of which may have used up a number
}

// next takes an event of the response, and reports whether it is in its place.
func (q *sequence) next(number []byte, kind string) bool {
	if len(number) == 0 {
		*q = sequence{}
		return true
	}
	n, err := strconv.ParseInt(string(number), 10, 64)
	if err != nil || n < 0 || (n == 0 && !IsHead(kind)) { // a later 0 is a field left at its default
		*q = sequence{}
		return true
	}
	follows := q.numbered && n > q.last && n-q.last <= 1+q.spare
	inPlace := follows || !q.believed
	*q = sequence{last: n, numbered: true, believed: follows}
	return inPlace
}
