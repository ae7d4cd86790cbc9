package wire

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// special marks the bytes that end a run of plain characters in a JSON string.
var special = func() (table [256]bool) {
	for b := range table {
		table[b] = b < ' ' || b == '"' || b == '\\'
	}
	return table
}()

// unescaped maps the letter of a two-byte escape to the byte that it stands for.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// quoted reads a string and returns what stands between its quotes. Any other value gives nil.
func (c *cursor) quoted() (inner []byte, escaped bool) {
	if c.peek() != '"' {
		c.skip()
		return nil, false
	}
	c.pos++
	for data, start := c.data, c.pos; ; escaped = true {
		i := c.pos
		for i < len(data) && !special[data[i]] {
			i++
		}
		if c.pos = i; c.take('"') {
			return data[start:i:i], escaped
		}
		if !c.take('\\') || !c.escape() {
			c.fail()
			return nil, false
		}
	}
}

// escape passes what follows a backslash.
func (c *cursor) escape() bool {
	if c.pos < len(c.data) && unescaped[c.data[c.pos]] != 0 {
		c.pos++
		return true
	}
	if !c.take('u') {
		return false
	}
	for range 4 {
		if c.pos == len(c.data) || (c.data[c.pos]-'0' > 9 && c.data[c.pos]|0x20-'a' > 5) {
			return false
		}
		c.pos++
	}
	return true
}

// name reads a string, with no copy unless it holds an escape.
func (c *cursor) name() []byte {
	inner, escaped := c.quoted()
	if escaped {
		return appendDecoded(make([]byte, 0, len(inner)), inner)
	}
	return inner
}

// text reads a string as valid UTF-8. Any other value gives "".
func (c *cursor) text() string { return validText(c.name()) }

func validText(text []byte) string {
	if utf8.Valid(text) {
		return string(text)
	}
	return strings.ToValidUTF8(string(text), string(utf8.RuneError))
}

// appendDecoded appends the characters of a validated JSON string, given without its quotes.
func appendDecoded(dst, inner []byte) []byte {
	for {
		i := bytes.IndexByte(inner, '\\')
		if i < 0 {
			return append(dst, inner...)
		}
		dst = append(dst, inner[:i]...)
		if letter := inner[i+1]; letter != 'u' {
			dst, inner = append(dst, unescaped[letter]), inner[i+2:]
			continue
		}
		unit, _ := strconv.ParseUint(string(inner[i+2:i+6]), 16, 16)
		dst, inner = appendUnit(dst, rune(unit)), inner[i+6:]
	}
}

// appendUnit appends a UTF-16 code unit. A lone surrogate is kept as three bytes of invalid UTF-8,
// so that its other half can join it even from the next delta.
func appendUnit(dst []byte, unit rune) []byte {
	if !utf16.IsSurrogate(unit) {
		return utf8.AppendRune(dst, unit)
	}
	if n := len(dst) - 3; unit >= 0xDC00 && n >= 0 && dst[n] == 0xED && dst[n+1]&0xF0 == 0xA0 {
		high := 0xD000 | rune(dst[n+1]&0x3F)<<6 | rune(dst[n+2]&0x3F)
		return utf8.AppendRune(dst[:n], utf16.DecodeRune(high, unit))
	}
	return append(dst, 0xED, 0x80|byte(unit>>6)&0x3F, 0x80|byte(unit)&0x3F)
}

// soundPrefix returns the length of the text before its first broken or replacement character.
func soundPrefix(text []byte) int {
	for i := 0; i < len(text); {
		if text[i] < utf8.RuneSelf {
			i++
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		if r == utf8.RuneError {
			return i
		}
		i += size
	}
	return len(text)
}
