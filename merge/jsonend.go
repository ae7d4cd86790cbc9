package merge

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/unabridged-go/unabridged/internal/scan"
)

func (j *jsonDoc) finish(m *merger, d *Document) (int, error) {
	end := j.end
	if len(j.live.Stack) == 0 && j.live.InNumber() && j.fault == 0 {
		end = len(m.buf)
	}
	switch {
	case j.fault > 0 && !j.paused(m):
		return len(m.buf), j.malformed(m)
	case j.elided && m.wanting(d.Records):
		return 0, fmt.Errorf("%w: %s is a placeholder", ErrIncomplete, j.place(m))
	case end == 0:
		return 0, fmt.Errorf("%w: the JSON is open at %s", ErrIncomplete, j.place(m))
	}
	if !j.lines && d.Records == 0 && m.buf[j.root] == '{' && m.opts.Records == 1 {
		d.Records = 1
	}
	trailer := m.buf[end:]
	if j.surplus {
		trailer = bytes.TrimPrefix(trailer[scan.Space(trailer):], []byte("}"))
	}
	switch {
	case (m.strips() || len(m.seams) > 0 && m.last.seam >= end) && holdsJSON(trailer), m.guessed && holdsJSON(firstLine(trailer)), m.verbatim && !scan.Blank(trailer):
		return len(m.buf), fmt.Errorf("%w: more JSON follows the value, after byte %d", ErrMalformed, end)
	case j.lines && m.bare() && !m.satisfied(d.Records) && isPlaceholder(bytes.TrimPrefix(trailer, []byte("\n"))):
		return 0, fmt.Errorf("%w: %s is a placeholder", ErrIncomplete, j.place(m))
	case j.surplus:
		d.SignOff = string(m.buf[end:])
		return end, nil
	case j.lines:
		end += blankLines(m.buf[end:min(len(m.buf), end+len(lineEnd(m.buf[:end])))])
	}
	return m.trail(end, d), nil
}

// holdsJSON reports whether what follows a value is more data, which must not be set aside as a sign-off.
func holdsJSON(trailer []byte) bool {
	if rest := trailer[scan.Space(trailer):]; len(rest) > 0 && bytes.IndexByte([]byte(`,:]}{`), rest[0]) >= 0 {
		return true
	}
	for line := range bytes.Lines(trailer) {
		line = bytes.TrimSpace(line)
		var s scan.JSON
		if len(line) > 0 && (line[0] == '{' || line[0] == '[' || line[0] == '"') {
			if n, event := s.Skim(line); event != scan.Invalid && (n == len(line) || line[n] == ',' || line[n] == ':') {
				return true
			}
		}
	}
	return false
}

// paused reports whether the fault is where the writer broke off on purpose:
// at a closing fence, or at a placeholder or comment that stands for the remaining elements.
func (j *jsonDoc) paused(m *merger) bool {
	rest := m.buf[j.fault-1:]
	if len(rest) > maxSignOff {
		return false
	}
	if rest = rest[scan.Space(rest):]; len(rest) == 0 || rest[0] == '`' {
		return true
	}
	line := firstLine(rest)
	comment := bytes.HasPrefix(line, []byte("/")) && !bytes.ContainsAny(rest, `{"`)
	return j.live.Between() && (comment || line[0] == '.' || scan.Placeholder(bytes.TrimRight(line, "]},\r\n ")))
}

func (j *jsonDoc) malformed(m *merger) error {
	return fmt.Errorf("%w: %s", ErrMalformed, j.faultMessage(m))
}

func (j *jsonDoc) faultMessage(m *merger) string {
	at := j.fault - 1
	return fmt.Sprintf("unexpected %q at byte %d of the JSON, in %.200q", m.buf[at:at+1], at, cmp.Or(j.live.Pointer(m.buf, 32), "/"))
}
