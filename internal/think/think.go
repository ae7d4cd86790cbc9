// Package think finds the reasoning that some models write in a <think> block at the head of a reply.
package think

import (
	"bytes"
	"strings"
)

// The tags of a block.
const (
	Open  = "<think>"
	Close = "</think>"
)

// Split returns what follows a block at the head of text, less the blank line that sets it off.
// Text without such a block is returned as it is. A block that never closes is open, and leaves no answer.
func Split(text string) (answer string, open bool) {
	if !strings.HasPrefix(strings.TrimLeft(text, space), Open) {
		return text, false
	}
	var s Scanner
	start, _ := s.Scan([]byte(text), true)
	return text[start:], s.Open()
}

const space = " \t\r\n"

// Scanner finds the start of the answer in a reply that is arriving. The zero value is ready.
type Scanner struct {
	pos    int // all before it has been read
	opened bool
	closed bool
}

// Open reports whether a block has begun and not ended.
func (s *Scanner) Open() bool { return s.opened && !s.closed }

// Scan takes the whole reply so far, and returns where the answer starts, once that is known.
// With final no more follows, so it is always known.
func (s *Scanner) Scan(text []byte, final bool) (start int, known bool) {
	if !s.opened {
		rest := bytes.TrimLeft(text[s.pos:], space)
		s.pos = len(text) - len(rest)
		if s.opened = bytes.HasPrefix(rest, []byte(Open)); !s.opened {
			return 0, final || !bytes.HasPrefix([]byte(Open), rest)
		}
	}
	if !s.closed {
		i := bytes.Index(text[s.pos:], []byte(Close))
		if i < 0 {
			s.pos = max(s.pos, len(text)-len(Close))
			return len(text), final
		}
		s.pos, s.closed = s.pos+i+len(Close), true
	}
	// The answer keeps its indentation, and any line end after the blank line.
	rest := text[s.pos:]
	if !bytes.HasPrefix(rest, []byte("\n")) {
		rest = bytes.TrimLeft(rest, " ")
	}
	for range len("\n\n") {
		if len(rest) == 0 || string(rest) == "\r" {
			return len(text), final
		}
		if after, ok := bytes.CutPrefix(bytes.TrimPrefix(rest, []byte("\r")), []byte("\n")); ok {
			rest = after
		}
	}
	return len(text) - len(rest), true
}
