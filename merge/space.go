package merge

import (
	"bytes"
	"regexp"
	"slices"
	"unicode"
	"unicode/utf8"
)

var (
	tightStop  = regexp.MustCompile(`\p{Ll}[.!?]\p{Lu}`)
	tightComma = regexp.MustCompile(`\pL[,;:]\pL`)
)

// lacksSpace reports whether the document's own words show a space to be missing at the seam.
func (p *proseSeam) lacksSpace(text []byte) bool {
	left, right := lastWord(p.before), firstWord(text)
	if len(right) == 0 || p.last.keepsSpaces || p.code() || unspaced(firstRune(right)) || len(right) == len(text) && p.cut {
		return false
	}
	token := p.fragment[bytes.LastIndexByte(p.fragment, ' ')+1:]
	after := firstRune(text[len(right):])
	if len(token) == 0 || after != ' ' && len(right) < len(text) && !bytes.ContainsRune([]byte(",.;!?\r\n"), after) {
		return false
	}
	if len(left) == 0 {
		stop, word := lastRune(token), lastWord(token[:len(token)-1])
		if len(word) < 2 || len(word) != len(token)-1 || len(token) == len(p.fragment) || after != ' ' {
			return false
		}
		if stop == ',' || stop == ';' {
			return !tightComma.Match(p.lookBack()) && !tightComma.Match(text[:min(len(text), firstWindow/2)])
		}
		capital := unicode.IsUpper(firstRune(right)) && !bytes.ContainsFunc(right[1:], unicode.IsUpper)
		return (stop == '.' || stop == '!' || stop == '?') && capital && !tightStop.Match(p.lookBack())
	}
	if len(left) != len(token) || unspaced(lastRune(left)) {
		return false
	}
	switch letters := utf8.RuneCount(right); {
	case p.pairsWords(left, right):
		return true
	case p.joinsWords(left, right):
		return false
	case p.remarks >= 2: // nobody takes up a word in the middle after a remark
		return !p.cutMidWord()
	case letters < 2 || utf8.RuneCount(left) < 2 || p.uses(right, false) == 0:
		return false
	case len(text) < len(p.head):
		return p.uses(left, false) > 0 || utf8.RuneCount(left) >= 5 // after an ellipsis a word is likelier to be whole
	}
	return p.uses(left, false) > 0 && utf8.RuneCount(left)+utf8.RuneCount(right) >= 6 && utf8.RuneCount(left) >= 3
}

const missingSpace = "a space was missing, to judge by the document's own words"

// joinsWords reports whether the document has a word that begins as left and right do when run together.
func (s *seam) joinsWords(left, right []byte) bool {
	_, size := utf8.DecodeRune(right)
	return s.uses(slices.Concat(left, right[:min(len(right), size+2)]), true) > 0
}

// pairsWords reports whether the document has left and right as neighbouring words, and never as one.
func (s *seam) pairsWords(left, right []byte) bool {
	if len(left) == 0 || utf8.RuneCount(right) < 2 || s.last.keepsSpaces || unspaced(firstRune(right)) {
		return false
	}
	pair := slices.Concat(left, []byte(" "), right)
	return (bytes.Contains(s.lookBack(), pair) || bytes.Contains(s.head[:min(len(s.head), maxWindow)], pair)) &&
		s.uses(pair, false) > 0 && !s.joinsWords(left, right)
}

// spacesNumber reports whether the seam falls between a number and a word that the document only ever has apart.
func (s *seam) spacesNumber(text []byte) bool {
	word, numberFirst := lastWord(s.before), unicode.IsDigit(lastRune(s.before))
	if numberFirst {
		word = firstWord(text)
	}
	if s.last.keepsSpaces || len(word) < 3 || len(word) == len(text) && numberFirst || !numberFirst && !unicode.IsDigit(firstRune(text)) {
		return false
	}
	recent, apart := s.nearby(), false
	for at := range offsets(recent, word) {
		left, right := recent[:at], recent[at+len(word):]
		near, beyond, other := firstRune(right), firstRune(right[min(len(right), 1):]), lastRune(left)
		if numberFirst {
			near, beyond, other = lastRune(left), lastRune(left[:max(len(left)-1, 0)]), firstRune(right)
		}
		if unicode.IsDigit(near) {
			return false
		}
		apart = apart || near == ' ' && unicode.IsDigit(beyond) && !inWord(other)
	}
	return apart
}
