package merge

import (
	"cmp"
	"fmt"
)

// A part is the state of the text that is arriving.
type part struct {
	number  int // of the parts before it
	size    int
	from    int    // how much was committed when it began
	head    []byte // held until the seam is decided
	window  int    // the size at which the head is next judged, or 0 once it has been
	refused error
}

// A habit is how the writer was last seen to take up a cut record.
type habit uint8

const (
	unknownHabit habit = iota
	resuming           // at the very byte
	repeating          // from the start of the record, or earlier
)

// history is what the kept parts tell about the next. A refused part leaves no trace in it,
// so that merging only the kept parts again gives the same document.
type history struct {
	size        int
	stopped     bool
	stalled     bool // it committed nothing
	idle        bool // it added nothing
	echo        int  // where in the text its repeat ended, if it was idle
	seam        int  // where it was joined, unless overlap proved that
	habit       habit
	keepsSpaces bool
	remark      string // the latest preamble that was removed
}

// The head of a part is judged at fixed sizes, so that how it arrives cannot matter.
const (
	firstWindow = 256
	maxWindow   = 64 << 10 // passed only while the head repeats the document
)

// Add implements [Merger].
func (m *merger) Add(text []byte) error {
	p := &m.part
	if p.size == 0 && len(m.buf) > 0 && len(text) > 0 {
		p.from, p.window = m.done, firstWindow
	}
	p.size += len(text)
	for p.window > 0 && len(text) > 0 && m.err == nil {
		n := min(len(text), p.window-len(p.head))
		p.head, text = append(p.head, text[:n]...), text[n:]
		if len(p.head) == p.window {
			m.join(&seam{merger: m, head: p.head})
		}
	}
	if p.refused == nil {
		m.write(text)
	}
	return cmp.Or(m.err, p.refused)
}

// EndPart implements [Merger].
func (m *merger) EndPart(cut bool) error {
	if m.part.window > 0 && m.err == nil {
		m.join(&seam{merger: m, head: m.part.head, final: true, cut: cut})
	}
	p := m.part
	m.part = part{number: p.number + 1, head: p.head[:0]}
	if p.size > 0 {
		m.refused = p.refused != nil
	}
	if m.err != nil || p.refused != nil || p.size == 0 {
		return cmp.Or(m.err, p.refused)
	}
	if m.opening.active {
		m.probe(atBreak)
		m.advance()
	}
	m.last.size, m.last.stopped, m.last.stalled = p.size, !cut, m.done == p.from
	if tail := m.buf[max(len(m.buf)-min(p.size, loopSize), 0):]; cut && loops(tail) {
		m.warn(WarnRepetitive, m.g.place(m), fmt.Sprintf("part %d ends in many exact repeats", p.number+1))
	}
	if j, ok := m.g.(*jsonDoc); ok {
		j.endPart(m)
	}
	return m.err
}

// join judges the head and, unless more of it is needed, joins or refuses the part.
func (m *merger) join(s *seam) {
	s.before = m.buf
	r := m.g.judge(s)
	if s.short {
		m.part.window *= 2
		return
	}
	m.part.window = 0
	r = s.vet(r)
	report := Seam{
		Part: m.part.number + 1, Offset: m.done, Place: m.g.place(m), Verdict: r.verdict(), Reason: r.reason,
	}
	if report.Verdict == Doubtful {
		err := doubtAt(report)
		if m.opts.Guided {
			m.part.refused = err
			return
		}
		m.doubt = cmp.Or(m.doubt, err)
	}
	report.Removed, report.Replaced, report.Inserted = string(s.head[:r.skip]), string(m.buf[r.keep:]), r.insert
	m.seams = append(m.seams, report)
	m.learn(s, r)
	if r.keep < len(m.buf) {
		m.remove(r.keep, len(m.buf))
		m.g.rewind(m)
		m.advance()
	}
	m.write([]byte(r.insert))
	m.write(s.head[r.skip:])
}

// learn notes what a reading tells about the rest of the part and about the writer.
func (m *merger) learn(s *seam, r reading) {
	h := &m.last
	h.idle, h.echo, h.seam = r.skip == len(s.head) && r.keep == len(m.buf), r.echo, r.keep
	if r.rank == proven {
		h.seam = 0
	}
	h.habit, h.remark = cmp.Or(r.habit, h.habit), cmp.Or(r.remark, h.remark)
	h.keepsSpaces = h.keepsSpaces || r.skip == 0 && s.head[0] == ' '
	if r.wrapper.Len > 0 && m.outer.Len == 0 {
		m.wrapper = r.wrapper
	}
	if r.renumbered != "" {
		m.warn(WarnRenumbered, m.g.place(m), r.renumbered)
	}
	if r.then != nil {
		r.then()
	}
}

func doubtAt(s Seam) error {
	return fmt.Errorf("%w: part %d, at %s: %s", ErrDoubtful, s.Part, s.Place, s.Reason)
}

// lateDoubt returns an error if the latest seam, taken on trust, lies in text that has proved to be wrong.
func (m *merger) lateDoubt(wrong span, reason string) error {
	if m.last.seam == 0 || m.last.seam < wrong.start || m.last.seam >= wrong.end {
		return nil
	}
	s := m.seams[len(m.seams)-1]
	s.Reason = reason
	return doubtAt(s)
}
