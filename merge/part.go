package merge

import (
	"cmp"
	"fmt"

	"github.com/unabridged-go/unabridged/internal/merging/splice"
	"github.com/unabridged-go/unabridged/internal/think"
)

// A part is the state of the text that is arriving.
type part struct {
	number                int // of the parts before it
	size                  int
	from                  int    // how much was committed when it began
	head                  []byte // held until the seam is decided
	window                int    // the size at which the head is next judged, or 0 once it has been
	refused               error
	begun, answered, void bool
	think                 think.Scanner
	skip                  int
	replaced              string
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
	ignores     bool
	room        int
	remark      string // the latest preamble that was removed
}

// The head of a part is judged at fixed sizes, so that how it arrives cannot matter.
const (
	firstWindow = 256
	maxWindow   = 64 << 10 // passed only while the head repeats the document
)

// Add implements [Merger].
func (m *merger) Add(text []byte) error {
	m.start()
	p := &m.part
	p.size += len(text)
	for p.window > 0 && len(text) > 0 && m.err == nil {
		n := min(len(text), m.opts.MaxSize+firstWindow-len(p.head))
		if p.answered {
			for p.skip+p.window <= len(p.head) {
				p.window *= 2
			}
			n = min(n, p.skip+p.window-len(p.head))
		} else {
			n = min(n, firstWindow/2)
		}
		if n == 0 {
			m.err = fmt.Errorf("%w: over %d bytes are held, at %s", ErrTooLarge, m.opts.MaxSize, m.g.place(m))
		}
		p.head, text = append(p.head, text[:n]...), text[n:]
		m.look(false, false)
	}
	if p.refused == nil && !p.void {
		m.write(text)
	}
	return cmp.Or(m.err, p.refused)
}

func (m *merger) start() {
	if !m.part.begun {
		m.mark()
		m.part.begun, m.part.from, m.part.window = true, m.done, firstWindow
	}
}

func (m *merger) look(final, cut bool) {
	p, first := &m.part, len(m.buf) == 0
	if exact := m.mode == splice.Exact && m.opts.Guided && !first; exact || first && m.verbatim {
		p.answered = true
	} else if !p.answered {
		p.skip, p.answered = p.think.Scan(p.head, final)
	}
	switch head := p.head[min(p.skip, len(p.head)):]; {
	case !p.answered:
	case len(head) == 0:
		p.void = final
	case first:
		p.window, m.thought = 0, m.thought+string(p.head[:p.skip])
		m.write(head)
	case final || len(head) == p.window || m.mode == splice.Exact:
		m.join(&seam{merger: m, head: head, final: final, cut: cut})
	}
}

// EndPart implements [Merger].
func (m *merger) EndPart(cut bool) error {
	m.start()
	if m.part.window > 0 && m.err == nil {
		m.look(true, cut)
	}
	p := m.part
	m.part = part{number: p.number + 1, head: p.head[:0]}
	if !p.void {
		m.refused = p.refused != nil
	}
	if m.err != nil || p.refused != nil || p.void {
		return cmp.Or(m.err, p.refused)
	}
	m.tail.EndPart(cut, sink{m})
	if cut {
		m.last.room = max(m.last.room, p.size-p.skip)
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
	if m.opts.Guided && m.splice(s) {
		return
	}
	s.before = m.buf
	r := m.g.judge(s)
	if at := m.marker(); at >= 0 || m.last.stopped && len(m.tail.End()) > 0 {
		m.part.replaced = string(m.whole()[max(at, m.done):])
		if at < 0 {
			at = len(m.buf)
		}
		m.truncate(at)
		s.before = m.buf
		r = m.g.judge(s)
	} else if len(m.tail.End()) > 0 {
		m.tail.Flush(sink{m})
		s.before = m.buf
		r = m.g.judge(s)
	}
	if s.short {
		m.part.window *= 2
		return
	}
	m.part.window = 0
	r = s.vet(r)
	report := Seam{
		Part: m.part.number + 1, Offset: m.done, Place: m.g.place(m), Verdict: r.verdict(), Reason: r.reason,
	}
	if m.opts.Guided && m.mode == splice.Asked && (r.rank < restarts || r.echo > 0) {
		m.refuse(fmt.Errorf("%w: part %d, at %s", splice.ErrNoAnchor, report.Part, report.Place))
		return
	}
	if report.Verdict == Doubtful {
		err := doubtAt(report)
		if m.opts.Guided {
			m.refuse(err)
			return
		}
		m.doubt = cmp.Or(m.doubt, err)
	}
	report.Removed, report.Replaced, report.Inserted = string(m.part.head[:m.part.skip+r.skip]), string(m.buf[r.keep:])+m.part.replaced, r.insert
	m.guessed = true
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
	if r.wrapper.Len > 0 && !m.bare() {
		m.tail.Wrapper = r.wrapper
	}
	h.ignores = r.skip == 0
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

func (m *merger) refuse(err error) {
	p := m.part
	m.Undo()
	m.mark()
	m.part, m.part.refused, m.part.window = p, err, 0
}

func (m *merger) truncate(end int) {
	held := m.whole()[min(end, len(m.buf)):end]
	m.tail.Drop()
	if end < len(m.buf) {
		m.remove(end, len(m.buf))
		m.g.rewind(m)
		m.advance()
	}
	m.write([]byte(string(held)))
}

func (m *merger) splice(s *seam) bool {
	kept, whole := m.kept(), m.whole()
	match := splice.Match{Outcome: splice.Found, Keep: m.prefillEnd(whole), Proven: true}
	if m.mode != splice.Exact {
		a := splice.Choose(kept, m.last.room)
		asked := m.mode != splice.Lenient
		if !asked && (m.last.ignores && !a.Unique || a.Ambiguous && (len(m.seams) == 0 || !m.seams[len(m.seams)-1].Anchored)) {
			return false
		}
		var at Point
		m.g.locate(m, &at)
		match = a.Find(splice.Head{Doc: kept, Done: m.done, Header: []byte(at.Within), Text: s.head, Final: s.final, Cut: s.cut, Asked: asked})
	}
	switch match.Outcome {
	case splice.More:
		m.part.window *= 2
		return true
	case splice.Half:
		m.part.void = m.mode != splice.Lenient || !m.last.ignores
		return m.part.void
	case splice.Missing:
		if m.mode == splice.Strict {
			m.refuse(fmt.Errorf("%w: part %d, at %s", splice.ErrNoAnchor, m.part.number+1, m.g.place(m)))
		}
		return m.mode == splice.Strict
	}
	idle := match.Skip == len(s.head)
	if idle && s.cut {
		m.part.void = true
		return true
	}
	if idle && m.marker() < 0 {
		match.Keep = len(whole)
	}
	m.seams = append(m.seams, Seam{
		Part: m.part.number + 1, Offset: m.done, Place: m.g.place(m), Verdict: Verified, Reason: "begins with the anchor",
		Removed: string(m.part.head[:m.part.skip+match.Skip]), Replaced: string(whole[match.Keep:]), Anchored: true, Proven: match.Proven,
	})
	m.part.window = 0
	m.last.idle, m.last.echo, m.last.seam, m.last.ignores = idle && m.mode == splice.Lenient && !m.last.stopped, 0, 0, false
	m.truncate(match.Keep)
	if match.Fence.Len > 0 && (!m.bare() || m.verbatim) {
		m.tail.Wrapper = match.Fence
	}
	m.write(s.head[match.Skip:])
	return true
}
