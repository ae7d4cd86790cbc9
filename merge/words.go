package merge

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"
)

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsMark(r) }

func alphanumeric(r rune) bool { return inWord(r) || unicode.IsDigit(r) }

// unspaced reports whether r belongs to a script that is written without spaces.
func unspaced(r rune) bool {
	return r >= 0xe00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan))
}

func firstRune(text []byte) rune {
	r, _ := utf8.DecodeRune(text)
	return r
}

func lastRune(text []byte) rune {
	r, _ := utf8.DecodeLastRune(text)
	return r
}

const maxWord = 128

func firstWord(text []byte) []byte {
	text = text[:min(len(text), maxWord)]
	return text[:len(text)-len(bytes.TrimLeftFunc(text, inWord))]
}

func lastWord(text []byte) []byte {
	text = text[max(len(text)-maxWord, 0):]
	return text[len(bytes.TrimRightFunc(text, inWord)):]
}

// boundary reports whether an offset of the text before the seam is outside any word, number or character.
func (s *seam) boundary(at int) bool {
	if at == 0 {
		return true
	}
	left, right := lastRune(s.before[:at]), firstRune(s.before[at:])
	return utf8.RuneStart(s.before[at]) && (!alphanumeric(left) || !alphanumeric(right) || inWord(left) != inWord(right))
}

// uses counts, up to three, the places on either side of the seam where the document has text as whole words,
// or with open as the start of one. The words that touch the seam are left out.
func (s *seam) uses(text []byte, open bool) int {
	if s.words == nil {
		before := s.before[max(len(s.before)-maxWindow, 0):]
		before = before[:len(before)-len(lastWord(before))]
		after := s.head[:min(len(s.head), maxWindow)]
		after = bytes.TrimLeft(after, ".…")
		after = after[len(firstWord(after)):]
		if !s.final || s.cut {
			after = after[:len(after)-len(lastWord(after))]
		}
		s.words = bytes.ToLower(slices.Concat(before, []byte{0}, after))
	}
	text = bytes.ToLower(text)
	n := 0
	for at := 0; n < 3 && len(text) > 0; at++ {
		i := bytes.Index(s.words[at:], text)
		if i < 0 {
			break
		}
		if at += i; !inWord(lastRune(s.words[:at])) && (open || !inWord(firstRune(s.words[at+len(text):]))) {
			n++
		}
	}
	return n
}

// repeatsWords reports whether an overlap of k bytes is a word or phrase written again, and not chance.
func (s *seam) repeatsWords(text []byte, k int) bool {
	overlap, at := text[:k], len(s.before)-k
	runes, boundary := utf8.RuneCount(overlap), s.boundary(at)
	trimmed := bytes.TrimSpace(overlap)
	word := firstWord(trimmed)
	switch {
	case !utf8.RuneStart(overlap[0]) && k < chanceSize:
		return false
	case !bytes.ContainsFunc(overlap, alphanumeric):
		return false // rules and diagrams repeat by nature
	case unspaced(firstRune(overlap)):
		return (runes >= 4 || runes == 3 && boundary) && !s.habitual(text, k)
	case k >= chanceSize, !boundary:
		return k >= chanceSize && !s.habitual(text, k)
	case len(word) == k:
		return s.restartsWord(text, k) && period(overlap) == 0
	case len(word) == len(trimmed):
		// Languages double short words: "had had", "very very".
		return utf8.RuneCount(word) >= 5 && !s.stutters() && !s.habitual(text, k)
	}
	letters := len(bytes.Map(func(r rune) rune {
		if inWord(r) {
			return r
		}
		return -1
	}, overlap))
	phrase := letters >= 5 && len(bytes.Fields(overlap)) >= 2 && inWord(lastRune(trimmed))
	return (phrase || k >= phraseSize && letters > 0) && !s.habitual(text, k)
}

// restartsWord reports whether the k letters that end the text are the start of the word that follows, written again.
func (s *seam) restartsWord(text []byte, k int) bool {
	word := firstWord(text)
	switch letters := utf8.RuneCount(text[:k]); {
	case s.uses(slices.Concat(text[:k], word), false) > 0:
		return false
	case letters >= 3:
		return true
	case unicode.IsUpper(firstRune(word)) && (unicode.IsLower(firstRune(word[k:])) || unicode.IsLower(lastRune(text[:k]))):
		return true
	default:
		return utf8.RuneCount(word) >= letters+2 && s.uses(word, false) > 0 && s.uses(slices.Concat(text[:k], text[:k]), true) == 0
	}
}

// stutters reports whether the document has the same word twice in a row.
func (s *seam) stutters() bool {
	var previous []byte
	for word := range bytes.FieldsSeq(s.before[max(len(s.before)-4*maxQuote, 0):]) {
		if len(firstWord(word)) > 1 && bytes.Equal(firstWord(word), previous) {
			return true
		}
		previous = word
	}
	return false
}

func wordRank(k int) rank {
	if k >= phraseSize {
		return proven
	}
	return restarts
}
