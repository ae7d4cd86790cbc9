package merge

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/internal/scan"
)

// jsonDoc commits the elements of the outermost open array, values that stand outside any array,
// or the lines of JSON Lines. It holds back closing brackets, which a later part may reopen.
type jsonDoc struct {
	live scan.JSON
	base scan.JSON // at the end of the last committed value

	root    int  // where the latest root value begins
	end     int  // where it ends, once it has
	lines   bool // there are several, one a line
	count   int  // the committed elements of the open array
	short   bool // an array was closed with too few, so what follows it is held
	elided  bool // the latest element is a string that stands for more
	fault   int  // the offset of a byte that cannot stand where it does, or 0
	surplus bool // a closing brace is due for a wrapper that was left out
	keys    outline
	spare   [3]scan.JSON // for trying readings, kept since deep ones are dear to make
}

func newJSON(start int) *jsonDoc {
	j := &jsonDoc{root: start}
	j.live.Pos, j.base.Pos = start, start
	return j
}

func (j *jsonDoc) rewind(m *merger) {
	j.base.CopyTo(&j.live)
	j.end, j.fault, j.short, j.elided = 0, 0, false, false
	if recent := m.records.recent(); j.live.Finished() && len(recent) > 0 { // JSON Lines
		j.root, j.end = recent[len(recent)-1].start, j.live.Pos
	}
}

func (j *jsonDoc) advance(m *merger) {
	for j.live.Pos < len(m.buf) && j.fault == 0 && m.err == nil && (!j.live.Finished() || j.nextLine(m)) {
		list := j.live.List
		_, event := j.live.Scan(m.buf[j.live.Pos:])
		switch event {
		case scan.Opened:
			j.opened(m)
		case scan.Value:
			j.value(m, list)
		case scan.Invalid:
			j.fault = j.live.Pos + 1
		case scan.TooDeep:
			m.err = fmt.Errorf("%w: over %d levels, at byte %d", ErrTooDeep, MaxDepth, j.live.Pos)
		}
	}
	if m.bare() || m.err != nil {
		return
	}
	wanting := m.wanting(m.records.count)
	if j.fault > 0 && (len(m.buf)-j.fault > maxSignOff || !m.guessed && !wanting) {
		m.warn(WarnNotJSON, j.place(m), j.faultMessage(m))
		m.doubt = cmp.Or(m.doubt, m.lateDoubt(span{j.base.Pos, j.fault}, "the JSON at the seam is not valid"))
		m.detected, m.records.count = format.Text, 0
		m.handOver(max(m.done, j.base.Pos))
	} else if j.end > 0 && !m.strips() && !wanting && startsProse(m.buf[j.end:min(len(m.buf), j.end+maxSignOff)]) {
		m.handOver(j.end)
	}
}

// startsProse reports whether what follows a value has words in it, and does not begin as more JSON does.
func startsProse(trailer []byte) bool {
	rest := trailer[scan.Space(trailer):]
	return len(rest) > 0 && bytes.IndexByte([]byte(`,:]}{["`), rest[0]) < 0 && (len(trailer) == maxSignOff || bytes.ContainsFunc(rest, inWord))
}

// nextLine begins another root value if the text is JSON Lines.
func (j *jsonDoc) nextLine(m *merger) bool {
	j.live.Pos += scan.Space(m.buf[j.live.Pos:])
	at := j.live.Pos
	if at == len(m.buf) || m.buf[at] != m.buf[m.origin] || !j.mayBeLines(m) || bytes.IndexByte(m.buf[j.end:at], '\n') < 0 {
		return false
	}
	if !j.lines {
		j.lines, j.short, j.keys = true, false, nil
		m.records = records{}
		j.takeLine(m)
	}
	j.root, j.end = j.live.Pos, 0
	j.live.Restart()
	return true
}

// mayBeLines reports whether the finished root value could be a line of JSON Lines.
func (j *jsonDoc) mayBeLines(m *merger) bool {
	if j.lines {
		return true
	}
	value := m.buf[j.root:j.end]
	return (value[0] == '{' || value[0] == '[' || value[0] == '"') && bytes.IndexByte(value, '\n') < 0
}

func (j *jsonDoc) opened(m *merger) {
	if !j.lines && j.settle(m) {
		j.count, j.short = 0, false
		m.records.reset()
		m.records.seen = nil
		j.noteKey()
	}
}

