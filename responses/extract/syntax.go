package extract

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/unabridged-go/unabridged/merge"
)

const space = " \t\r\n"

// measurer finds where JSON values end, reusing one decoder and copying nothing.
type measurer struct {
	dec jsontext.Decoder
}

// measure returns the length of the value that data begins with. With merge.ErrIncomplete,
// merge.ErrMalformed or merge.ErrTooDeep it returns how far the value was sound.
func (m *measurer) measure(data []byte) (int, error) {
	m.dec.Reset(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, err := m.dec.ReadValue()
	if err == nil {
		return int(m.dec.InputOffset()), nil
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !ok || errors.Is(err, io.ErrUnexpectedEOF):
		return len(data), merge.ErrIncomplete
	case strings.Count(string(syntax.JSONPointer), "/") >= merge.MaxDepth && opens(data[syntax.ByteOffset:]):
		return int(syntax.ByteOffset), merge.ErrTooDeep
	}
	// A file cut inside a string often gets a last newline, which is no fault of the JSON.
	if len(bytes.TrimLeft(data[syntax.ByteOffset:], space+"\x00")) == 0 {
		return len(data), merge.ErrIncomplete
	}
	return int(syntax.ByteOffset), merge.ErrMalformed
}

// whole returns data without the space around it, if that is exactly one value.
func (m *measurer) whole(data []byte) ([]byte, error) {
	data = bytes.Trim(data, space)
	n, err := m.measure(data)
	if err == nil && n < len(data) {
		err = merge.ErrMalformed
	}
	return data, err
}

// opens reports whether s begins an object or an array.
func opens[T string | []byte](s T) bool { return len(s) > 0 && (s[0] == '{' || s[0] == '[') }

// lineEnd returns the offset of the line after the one that holds offset i.
// A lone CR ends a line too: progress meters write them.
func lineEnd(data []byte, i int) int {
	n := bytes.IndexAny(data[i:], "\r\n")
	switch {
	case n < 0:
		return len(data)
	case bytes.HasPrefix(data[i+n:], []byte("\r\n")):
		n++
	}
	return i + n + 1
}

func tooDeep() error {
	return fail(CodeTooDeep, "%w: over %d levels", merge.ErrTooDeep, merge.MaxDepth)
}
