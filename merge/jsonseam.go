package merge

import (
	"bytes"

	"github.com/unabridged-go/unabridged/internal/fence"
	"github.com/unabridged-go/unabridged/internal/scan"
)

func (j *jsonDoc) judge(s *seam) reading {
	switch held, line := s.buf[s.done:], lastLine(s.buf); {
	case j.fault == 0 && indentedCloser(line) && bytes.HasPrefix(s.head, line):
		return s.overlapping(len(line), restarts, "writes the cut line again")
	case j.repeatsHeld(s, held):
		return s.overlapping(len(held), restarts, "goes back to the last whole value")
	case j.fault > 0 && !j.paused(s.merger):
		return s.inTrailer()
	case j.fault > 0 && scan.Blank(s.head) && s.final:
		return s.inTrailer()
	case j.fault > 0:
		return j.reopen(s)
	case j.end == 0:
		return j.judgeRows(s, &j.live, j.lines)
	}
	after := s.buf[j.end:min(len(s.buf), j.end+maxSignOff)]
	trailer := !scan.Blank(after)
	// One line with a line end may be the first of JSON Lines, unless more is known to be due or it lists objects.
	due := s.last.stopped || s.wanting(s.records.count) || len(after) == 0 && s.buf[j.root] == '[' || s.buf[j.root] == '[' && s.buf[j.base.Pos-min(j.base.Pos, 1)] == '}'
	if !j.lines && j.base.List > 0 && (!j.mayBeLines(s.merger) && (due || !trailer) || due && (s.buf[j.root] == '[' || j.count > 0 && j.base.List > 1)) {
		if r := j.reopen(s); r.rank > unfit {
			return r
		}
	}
	if s.before = s.buf; trailer {
		s.before = s.buf[:j.end]
	}
	if r := j.judgeRows(s, &j.live, true); r.rank == proven || r.rank > odd && j.mayBeLines(s.merger) || r.rank == doubted && j.lines {
		return r
	}
	return s.inTrailer()
}

// indentedCloser reports whether a line is one closing bracket after indentation, which no line has twice.
func indentedCloser(line []byte) bool {
	n := indentation(line)
	return n > 0 && n == len(line)-1 && (line[n] == '}' || line[n] == ']') && (n > 1 || line[0] == '\t')
}

// repeatsHeld reports whether the part begins with the closing brackets that are held, and what follows them,
// where they cannot stand a second time.
func (j *jsonDoc) repeatsHeld(s *seam, held []byte) bool {
	first := scan.Space(held[:min(len(held), maxQuote)])
	if j.fault > 0 || first == len(held) || held[first] != ']' && held[first] != '}' || !bytes.HasPrefix(s.head, held) {
		return false
	}
	if len(s.head) < len(held)+firstWindow/2 {
		s.more()
	}
	faults := func(text []byte) bool {
		scanner := j.live.Clone()
		n, event := scanner.Skim(text)
		if scanner.Finished() {
			return holdsJSON(text[n:]) && !j.lines
		}
		return event == scan.Invalid
	}
	return faults(s.head) && !faults(s.head[len(held):])
}

// reopen reads a part as going on from the last committed value, in the place of a placeholder or closing brackets.
func (j *jsonDoc) reopen(s *seam) reading {
	s.before = s.buf[:max(j.base.Pos, s.done)]
	if scan.Blank(s.head) {
		s.more()
	}
	if j.base.Pos < s.done || j.base.Pos == s.origin || scan.Blank(s.head) {
		return reading{}
	}
	return j.judgeRows(s, &j.base, j.lines)
}

func (j *jsonDoc) judgeRows(s *seam, at *scan.JSON, lines bool) reading {
	t := newJSONRows(s, j, at, lines)
	r := newRowSeam(s, t, t.start)
	r.unique = t.members && len(j.base.Stack) == t.depth && j.base.List == 0 && (t.depth == 0 || j.base.Stack[t.depth-1].Count == at.Stack[t.depth-1].Count && j.base.Stack[t.depth-1].Count > 0)
	if t.members && !r.unique || lines != j.lines || !lines && at.List > 0 && j.base.List == 0 {
		r.sample = &sample{} // the records so far are not of this container
	}
	read := func(text []byte) reading {
		found := r.read(text)
		if t.reopened && len(r.fragment) > 0 && found.rank <= fits && found.rank > doubted && found.insert == "" {
			return reading{} // a fresh array begins with a whole record
		}
		if found.rank > doubted && found.skip == 0 && found.insert == "" && !t.at.InString() {
			found.skip = t.repeatedSpace(text)
		}
		if found.rank == fits && found.insert == "" && t.at.InNumber() && len(text) < len(t.head) && scan.IsSpace(t.head[0]) {
			return reading{} // white space ended the number
		}
		if found.rank <= doubted {
			if mended := t.comma(r, text); mended.rank > found.rank {
				return mended
			}
		}
		return found
	}
	return s.choose(read, func(at int) layer { return t.peel(r, j, s.head[at:]) })
}

// repeatedSpace returns the length of the line end or indentation that stands on both sides of the seam.
func (t *jsonRows) repeatedSpace(text []byte) int {
	space := t.before[len(trimEnd(t.before)):]
	lines, own := blankLines(space), indentation(text)
	switch {
	case lines == 0 || scan.Blank(text) || t.lines && hasBlankLine(t.lookBack()):
	case bytes.HasPrefix(text, space):
		return len(space)
	case own >= len(space)-lines && own > 0:
		head := t.before[t.origin:min(len(t.before), t.origin+maxQuote)]
		step, depth := indentation(head[len(firstLine(head)):]), len(t.at.Stack)
		if text[own] == ']' || text[own] == '}' {
			depth--
		}
		if len(firstLine(head))+step < len(t.before)-t.origin && own == step*depth {
			return len(space) - lines // its own indentation is all that this depth takes
		}
	}
	return 0
}

