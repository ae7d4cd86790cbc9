package merge

import (
	"bytes"
	"fmt"

	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/internal/fence"
	"github.com/unabridged-go/unabridged/internal/scan"
)

// mayEnd reports whether a line may be the first that is no part of the document:
// the closing fence of a wrapper, or, while records are wanted, a placeholder or a remark after the last.
func (p *prose) mayEnd(m *merger, line []byte) bool {
	s := &p.live
	if s.fence.Len > 0 || s.held > 0 {
		return false
	}
	if f, ok := fence.Parse(line); ok {
		return m.wrapper.Len > 0 && f.Closes(m.wrapper)
	}
	if p.guest || !m.wanting(s.records()) || s.records() == 0 {
		return false
	}
	item, listed := scan.ListItem(line)
	if scan.Pipes(line) > 0 {
		return elided(scan.RowCells(line))
	}
	return scan.Placeholder(line[item.Len:]) || s.kind() > plainLine && !listed && !scan.IsSpace(line[0]) && scan.Chatter(line)
}

// stillHeld reports whether a line that follows held ones may be more of a sign-off.
func (p *prose) stillHeld(line []byte) bool {
	_, listed := scan.ListItem(line)
	level, _ := scan.Heading(line)
	return !isFence(line) && !listed && level == 0 && scan.Pipes(line) == 0 && p.live.pos-p.live.held <= scan.MaxChatter &&
		(p.live.fence.Len > 0 || p.live.kind() > plainLine || scan.Chatter(line))
}

// ending returns where the lines begin that may be no part of the document, or 0.
func (p *prose) ending(m *merger) int {
	s := &p.live
	last := m.buf[s.line:]
	switch {
	case scan.Blank(last):
		return s.held
	case s.held > 0 && p.stillHeld(last):
		return s.held
	case s.line >= m.done && s.line > 0 && p.mayEnd(m, last):
		return s.line
	}
	return 0
}

// givesWay reports whether the held text was the writer's way of ending, so that another part replaces it.
func (p *prose) givesWay(m *merger) bool { return m.last.stopped && p.ending(m) > 0 }

func (p *prose) finish(m *merger, d *Document) (int, error) {
	if end := p.ending(m); end > 0 {
		if isFence(firstLine(m.buf[end:])) {
			d.SignOff = string(m.buf[end:])
			return end, nil
		}
		return len(m.buf), nil
	}
	s, end := p.live, len(m.buf)
	text := trimEnd(m.buf)
	if last := lastLine(text); len(last) > 0 && m.last.seam >= len(text) && (string(last) == "-" || len(bytes.Trim(last, "#")) == 0) {
		return 0, fmt.Errorf("%w: the last line is only a mark", ErrIncomplete)
	}
	if last := (span{s.line, end}); !scan.Blank(m.buf[s.line:]) {
		kind, counted := s.read(m.buf, last)
		switch {
		case !counted || p.guest:
		case m.opts.watching() && kind >= s.kind() && s.fence.Len == 0 && !m.admitLast(p.identity(m, m.buf[s.line:], kind), p.place(m), d):
			end = s.line
		case kind == rowLine && scan.Pipes(m.buf[s.line:]) < s.table.pipes && m.suspectsCut() && m.named != format.Text &&
			scan.Pipes(m.buf[s.previous.start:s.previous.end]) == s.table.pipes:
			return 0, fmt.Errorf("%w: %s is part of a table row", ErrIncomplete, p.place(m))
		default:
			s.counts[kind]++
			d.Records = s.records()
		}
	}
	if s.fence.Len > 0 && (!s.wrapped || s.fence.Info != "") {
		if p.guessed || m.tail.Wrapper.Len > 0 && s.fence.Info == "" {
			return end, fmt.Errorf("%w: a fence at a seam was read as the end of a block or as a repeat, and the last block is left open", ErrDoubtful)
		}
		line := bytes.Count(m.buf[:s.opener.start], []byte("\n")) + 1
		d.Warnings = appendWarning(d.Warnings, WarnOpenFence, fmt.Sprintf("line %d", line), "the code block is never closed")
	}
	return end, nil
}
