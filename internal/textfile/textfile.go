// Package textfile turns the bytes of a saved file into text.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// BOM is the UTF-8 byte-order mark.
const BOM = "\xef\xbb\xbf"

// ErrNotText is what [Check] refuses with.
var ErrNotText = errors.New("it is not text: save it as UTF-8, or as UTF-16 with a byte-order mark")

// Decode drops a byte-order mark, and converts to UTF-8 if that was the mark of UTF-16. Other bytes stay
// as they are, even if they are not valid UTF-8, since a part of a document may end inside a character.
func Decode(data []byte) []byte {
	text, _, _ := transform.Bytes(decoder(), data) // neither of its decoders refuses a byte
	return text
}

// NewReader is [Decode] for a stream.
func NewReader(r io.Reader) io.Reader { return transform.NewReader(r, decoder()) }

func decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// Check returns [ErrNotText], with the line, if decoded text holds a zero byte or is not valid UTF-8.
func Check(text []byte) error {
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return fmt.Errorf("line %d: %w", number, ErrNotText)
		}
	}
	return nil
}