// comma mends a comma that is missing inside a record, or left over before a closing bracket.
func (t *jsonRows) comma(r *rowSeam, text []byte) reading {
	found := t.exact()
	first := text[scan.Space(text):]
	if len(first) == 0 {
		return reading{}
	}
	if t.at.AfterValue() && len(t.at.Stack) > t.depth {
		joined := append([]byte(","), text[:min(len(text), maxWindow)]...)
		if p := r.rest(joined); p.state == whole || p.state == open && !p.unsound && r.next(text).state != whole {
			found.insert, found.reason = ",", "a comma was missing"
			return found
		}
	}
	kept := trimEnd(t.before)
	if top := len(t.at.Stack) - 1; top >= 0 && t.at.Between() && bytes.HasSuffix(kept, []byte(",")) && first[0] == t.at.Closers()[0] && top < t.depth {
		found.keep, found.reason = len(kept)-1, "a comma stood before the closing bracket"
		return found
	}
	return reading{}
}

// peel finds what may stand before the records of a part.
func (t *jsonRows) peel(r *rowSeam, j *jsonDoc, text []byte) layer {
	if t.at.InString() && len(text) == len(t.head) && (text[0] == ' ' || text[0] == ',') && r.rest(text).state != broken {
		return layer{}
	}
	if n := scan.Space(text); n > 0 {
		if lines := blankLines(text); lines > 0 {
			n = lines
		}
		return layer{size: n, needs: never}
	}
	if len(text) == 0 {
		return layer{}
	}
	if text[0] == ',' && !t.at.AfterValue() {
		return layer{size: 1, needs: never}
	}
	if text[0] == '`' || text[0] == '~' {
		line := t.line(text)
		if f, ok := fence.Parse(line); ok && bytes.HasSuffix(line, []byte("\n")) && bytes.IndexByte(line, '"') < 0 {
			return layer{size: len(line), needs: never, wrapper: f}
		}
	}
	if l := t.opener(r, j, text); l.size > 0 {
		t.reopened = true
		return l
	}
	if l := t.ellipsis(text, false); l.size > 0 {
		return l
	}
	if end := bytes.Index(text[:min(len(text), needleSize)], []byte("*/")); end > 0 && bytes.HasPrefix(text, []byte("/*")) {
		return layer{size: end + 2, needs: never}
	}
	// A string cannot hold a line end, so a remark is never mistaken for data that fits.
	line := t.line(text)
	if len(line) <= scan.MaxChatter && bytes.HasSuffix(line, []byte("\n")) && (scan.Chatter(line) || !bytes.ContainsAny(line, `"{}[]`) && bytes.ContainsFunc(line, inWord)) &&
		!scalarLine(line) {
		return layer{size: len(line), needs: never, remark: string(bytes.TrimSpace(line))}
	}
	if at := bytes.IndexAny(line, "{["); at > 0 && scan.Introduces(line[:at]) {
		return layer{size: at, needs: never}
	}
	return layer{}
}

// scalarLine reports whether a line could be the end of a value, so that removing it might remove data.
func scalarLine(line []byte) bool {
	line = bytes.TrimSpace(line)
	return bytes.HasSuffix(line, []byte(",")) || bytes.HasSuffix(line, []byte(`"`))
}

// listKey returns the key of the open array, with its quotes.
func (t *jsonRows) listKey() []byte {
	if t.members || t.depth < 2 {
		return nil
	}
	holder := t.at.Stack[t.depth-2]
	return t.before[holder.Start:holder.KeyEnd]
}

// opener returns the layer of a fresh array or wrapper object, up to where its records begin.
func (t *jsonRows) opener(r *rowSeam, j *jsonDoc, text []byte) layer {
	if key := t.listKey(); len(key) > 0 && bytes.HasPrefix(text, key) && r.rest(text).state == broken {
		n := len(key) + len(text[len(key):]) - len(bytes.TrimLeft(text[len(key):], ": \t\r\n"))
		if n < len(text) && text[n] == '[' {
			return layer{size: n + 1, needs: never}
		}
	}
	if text[0] != '[' && text[0] != '{' || t.lines || t.depth == 0 {
		return layer{}
	}
	if exact := r.rest(text); exact.state == whole && !exact.unsound && !t.cut {
		return layer{} // it is a value of the document
	}
	if p := r.next(text); p.state == whole && len(r.samples().rows) > 0 && !r.samples().foreign(t.cells(text[:p.size])) {
		return layer{} // it is a record like the others
	}
	if t.cut && t.depth == 1 && len(r.samples().rows) < 3 && r.rest(text).state != broken {
		return layer{}
	}
	want := t.at.Pointer(t.before, t.depth-1)
	if t.members && t.depth == 1 && text[0] == '{' {
		return layer{size: 1, needs: never}
	}
	var s scan.JSON
	for limit := min(len(text), maxWindow); s.Pos < limit && !t.members; {
		_, event := s.Scan(text[s.Pos:limit])
		switch {
		case event > scan.Value, s.Finished():
			return layer{}
		case event != scan.Opened, s.List == 1 && scan.Placeholder(t.line(text)) && r.next(text).state == broken:
		case s.List == t.depth && s.Pointer(text, s.List-1) == want, s.List == 1:
			return layer{size: s.Pos, needs: restarts}
		case t.depth == 1 && s.List == 2 && s.Stack[0].Count == 0 && r.samples().foreign(t.cells(text[:limit])):
			return layer{size: s.Pos, needs: never, then: func() { j.surplus = 1 }}
		}
	}
	if !t.members {
		t.more()
	}
	return layer{}
}
