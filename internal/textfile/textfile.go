// Package textfile reads text in the encodings that editors and shells save it in.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// BOM is the UTF-8 byte-order mark.
const BOM = "\xef\xbb\xbf"

// ErrCut means that a UTF-16 or UTF-32 file stops inside a character.
var ErrCut = errors.New("file ends inside a character")

// sniffSize bounds the head that is searched for signs of UTF-16.
const sniffSize = 4096

type wide struct {
	name  string
	mark  string
	width int // bytes in a code unit
	high  int // index of a UTF-16 unit's high byte
	enc   encoding.Encoding
}

var (
	utf16LE = wide{"UTF-16", "\xff\xfe", 2, 1, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}
	utf16BE = wide{"UTF-16", "\xfe\xff", 2, 0, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}
	utf32LE = wide{"UTF-32", "\xff\xfe\x00\x00", 4, 0, utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)}
	utf32BE = wide{"UTF-32", "\x00\x00\xfe\xff", 4, 0, utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)}
)

// Decode returns data as UTF-8 without a byte-order mark, and whether it began with the UTF-8 one.
// It converts UTF-16, with a mark or evident without, and UTF-32 with a mark. Anything else is
// returned as it is, not copied, even when it is not valid UTF-8. Line ends are left alone.
//
// With [ErrCut] comes the text up to the last whole character.
func Decode(data []byte) (text []byte, bom bool, err error) {
	if text, ok := bytes.CutPrefix(data, []byte(BOM)); ok {
		return text, true, nil
	}
	w, ok := detect(data)
	if !ok {
		return data, false, nil
	}
	text, err = w.decode(bytes.TrimPrefix(data, []byte(w.mark)))
	if err != nil {
		err = fmt.Errorf("reading %s: %w", w.name, err)
	}
	return text, false, err
}

func detect(data []byte) (wide, bool) {
	// UTF-32LE goes first because its mark begins with that of UTF-16LE.
	for _, w := range []wide{utf32LE, utf32BE, utf16LE, utf16BE} {
		if bytes.HasPrefix(data, []byte(w.mark)) {
			return w, true
		}
	}
	head := data[:min(len(data), sniffSize)&^1]
	if bytes.IndexByte(head, 0) < 0 {
		return wide{}, false
	}
	var controls, zeros [2]int // at even and at odd offsets
	for i, b := range head {
		if b < '\t' {
			controls[i%2]++
		}
		if b == 0 {
			zeros[i%2]++
		}
	}
	for _, w := range []wide{utf16LE, utf16BE} {
		high, low := w.high, 1-w.high
		// In alphabets, a unit's high byte is a control code that UTF-8 text does not hold.
		alphabet := controls[high] > 2*controls[low] && 4*controls[high] >= len(head)
		// In CJK only line ends and ASCII show, but the rest does not pass for UTF-8.
		cjk := zeros[high] > max(1, 2*zeros[low]) && !utf8.Valid(head)
		if alphabet || cjk {
			return w, true
		}
	}
	return wide{}, false
}

func (w wide) decode(data []byte) ([]byte, error) {
	end := len(data) - len(data)%w.width
	if w.width == 2 && end > 0 && data[end-2+w.high]&0xfc == 0xd8 {
		end -= 2 // the first half of a surrogate pair
	}
	text, err := w.enc.NewDecoder().Bytes(data[:end])
	if err == nil && end < len(data) {
		err = ErrCut
	}
	return text, err
}
