package merge

import (
	"bytes"
	"iter"
)

// period returns the size of the unit that the end of text repeats at least twice, or 0.
func period(text []byte) int {
	text = text[max(len(text)-loopSize, 0):]
	for p := 1; p <= len(text)/2; p++ {
		if text[p] == text[0] && bytes.Equal(text[p:], text[:len(text)-p]) {
			return p
		}
	}
	return 0
}

// loops reports whether a long text is one unit over and over.
func loops(text []byte) bool {
	p := period(text)
	return len(text) >= firstWindow && p > 0 && p <= len(text)/8
}

func commonPrefix(a, b []byte) int {
	n, i := min(len(a), len(b)), 0
	for i+64 <= n && bytes.Equal(a[i:i+64], b[i:i+64]) {
		i += 64
	}
	for i < n && a[i] == b[i] {
		i++
	}
	return i
}

// index is bytes.Index for a needle of up to 256 bytes. It skips ahead by pairs of bytes, and so stays
// quick among records that all begin alike, where the standard search falls back to hashing every byte.
func index(text, needle []byte) int {
	n := len(needle)
	if n < 16 {
		return bytes.Index(text, needle)
	}
	pair := func(b []byte, end int) int { return (int(b[end-1])<<5 ^ int(b[end])) & 1023 }
	var last [1024]uint8 // where each pair last ends in the needle, its final one aside
	for i := 1; i < n-1; i++ {
		last[pair(needle, i)] = uint8(i)
	}
	for end := n - 1; end < len(text); end += n - 1 - int(last[pair(text, end)]) {
		if text[end] == needle[n-1] && bytes.Equal(text[end+1-n:end+1], needle) {
			return end + 1 - n
		}
	}
	return -1
}

// offsets yields each offset of a needle, which must not be empty, in text.
func offsets(text, needle []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at++ {
			i := bytes.Index(text[at:], needle)
			if at += i; i < 0 || !yield(at) {
				return
			}
		}
	}
}
