package extract

import (
	"bytes"
	"errors"
	"regexp"

	"github.com/unabridged-go/unabridged/merge"
)

var errSeveral = errors.New("the answer holds several, and no fence says which is meant")

// rank says how surely a value in prose is data.
type rank int

const (
	punctuation rank = iota // a citation, a check box, an index or a link
	numbers                 // a list of numbers, which may still be a citation
	data
)

// candidates are the values of the best rank so far.
type candidates struct {
	first []byte
	rank  rank
	count int
}

func (c *candidates) add(value []byte, r rank) {
	switch {
	case r > c.rank:
		*c = candidates{value, r, 1}
	case r == c.rank && r != punctuation:
		c.count++
	}
}

// inProse returns the one object or array that stands in the prose.
func (f *finder) inProse() ([]byte, error) {
	var found candidates
	for _, text := range f.prose {
		if err := f.search(text, &found); err != nil {
			return nil, err
		}
	}
	switch found.count {
	case 0:
		return nil, errMissing
	case 1:
		return found.first, nil
	}
	return nil, errSeveral
}

// search adds the values in text to found. Broken JSON anywhere is an error, since any value
// near it may be a part of it.
func (f *finder) search(text []byte, found *candidates) error {
	var outside []candidates // what had been found at each bracket that is open and is not JSON
	for i, tried := 0, 0; i < len(text); i++ {
		if c := text[i]; (c == ']' || c == '}') && len(outside) > 0 {
			*found, outside = outside[len(outside)-1], outside[:len(outside)-1]
		}
		if !opens(text[i:]) {
			continue
		}
		if i >= tried {
			n, err := f.measure(text[i:])
			if err == nil {
				if isPiece(text[:i], text[i+n:], len(outside) > 0) {
					return merge.ErrMalformed
				}
				found.add(text[i:i+n], rankOf(text[:i], text[i:i+n], text[i+n:]))
				i += n - 1
				continue
			}
			if !errors.Is(err, merge.ErrMalformed) || likeJSON(text[i:]) || bytes.ContainsAny(text[i+1:i+n], `"]}`) {
				return err
			}
			tried = i + n
		}
		if len(outside) < merge.MaxDepth {
			outside = append(outside, *found)
		}
	}
	return nil
}

// isPiece reports whether the text around a value shows it to be inside a larger, broken one.
func isPiece(before, after []byte, inBracket bool) bool {
	before, after = bytes.TrimRight(before, space), bytes.TrimLeft(after, space)
	if inBracket {
		return bytes.HasSuffix(before, []byte(`":`)) || bytes.HasSuffix(before, []byte(",")) && !startsWithAny(after, "]}")
	}
	rest, comma := bytes.CutPrefix(after, []byte(","))
	rest = bytes.TrimLeft(rest, space)
	member := bytes.HasSuffix(before, []byte(`":`)) || bytes.HasSuffix(before, []byte("},"))
	return startsWithAny(rest, "]}") || member && (comma || len(rest) == 0)
}

func startsWithAny(s []byte, chars string) bool { return len(s) > 0 && bytes.ContainsAny(s[:1], chars) }

// marker matches what prose also writes in brackets: [1], [ ], {}.
var marker = regexp.MustCompile(`^(?:\[\s*\d{0,4}\s*\]|\{\s*\})$`)

func rankOf(before, value, after []byte) rank {
	switch {
	case value[0] == '[' && (isIndexed(before) || startsWithAny(after, "(")):
		return punctuation
	case len(value) < 16 && marker.Match(value):
		if isPresented(before, after) {
			return numbers
		}
		return punctuation
	case len(bytes.Trim(value, "[]0123456789,"+space)) == 0:
		return numbers
	}
	return data
}

// isIndexed reports whether a bracket after this text is a subscript, as in row["id"].
func isIndexed(before []byte) bool {
	if len(before) == 0 {
		return false
	}
	c := before[len(before)-1]
	return c == '_' || c == ']' || c == ')' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// isPresented reports whether a value ends a line, after a colon or by itself.
func isPresented(before, after []byte) bool {
	before, after = bytes.TrimRight(before, " \t`"), bytes.TrimLeft(after, " \t\r`.")
	return (len(before) == 0 || startsWithAny(before[len(before)-1:], ":\n")) && (len(after) == 0 || after[0] == '\n')
}
