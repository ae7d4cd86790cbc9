package merge

import (
	"bytes"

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
	due := s.last.stopped || s.wanting(s.records.count) || len(after) == 0 && s.buf[j.root] == '[' ||
		s.buf[j.root] == '[' && s.buf[j.base.Pos-min(j.base.Pos, 1)] == '}'
	if !j.lines && j.base.List > 0 && (!j.mayBeLines(s.merger) && (due || !trailer) ||
		due && (s.buf[j.root] == '[' || j.count > 0 && j.base.List > 1)) {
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
	r.unique = t.members && len(j.base.Stack) == t.depth && j.base.List == 0 &&
		(t.depth == 0 || j.base.Stack[t.depth-1].Count == at.Stack[t.depth-1].Count && j.base.Stack[t.depth-1].Count > 0)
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
	if top := len(t.at.Stack) - 1; top >= 0 && t.at.Between() && bytes.HasSuffix(kept, []byte(",")) && first[0] == t.at.Closers()[0] &&
		top < t.depth {
		found.keep, found.reason = len(kept)-1, "a comma stood before the closing bracket"
		return found
	}
	return reading{}
}
