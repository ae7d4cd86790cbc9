package merge

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/unabridged-go/unabridged/internal/scan"
)

// A cell is a value of a record, with the column or the JSON path that it stands in.
type cell struct{ path, text string }

func columns(values []string) []cell {
	cells := make([]cell, len(values))
	for i, value := range values {
		cells[i] = cell{strconv.Itoa(i), value}
	}
	return cells
}

// A sample is the latest records, against which a new one is judged.
type sample struct {
	rows    [][]cell
	first   []cell // of the whole table
	repeats bool   // two of the rows are equal
	values  map[string][]string
}

func (r *rowSeam) samples() *sample {
	if r.sample != nil {
		return r.sample
	}
	read := func(record span) []cell {
		return r.table.cells(r.before[record.start:min(record.end, record.start+maxSampled)])
	}
	r.sample = &sample{repeats: r.records.twinRate(r.before) > 0}
	for _, record := range r.records.recent() {
		r.sample.rows = append(r.sample.rows, read(record))
	}
	if r.records.noted > 0 {
		r.sample.first = read(r.records.first)
	}
	return r.sample
}

func (s *sample) column(path string) []string {
	if s.values == nil {
		s.values = map[string][]string{}
		for _, row := range s.rows {
			for _, c := range row {
				s.values[c.path] = append(s.values[c.path], c.text)
			}
		}
	}
	return s.values[path]
}

// index returns the latest row that has just these cells, or -1.
func (s *sample) index(cells []cell) int {
	for i, row := range slices.Backward(s.rows) {
		if len(row) > 0 && slices.Equal(row, cells) {
			return i
		}
	}
	return -1
}

func leadingNumber(cells []cell) (int, bool) {
	if len(cells) == 0 {
		return 0, false
	}
	n, err := strconv.Atoi(cells[0].text)
	return n, err == nil
}

// serial reports whether the leading cells count up by one.
func (s *sample) serial() bool {
	previous := 0
	for i, row := range s.rows {
		n, ok := leadingNumber(row)
		if !ok || i > 0 && n != previous+1 {
			return false
		}
		previous = n
	}
	return len(s.rows) > 0
}

// keyWidth returns how many leading cells it takes to tell a row from the next.
func (s *sample) keyWidth() int {
	width := 1
	for i := 1; i < len(s.rows); i++ {
		a, b, same := s.rows[i-1], s.rows[i], 0
		for same < min(len(a), len(b)) && a[same] == b[same] {
			same++
		}
		width = max(width, same+1)
	}
	return width
}

// keyed reports whether no two rows have the same first cell.
func (s *sample) keyed() bool {
	keys := map[cell]bool{}
	for _, row := range s.rows {
		if len(row) > 0 {
			keys[row[0]] = true
		}
	}
	return len(keys) == len(s.rows)
}

// hasSentences reports whether any row is just several words or, with last, ends in a cell that is.
func (s *sample) hasSentences(last bool) bool {
	return slices.ContainsFunc(s.rows, func(row []cell) bool {
		if len(row) == 0 || len(row) > 1 && !last {
			return false
		}
		text := row[len(row)-1].text
		return strings.Count(text, " ") >= 2 || scan.Sentence([]byte(text))
	})
}

// foreign reports whether a record has another structure than the rows: mostly unknown paths, or lines where they have none.
func (s *sample) foreign(cells []cell) bool {
	unknown := 0
	for _, c := range cells {
		values := s.column(c.path)
		if len(values) == 0 {
			unknown++
		} else if lines := strings.Count(c.text, "\n"); lines > 1 &&
			!slices.ContainsFunc(values, func(v string) bool { return 2*strings.Count(v, "\n") >= lines }) {
			return true
		}
	}
	return len(s.rows) > 0 && 2*unknown > len(cells)
}

// oddness scores how unlike the rows a record is. One that has the next number is not odd at all.
func (s *sample) oddness(cells []cell, whole bool) int {
	score := s.strangeness(cells, whole)
	if n, ok := leadingNumber(cells); ok && (whole || len(cells) > 1) && s.serial() && !s.foreign(cells) {
		if last, _ := leadingNumber(s.rows[len(s.rows)-1]); n == last+1 {
			return 0
		}
		score += min(1+len(s.rows), 3)
	}
	return score
}

// strangeness scores each cell by whether its column has had that value, that shape and that length.
func (s *sample) strangeness(cells []cell, whole bool) int {
	if !whole && len(cells) > 0 {
		cells = cells[:len(cells)-1]
	}
	score := 0
	for _, c := range cells {
		values := s.column(c.path)
		if len(s.rows) == 0 || slices.Contains(values, c.text) {
			continue
		}
		if want := shape(c.text); !slices.ContainsFunc(values, func(v string) bool { return shape(v) == want }) {
			score += 2
		}
		if shortest, longest := lengths(values); len(c.text) < shortest || len(c.text) > longest {
			score += min(max(shortest-len(c.text), len(c.text)-longest), 2)
		}
		if len(values) >= serialRecords && 3*len(slices.Compact(slices.Sorted(slices.Values(values)))) <= len(values) {
			score++ // the column has few values, and this is none of them
		}
	}
	return score
}

// clipped reports whether the last cell of a record looks like the start of a value, and not like a whole one.
func (s *sample) clipped(cells []cell) bool {
	if len(cells) == 0 {
		return false
	}
	last := cells[len(cells)-1]
	values := s.column(last.path)
	if len(values) == 0 || slices.Contains(values, last.text) {
		return len(values) == 0 && last.text == ""
	}
	shortest, longest := lengths(values)
	begins := func(v string) bool { return strings.HasPrefix(v, last.text) }
	alike := func(v string) bool { return shape(v) == shape(last.text) }
	word := strings.ContainsFunc(last.text, unicode.IsLetter)
	return last.text == "" || !word && strings.ContainsAny(last.text[len(last.text)-1:], ".,-:/") && !slices.ContainsFunc(values, alike) ||
		len(last.text) < shortest && len(values) >= 4 &&
			(shortest == longest && len(values) >= serialRecords || 2*len(last.text) < shortest || word && slices.ContainsFunc(values, begins))
}

func lengths(values []string) (shortest, longest int) {
	for i, v := range values {
		if i == 0 || len(v) < shortest {
			shortest = len(v)
		}
		longest = max(longest, len(v))
	}
	return shortest, longest
}

// shape names the first three runs of like characters in a value. Two capitals, or a zero
// before a digit, count as a run of their own, since a doubled first character makes those.
func shape(value string) (runs [3]rune) {
	n := 0
	for i, c := range value {
		switch {
		case unicode.IsUpper(c) && n == 1 && runs[0] == 'A' && i == 1:
			c = 'B'
		case unicode.IsUpper(c) && n > 0 && runs[n-1] == 'B':
			continue
		case unicode.IsUpper(c):
			c = 'A'
		case unicode.IsLetter(c):
			c = 'a'
		case c == '0' && i == 0 && len(value) > 1 && unicode.IsDigit(rune(value[1])):
		case unicode.IsDigit(c):
			c = '9'
		}
		if n > 0 && runs[n-1] == c && (c == 'A' || c == 'a' || c == '9') {
			continue
		}
		if n == len(runs) {
			break
		}
		runs[n] = c
		n++
	}
	return runs
}