// value handles the end of a value. List is the depth that the open array had before it.
func (j *jsonDoc) value(m *merger, list int) {
	s := &j.live
	if s.Finished() {
		if j.end = s.Pos; j.lines {
			j.takeLine(m)
		}
		return
	}
	top := &s.Stack[len(s.Stack)-1]
	switch last := m.buf[s.Pos-1]; {
	case j.lines:
	case s.List > 0:
		j.takeElement(m, top)
	case list > 0:
		j.short = m.wanting(m.records.count) || j.elided
	case j.short, last == '}':
	default:
		if len(s.Stack) != len(j.base.Stack) || j.base.List > 0 || top.Count == 1 {
			m.records.reset()
		}
		if j.settle(m) {
			m.records.note(span{top.Start, s.Pos})
			j.noteKey()
		}
	}
}

// settle commits up to the scanner. Deep down it does so less often, since that copies the open brackets.
func (j *jsonDoc) settle(m *merger) bool {
	if depth := len(j.live.Stack); depth > 64 && j.live.Pos-j.base.Pos < depth {
		return false
	}
	j.live.CopyTo(&j.base)
	m.commit(j.live.Pos)
	return true
}

func (j *jsonDoc) noteKey() {
	if root := j.live.Stack[0]; !root.Array && (len(j.keys) == 0 || j.keys[len(j.keys)-1].start != root.Start+1) {
		j.keys.add(span{root.Start + 1, root.KeyEnd - 1})
	}
}

func (j *jsonDoc) takeElement(m *merger, list *scan.Frame) {
	element := span{list.Start, j.live.Pos}
	if j.elided = isElision(m.buf[element.start:element.end]) && list.Count > 1 && m.buf[j.base.Pos-1] != '"'; j.elided {
		return
	}
	if m.opts.watching() && !j.admit(m, element) && j.base.Pos >= m.done && j.count == list.Count-1 {
		m.remove(j.base.Pos, element.end)
		j.base.CopyTo(&j.live)
		return
	}
	if j.settle(m) {
		j.count = list.Count
		m.records.count = max(m.records.count, j.count)
		m.records.note(element)
	}
}

func isElision(element []byte) bool {
	return element[0] == '"' && len(element) < needleSize && (scan.Ellipsis(element[1:]) > 0 || string(element) == `"etc."`)
}

func (j *jsonDoc) takeLine(m *merger) {
	line := span{j.root, j.end}
	if m.opts.watching() && !j.admit(m, line) {
		m.remove(j.base.Pos, line.end)
		j.rewind(m)
		return
	}
	j.live.CopyTo(&j.base)
	j.base.Pos = line.end
	m.records.count++
	m.records.note(line)
	m.commit(line.end)
}

// admit registers an element by its key, or by its whole value. One that was partly committed has to stay.
func (j *jsonDoc) admit(m *merger, element span) bool {
	value := m.buf[element.start:element.end]
	key := gjson.GetBytes(value, "@ugly").Raw
	if m.opts.Key != "" {
		if member := gjson.GetBytes(value, gjson.Escape(m.opts.Key)); member.Type == gjson.String {
			key = "key " + member.Str
		} else if member.Exists() {
			key = "key " + member.Raw
		}
	}
	return m.admit([]byte(key), func() string { return j.place(m) }) || element.start < m.done
}

// endPart fails on text that no further part could mend, and commits the deepest whole value of an element longer than a part.
func (j *jsonDoc) endPart(m *merger) {
	switch {
	case j.fault > 0:
		if m.bare() && !j.paused(m) {
			m.err = j.malformed(m)
		}
	case m.opts.Guided && m.last.stalled && !m.last.stopped && !j.lines && !j.short && j.live.List > 0 && !m.opts.DropDuplicates &&
		j.live.ValueEnd-j.base.Pos > firstWindow:
		for j.base.Pos < j.live.ValueEnd {
			// One byte more is needed to end a number.
			j.base.Every = true
			j.base.Scan(m.buf[j.base.Pos:min(j.live.ValueEnd+1, len(m.buf))])
		}
		j.base.Every = false
		m.commit(j.base.Pos)
	}
}

func (j *jsonDoc) place(m *merger) string {
	if j.lines {
		return "line " + strconv.Itoa(m.records.count+1)
	}
	if pointer := j.base.Pointer(m.buf, 32); pointer != "" {
		return prefix([]byte(pointer), maxQuote)
	}
	return "/"
}

func (j *jsonDoc) describe(m *merger, d *Document) {
	if m.done != j.base.Pos || m.done == m.origin {
		return
	}
	if d.Closing = j.base.Closers(); m.outer.Len > 0 {
		d.Closing += closeFence(nil, m.outer)
	}
}

func (j *jsonDoc) locate(m *merger, p *Point) {
	p.Outline = j.keys.texts(m.buf)
	if j.fault > 0 || j.end > 0 && m.last.stopped {
		p.Fragment = ""
	}
}
