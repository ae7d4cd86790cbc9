package stitch

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/unabridged-go/unabridged/internal/wire"
)

// annotations returns those of the open part that the reader lacks, with their offsets moved to its text.
// One on text that a seam removed is clipped or dropped.
func (s *Stitcher) annotations(o Outcome) (moved []string) {
	m := s.message
	known := map[string]bool{}
	for _, annotation := range m.annotations {
		known[identity(annotation)] = true
	}
	open := ruler{text: o.Text[m.start:]}
	for _, p := range s.passages(o) {
		own := ruler{text: p.Text}
		for _, a := range p.Annotations {
			start, end := own.toBytes(a.Start), own.toBytes(a.End)
			from, to := max(start, p.from, m.start-p.shift), min(end, p.to)
			if from > to || from == to && (start < end || m.start > 0 && to+p.shift == m.start) {
				continue
			}
			annotation := move(a, open.toRunes(from+p.shift-m.start), open.toRunes(to+p.shift-m.start))
			if id := identity(annotation); !known[id] { // a repeated record may bring its citation again
				known[id], moved = true, append(moved, annotation)
			}
		}
	}
	return moved
}

func move(a wire.Annotation, start, end int) string {
	raw := string(a.Raw)
	for key, offset := range map[string]int{"start_index": start, "index": start, "end_index": end} {
		if gjson.Get(raw, key).Type == gjson.Number {
			raw = set(raw, key, strconv.Itoa(offset))
		}
	}
	return raw
}

// identity is the same for annotations that differ only in spacing and the order of their members.
func identity(annotation string) string {
	return gjson.Get(annotation, `@pretty:{"sortKeys":true}|@ugly`).Raw
}

// A passage says where a reply's text went: Text[from:to] stands in the document, shift bytes further on.
type passage struct {
	*turn
	from, to, shift int
}

// passages places the kept replies. The seams say where each should be, and the bytes must agree.
func (s *Stitcher) passages(o Outcome) (all []passage) {
	var numbers []int
	for i, t := range s.turns {
		if t.Kept && t.Text != "" {
			numbers = append(numbers, i+1)
		}
	}
	end := 0 // of the reply before, had all of it stayed
	for i, number := range numbers {
		t, seam := s.turns[number-1], o.Seams[number]
		// What was committed during this reply ends in its text.
		committed := len(o.Text)
		if i+1 < len(numbers) {
			committed = min(o.Seams[numbers[i+1]].Offset, committed)
		}
		begin := end - len(seam.Replaced) + len(seam.Inserted)
		p := t.around(o.Text, len(seam.Removed), begin-len(seam.Removed))
		if p.to+p.shift < committed || p.from >= p.to {
			const enough = 256
			probe := o.Text[min(max(seam.Offset, committed-enough), committed):committed]
			if at := strings.LastIndex(t.Text, probe); at >= 0 && probe != "" {
				p = t.around(o.Text, at, committed-len(probe)-at)
			}
		}
		all, end = append(all, p), len(t.Text)+p.shift
	}
	return all
}

// around returns the longest passage through the offset at on which the reply and the document agree.
func (t *turn) around(document string, at, shift int) passage {
	agree := func(i int) bool {
		return i >= 0 && i < len(t.Text) && i+shift >= 0 && i+shift < len(document) && t.Text[i] == document[i+shift]
	}
	p := passage{t, at, at, shift}
	for agree(p.from - 1) {
		p.from--
	}
	for agree(p.to) {
		p.to++
	}
	if p.from == p.to {
		return passage{t, 1, 0, shift} // not even a position is in it
	}
	for p.from < p.to && !utf8.RuneStart(t.Text[p.from]) {
		p.from++
	}
	for p.to > p.from && p.to < len(t.Text) && !utf8.RuneStart(t.Text[p.to]) {
		p.to--
	}
	return p
}

// A ruler converts between offsets in bytes and in code points, in time that grows with the distance from the last.
type ruler struct {
	text         string
	bytes, runes int
}

func (r *ruler) toBytes(runes int) int {
	r.seek(func() int { return runes - r.runes })
	return r.bytes
}

func (r *ruler) toRunes(bytes int) int {
	r.seek(func() int { return bytes - r.bytes })
	return r.runes
}

func (r *ruler) seek(distance func() int) {
	for distance() < 0 && r.bytes > 0 {
		_, size := utf8.DecodeLastRuneInString(r.text[:r.bytes])
		r.bytes, r.runes = r.bytes-size, r.runes-1
	}
	for distance() > 0 && r.bytes < len(r.text) {
		_, size := utf8.DecodeRuneInString(r.text[r.bytes:])
		r.bytes, r.runes = r.bytes+size, r.runes+1
	}
}
