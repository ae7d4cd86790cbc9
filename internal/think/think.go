// Package think finds the reasoning that some models write in a <think> block at the head of a reply.
package think

import "strings"

// The tags of a block.
const (
	Open  = "<think>"
	Close = "</think>"
)

const space = " \t\r\n"

// Split returns what follows a block at the head of text, less the white space that sets it off.
// Text without such a block is returned as it is. A block that never closes is open, and leaves no answer.
func Split(text string) (answer string, open bool) {
	rest, found := strings.CutPrefix(strings.TrimLeft(text, space), Open)
	if !found {
		return text, false
	}
	_, rest, closed := strings.Cut(rest, Close)
	if !closed {
		return "", true
	}
	// The answer's first line keeps its indentation.
	gap := rest[:len(rest)-len(strings.TrimLeft(rest, space))]
	if i := strings.LastIndexByte(gap, '\n'); i >= 0 {
		return rest[i+1:], false
	}
	return rest[len(gap):], false
}
