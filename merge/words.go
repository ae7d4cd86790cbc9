package merge

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/unabridged-go/unabridged/internal/scan"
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
	before := s.before[max(len(s.before)-maxWindow, 0):]
	before = before[:len(before)-len(lastWord(before))]
	after := bytes.TrimLeft(s.head[:min(len(s.head), maxWindow)], ".…")
	after = after[len(firstWord(after)):]
	if !s.final || s.cut {
		after = after[:len(after)-len(lastWord(after))]
	}
	n := 0
	for _, spelling := range spellings(text) {
		for _, side := range [...][]byte{before, after} {
			for at := range offsets(side, spelling) {
				if !inWord(lastRune(side[:at])) && (open || !inWord(firstRune(side[at+len(spelling):]))) {
					if n++; n == 3 {
						return n
					}
				}
			}
		}
	}
	return n
}

// spellings returns a word as it is, in lower case, and with a capital.
func spellings(word []byte) [][]byte {
	if len(word) == 0 {
		return nil
	}
	lower := bytes.ToLower(word)
	first, size := utf8.DecodeRune(lower)
	all := [][]byte{word, lower, append(utf8.AppendRune(nil, unicode.ToTitle(first)), lower[size:]...)}
	slices.SortFunc(all, bytes.Compare)
	return slices.CompactFunc(all, bytes.Equal)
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
	case k < chanceSize && bytes.IndexByte([]byte("/.,;|_-\t"), overlap[0]) >= 0 && at > 0 && s.before[at-1] != '\n',
		indentation(overlap) > 1 && at > 0 && !scan.IsSpace(s.before[at-1]):
		return false // nobody takes up a text at a separator
	case unspaced(firstRune(overlap)):
		return (runes >= 4 || runes == 3 && (boundary || firstRune(overlap) >= 0x3000)) && !s.habitual(text, k)
	case k >= chanceSize, !boundary:
		return k >= chanceSize && !s.habitual(text, k)
	case len(word) == k:
		return period(overlap) == 0 && s.restartsWord(text, k)
	case len(word) == len(trimmed):
		// Languages double short words: "had had", "very very".
		return utf8.RuneCount(word) >= 5 && !s.stutters() && !s.habitual(text, k)
	}
	words := bytes.FieldsFunc(overlap, func(r rune) bool { return !inWord(r) })
	letters := len(bytes.Join(words, nil))
	phrase := letters >= 5 && len(words) >= 2 && (k >= 8 || bytes.IndexByte(trimmed, ' ') > 0) && inWord(lastRune(trimmed))
	lineStart := at > 0 && s.before[at-1] == '\n' && k >= 3 && letters > 0 && bytes.IndexByte(overlap, '\n') < 0
	return (phrase || lineStart || k >= phraseSize && letters > 0) && !s.habitual(text, k)
}

// restartsWord reports whether the k letters that end the text are the start of the word that follows, written again.
func (s *seam) restartsWord(text []byte, k int) bool {
	word := firstWord(text)
	switch letters := utf8.RuneCount(text[:k]); {
	case s.uses(slices.Concat(text[:k], word), false) > 0:
		return false
	case letters <= 4 && letters == k && len(word) == k && k < len(text) && !unicode.IsUpper(firstRune(word)) && s.uses(word, false) == 0:
		if letters >= 3 {
			s.wary = "a short word is written twice, or is half of one such as \"murmur\""
		}
		return false
	case letters >= 3:
		return true
	case unicode.IsUpper(firstRune(word)) && (unicode.IsLower(firstRune(word[k:])) || unicode.IsLower(lastRune(text[:k]))):
		return true
	default:
		return utf8.RuneCount(word) >= letters+2 && s.uses(word, false) > 0 && s.uses(slices.Concat(text[:k], text[:k]), true) == 0
	}
}

// interrupts reports whether a sentence begins right against a word of another, in a document that has no such word.
func (s *seam) interrupts(text []byte) bool {
	left, right := lastWord(s.before), firstWord(text)
	if len(left) < 2 || bytes.ContainsFunc(left, unicode.IsUpper) && !s.loneSentence(text) || !unicode.IsLower(lastRune(left)) ||
		!unicode.IsUpper(firstRune(right)) || !bytes.HasPrefix(text[len(right):], []byte(" ")) || s.uses(slices.Concat(left, right), true) > 0 {
		return false
	}
	recent := s.nearby()
	return s.loneSentence(text) || len(text) >= phraseSize && bytes.Contains(recent, text[:phraseSize]) && !s.pairsWords(left, right)
}

const onlyTalk = "the part is only a remark, and the text before it was cut"

// loneSentence reports whether the whole part is a few sentences of talk, such as a refusal.
func (s *seam) loneSentence(text []byte) bool {
	if len(text) < len(s.head) || len(text) > scan.MaxChatter || scan.IsSpace(text[0]) || !inWord(firstRune(text)) {
		return false
	}
	line := s.line(text)
	if !scan.Sentence(line) || scan.Tight(text) > 0 || bytes.ContainsAny(text, "`|{}") {
		return false
	}
	s.more()
	worded := bytes.Count(line, []byte(" ")) >= 2 || unspaced(firstRune(line))
	return s.stops() && worded && (scan.Blank(text[len(line):]) || declines(line))
}

// stutters reports whether the document has the same word twice in a row.
func (s *seam) stutters() bool {
	var previous []byte
	for word := range bytes.FieldsSeq(s.nearby()) {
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
	return recalls
}
