package cli

import (
	"bytes"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"
)

// Document returns the writer for a document. A pipe or file gets the bytes untouched. On a
// terminal, control characters other than tab, newline and CRLF are spelled out, as in \x1b, so
// that a model's text cannot drive the terminal.
func Document(w io.Writer) io.Writer {
	if IsTerminal(w) {
		return &terminalWriter{w: w}
	}
	return w
}

// Clean spells out the control characters in s as [Document] does on a terminal.
func Clean(s string) string {
	return string(appendClean(nil, []byte(s)))
}

type terminalWriter struct {
	w    io.Writer
	held []byte // a CR or the start of a character, which the next write decides
}

func (t *terminalWriter) Write(p []byte) (int, error) {
	t.held = append(t.held, p...)
	n := decided(t.held)
	out := appendClean(nil, t.held[:n])
	t.held = bytes.Clone(t.held[n:])
	if _, err := t.w.Write(out); err != nil {
		return 0, err
	}
	return len(p), nil
}

// decided returns the length of the prefix of b whose meaning no later byte can change.
func decided(b []byte) int {
	if bytes.HasSuffix(b, []byte("\r")) {
		return len(b) - 1
	}
	for i := max(0, len(b)-utf8.UTFMax+1); i < len(b); i++ {
		if !utf8.FullRune(b[i:]) {
			return i
		}
	}
	return len(b)
}

func appendClean(out, b []byte) []byte {
	for len(b) > 0 {
		r, size := utf8.DecodeRune(b)
		switch {
		case r == '\t', r == '\n', bytes.HasPrefix(b, []byte("\r\n")):
			out = append(out, b[0])
		case r == utf8.RuneError && size == 1:
			out = fmt.Appendf(out, `\x%02x`, b[0])
		case unicode.IsControl(r):
			out = fmt.Appendf(out, `\x%02x`, r)
		default:
			out = append(out, b[:size]...)
		}
		b = b[size:]
	}
	return out
}
