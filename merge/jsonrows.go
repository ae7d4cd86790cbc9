package merge

import (
	"bytes"
	"strings"

	"github.com/unabridged-go/unabridged/internal/scan"
)

// jsonRows is JSON as a table, up to a seam. Its records are the elements of the outermost open array;
// outside any array, the members of the innermost object; in JSON Lines, the root values.
type jsonRows struct {
	*seam
	at      *scan.JSON // at the end of the text before the seam
	from    *scan.JSON // at the start of the record under way
	trial   *scan.JSON
	start   int
	depth   int // of the container that holds the records
	members bool
	lines   bool

	reopened bool // a fresh array or wrapper has been peeled
}

// newJSONRows takes the scanner that has read s.before.
func newJSONRows(s *seam, j *jsonDoc, at *scan.JSON, lines bool) *jsonRows {
	t := &jsonRows{seam: s, at: &j.spare[0], from: &j.spare[1], trial: &j.spare[2], start: len(s.before), depth: at.List, lines: lines}
	at.CopyTo(t.at)
	switch {
	case lines:
		if t.depth = 0; !at.Finished() {
			t.start = j.root
		}
	case at.List == 0:
		t.depth, t.members = len(at.Stack), true
		fallthrough
	default:
		if t.depth > 0 && (len(at.Stack) > t.depth || !at.Between()) {
			t.start = at.Stack[t.depth-1].Start
		} else if t.depth == 0 {
			t.start, t.members = j.root, false
		}
	}
	if at.CopyTo(t.from); t.start < len(s.before) {
		t.from.Unwind(t.depth, t.start)
	}
	if t.at.Finished() {
		t.at.Restart()
		t.from.Restart()
	}
	return t
}

func (t *jsonRows) rest(text []byte) piece {
	s := t.trial
	t.at.CopyTo(s)
	if t.lines && t.start == len(t.before) && !t.onNewLine(text) {
		return piece{}
	}
	if len(text) == 0 && s.InNumber() && len(s.Stack) == t.depth {
		return piece{state: full}
	}
	return t.read(s, text)
}

func (t *jsonRows) onNewLine(text []byte) bool {
	end := len(trimEnd(t.before))
	return scan.Blank(text) || bytes.IndexByte(t.before[end:], '\n') >= 0 || blankLines(text) > 0
}

func (t *jsonRows) next(text []byte) piece {
	s := t.trial
	t.from.CopyTo(s)
	if s.AfterValue() {
		s.Scan([]byte(","))
	}
	if len(text) == 0 || t.gap(text) > 0 || text[0] == ']' || text[0] == '}' {
		return piece{}
	}
	return t.read(s, text)
}

// read scans to the end of a record, which has to be followed by something that may follow one, and then on for faults.
func (t *jsonRows) read(s *scan.JSON, text []byte) piece {
	if first := text[scan.Space(text):]; t.lines && len(s.Stack) == 0 && s.Between() && len(first) > 0 && first[0] != t.before[t.origin] {
		return piece{state: aside}
	}
	p := piece{state: open}
	for p.state == open && p.size < len(text) {
		n, event := s.Scan(text[p.size:])
		switch p.size += n; {
		case event > scan.Value:
			return piece{size: p.size}
		case event == scan.Value && len(s.Stack) <= t.depth, event == scan.Opened && t.members:
			p.state = whole
		}
	}
	rest := text[p.size:]
	if p.state == whole && scan.Blank(rest) {
		t.more()
	}
	n, event := 0, scan.More
	if !s.Finished() {
		n, event = s.Skim(rest)
	}
	switch after := rest[n:]; {
	case event > scan.Value && n <= t.gap(rest) && !endsData(after):
		p.state = broken
	case event > scan.Value:
		p.unsound = true
	case s.Finished():
		after = after[scan.Space(after):]
		p.unsound = len(after) > 0 && bytes.IndexByte([]byte(",]}"), after[0]) >= 0
	default:
		p.unsound = t.stops() && len(text) < maxWindow
	}
	return p
}

// endsData reports whether text begins with a fence, a comment or an ellipsis.
func endsData(text []byte) bool {
	return len(text) > 0 && (text[0] == '`' || text[0] == '/' || text[0] == '(') || scan.Ellipsis(text) > 0
}

func (t *jsonRows) gap(text []byte) int {
	n := scan.Space(text)
	if n < len(text) && text[n] == ',' && !t.lines {
		n++
		n += scan.Space(text[n:])
	}
	return n
}

func (t *jsonRows) separator(ended bool) string {
	switch {
	case t.lines && !ended && t.start == len(t.before) && !t.onNewLine([]byte("{")):
		return lineEnd(t.before)
	case t.lines, !ended && !t.from.AfterValue():
		return ""
	}
	// The document's own spacing, if the cut fell right after a record.
	if recent := t.records.recent(); len(recent) > 1 && (ended || recent[len(recent)-1].end == len(t.before)) {
		if between := t.before[recent[len(recent)-2].end:recent[len(recent)-1].start]; string(bytes.TrimSpace(between)) == "," {
			return string(between)
		}
	}
	return ","
}

const maxCells = 256

// cells flattens a record, which may be unfinished, to its scalars. A member's key is its first cell.
func (t *jsonRows) cells(record []byte) []cell {
	var cells []cell
	s := scan.JSON{Every: true}
	skip := 0
	if t.members {
		record, skip = append([]byte("{"), record...), 1
	}
	for s.Pos < len(record) && len(cells) < maxCells && !s.Finished() {
		_, event := s.Scan(record[s.Pos:])
		if t.members && len(cells) == 0 && s.Stack != nil && s.Stack[:1][0].KeyEnd > 0 {
			key := s.Stack[:1][0]
			cells = append(cells, cell{"key", string(record[key.Start:key.KeyEnd])})
		}
		if event > scan.Value {
			break
		}
		if last := record[s.Pos-1]; event == scan.Opened || event == scan.Value && (last == '}' || last == ']') {
			continue
		}
		if len(s.Stack) >= skip {
			cells = append(cells, scalar(record[:s.Pos], s.Stack, skip))
		}
	}
	return cells
}

// scalar returns the value that text ends in, or what there is of it, with its path below the first skip containers.
func scalar(text []byte, stack []scan.Frame, skip int) cell {
	var path strings.Builder
	start := 0
	for i, f := range stack {
		start = max(start, f.Start, f.KeyEnd)
		switch {
		case i < skip || i > 16:
		case f.Array:
			path.WriteByte('[')
		case f.KeyEnd > f.Start:
			path.Write(text[f.Start:f.KeyEnd])
		}
	}
	return cell{path.String(), string(bytes.Trim(text[start:], ":\" \t\r\n"))}
}
