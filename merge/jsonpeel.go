package merge

import (
	"bytes"

	"github.com/unabridged-go/unabridged/internal/fence"
	"github.com/unabridged-go/unabridged/internal/scan"
)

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
	if len(line) <= scan.MaxChatter && bytes.HasSuffix(line, []byte("\n")) &&
		(scan.Chatter(line) || !bytes.ContainsAny(line, `"{}[]`) && bytes.ContainsFunc(line, inWord)) &&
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
		n := len(text) - len(bytes.TrimLeft(text[len(key):], ": \t\r\n"))
		if n < len(text) && text[n] == '[' {
			return layer{size: n + 1, needs: never}
		}
	}
	if text[0] != '[' && text[0] != '{' || t.lines || t.depth == 0 {
		return layer{}
	}
	if recent := t.records.recent(); len(recent) > 0 && text[0] == '{' && !t.members {
		if same := commonPrefix(t.before[recent[len(recent)-1].start:], text); bytes.IndexByte(text[:same], ':') > 0 &&
			bytes.IndexByte(text[:commonPrefix(t.before[t.origin:], text)], ':') < 0 {
			return layer{} // it has the first key of the other records, and not that of the wrapper
		}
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
			return layer{size: s.Pos, needs: never, then: func() { j.surplus = true }}
		}
	}
	if !t.members {
		t.more()
	}
	return layer{}
}
