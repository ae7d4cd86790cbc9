package merge

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/unabridged-go/unabridged/internal/fence"
	"github.com/unabridged-go/unabridged/internal/scan"
)

// natural reports whether white space or punctuation already parts the text from what is before it.
func (p *proseSeam) natural(text []byte) bool {
	return !alphanumeric(lastRune(p.before)) || scan.IsSpace(text[0]) || scan.IsSpace(p.head[0])
}

// clashes reports whether a sentence begins right against the text before it.
func (p *proseSeam) clashes(text []byte) bool {
	left := lastRune(p.before)
	return unicode.IsUpper(firstRune(text)) && (alphanumeric(left) || bytes.ContainsRune([]byte(".,;:!?)|`"), left))
}

// code reports whether the seam is in a code block, in inline code, or on a line that looks like a statement.
func (p *proseSeam) code() bool {
	return p.at.fence.Len > 0 || bytes.Count(p.fragment, []byte("`"))%2 == 1 ||
		bytes.ContainsAny(p.fragment, "{}=;\t") || bytes.HasPrefix(p.fragment, []byte("    ")) || inCall(p.fragment)
}

// inCall reports whether a line ends inside the brackets of a call.
func inCall(line []byte) bool {
	at := bytes.LastIndexAny(line, "()")
	return at > 0 && line[at] == '(' && alphanumeric(lastRune(line[:at]))
}

// junction reads text that repeats nothing, and puts in a line end or a space that was dropped.
func (p *proseSeam) junction(text []byte) reading {
	r := p.exact()
	if p.endsHeader(p.fragment, text) {
		return p.onNewLine()
	}
	if p.onlyTalk(text) {
		return p.onNewLine().doubt(onlyTalk)
	}
	if len(bytes.Trim(p.fragment, " \t>")) == 0 || p.doc.verbatim && !p.last.stopped {
		return r
	}
	if found := p.newBlock(text); found.rank > unfit {
		return found
	}
	if p.last.stopped && !scan.IsSpace(text[0]) && !p.doc.verbatim && !unicode.IsLower(firstRune(text)) {
		return p.onNewLine()
	}
	if p.remarks >= 2 && p.clashes(text) && !p.code() {
		if r = p.onNewLine(); alphanumeric(lastRune(p.before)) && p.fragment[0] != '#' && p.lastItem().Len == 0 {
			return r.doubt("the cut sentence is abandoned, and another begins")
		}
		return r
	}
	if !p.code() && p.interrupts(text) {
		return p.onNewLine().doubt("the cut sentence is abandoned, and another begins")
	}
	if r.habit = resuming; p.lacksSpace(text) || !p.code() && p.spacesNumber(text) {
		r.insert, r.reason = " ", missingSpace
	}
	return r
}

// onlyTalk reports whether a part that follows a cut is a remark, in the place of the text that was due.
func (p *proseSeam) onlyTalk(text []byte) bool {
	if p.last.stopped || !p.loneSentence(text) {
		return false
	}
	unfinished := p.clashes(text) && alphanumeric(lastRune(p.before)) && p.uses(slices.Concat(lastWord(p.before), firstWord(text)), true) == 0
	return declines(firstLine(text)) || p.at.fence.Len > 0 && p.at.fence.Lang() != "" ||
		unfinished && bytes.Count(text, []byte(" ")) >= 3 && p.fragment[0] != '#'
}

// newBlock reads text that begins as only a line does, although the cut line has not ended.
func (p *proseSeam) newBlock(text []byte) reading {
	cut, line := bytes.TrimSpace(p.fragment), p.line(text)
	if !bytes.ContainsFunc(cut, alphanumeric) && !isFence(cut) && (p.at.fence.Len == 0 || !isFence(line)) || blankLines(text) > 0 {
		return reading{}
	}
	r := p.onNewLine()
	if p.fragment[len(p.fragment)-1] == '\r' {
		return r
	}
	spaced := p.fragment[len(p.fragment)-1] == ' '
	ended := bytes.ContainsRune([]byte(".:!?。：！？)*`\""), lastRune(cut))
	f, fenced := fence.Parse(line)
	level, _ := scan.Heading(line)
	cutLevel, _ := scan.Heading(cut)
	item, listed := scan.ListItem(line)
	switch {
	case fenced && !spaced && len(line) < len(text) && plainFence(f) && cut[len(cut)-1] != f.Char &&
		bytes.Count(cut, bytes.Repeat([]byte{f.Char}, 3))%2 == 0:
		if p.at.fence.Len == 0 || f.Closes(p.at.fence) {
			return r
		}
	case fenced && !spaced && p.at.fence.Len > 0 && f.Closes(p.at.fence) && cut[len(cut)-1] != f.Char:
		return r
	case p.code():
		return p.nextStatement(cut, text)
	case level > 0 && !spaced && cut[len(cut)-1] != '#' && (level > 1 || ended):
		if hasBlankLine(p.lookBack()) {
			r.insert += r.insert
		}
		if !ended && cutLevel == 0 && p.lastItem().Len == 0 && !edged(cut) {
			return r.doubt("the cut line is abandoned, and a heading begins")
		}
		return r
	case listed && p.bareMarker(cut) && item.Number == p.at.item.Number+2:
		return r.doubt("the cut item is abandoned, and another begins")
	case cut[0] == '>' && !spaced && bytes.HasPrefix(line, []byte("> ")) && bytes.Count(cut, []byte("<")) == 0 &&
		!bytes.ContainsRune([]byte("-="), lastRune(cut)):
		return r
	case listed && !spaced:
		return p.nextItem(cut, item, ended || cutLevel > 0)
	case edged(cut) && scan.TableRule(line) && edged(line) && !scan.TableRule(cut) && scan.Pipes(line) == scan.Pipes(cut) && cut[len(cut)-1] == '|':
		return r
	case cutLevel > 0 && p.clashes(text) && unicode.IsLower(lastRune(cut)) &&
		(len(line) > 80 || scan.Sentence(line) && bytes.Count(line, []byte(" ")) > 2) &&
		p.uses(slices.Concat(lastWord(cut), firstWord(text)), false) == 0:
		return r
	}
	return p.nextStatement(cut, text)
}

// bareMarker reports whether the cut line is only the number of the next item.
func (p *proseSeam) bareMarker(cut []byte) bool {
	item, ok := scan.ListItem(slices.Concat(cut, []byte(" ")))
	return ok && item.Len == len(cut)+1 && item.Ordered() && item.Number == p.at.item.Number+1
}

// plainFence reports whether a fence has no more than a language after it, unlike marks inside a line of code.
func plainFence(f fence.Fence) bool { return !strings.ContainsAny(f.Info, ` "()`) }

// nextItem reads a list item that follows the cut line with no line end between.
func (p *proseSeam) nextItem(cut []byte, item scan.Item, ended bool) reading {
	last, r := p.lastItem(), p.onNewLine()
	switch {
	case item.Mark == '*' && bytes.Count(cut[min(len(cut), 1):], []byte("*"))%2 == 1, item.Mark == '*' && cut[len(cut)-1] == '*':
		return reading{} // it ends an emphasis
	case item.Mark == ')' && bytes.Count(cut, []byte("(")) > bytes.Count(cut, []byte(")")):
		return reading{}
	case item.Indent > 0 && (item.Indent == 1 || last.Len == 0), cut[len(cut)-1] == item.Mark && !item.Ordered():
		return reading{}
	case last.Len == 0:
		if !ended || item.Number > 1 || cut[len(cut)-1] != ':' {
			return reading{}
		}
	case item.Mark != last.Mark:
		return reading{}
	case !item.Ordered() || item.Number == last.Number+1:
		if p.cutMidWord() {
			return r.doubt("the cut item is abandoned, and another begins")
		}
	case unicode.IsDigit(lastRune(cut)) || !inWord(lastRune(cut)) && !ended || len(cut) > 1 && unicode.IsDigit(rune(cut[len(cut)-2])):
		return reading{} // the rest of a number that ends a sentence
	case item.Number != 1 && item.Number != last.Number+2:
		return reading{}
	case item.Number != 1:
		return r.doubt("the list skips a number")
	}
	return r
}

// cutMidWord reports whether the last word is, in this document, only ever the start of a longer one.
func (p *proseSeam) cutMidWord() bool {
	word := lastWord(p.before)
	return len(word) > 0 && !unspaced(lastRune(word)) && p.uses(word, false) == 0 && p.uses(word, true) > 0
}

// nextStatement reads text that begins as both the cut line and the one above it do.
func (p *proseSeam) nextStatement(cut, text []byte) reading {
	above := bytes.TrimSpace(p.above())
	fresh := text[indentation(text):]
	same := min(commonPrefix(cut, fresh), commonPrefix(above, fresh))
	left := lastRune(p.before)
	switch {
	case p.indents(text):
		return p.onNewLine()
	case same < 8 || indentation(text) != indentation(p.fragment) || bytes.Contains(above[1:], fresh[:same]) || bytes.Contains(cut[1:], fresh[:same]):
		return reading{}
	case left == lastRune(above) && !alphanumeric(left), unicode.IsDigit(left) && unicode.IsDigit(lastRune(above)):
		return p.onNewLine()
	case alphanumeric(left) && !unspaced(left) && p.code():
		return p.onNewLine().doubt("the cut line is abandoned, and another begins")
	}
	return reading{}
}

// indents reports whether text begins with indentation, in a document that has no such gaps inside its lines.
func (p *proseSeam) indents(text []byte) bool {
	n, own := indentation(text), indentation(p.fragment)
	if n == 0 || n == len(text) || n < 4 && text[0] != '\t' || scan.IsSpace(text[n]) || scan.IsSpace(p.fragment[len(p.fragment)-1]) {
		return false
	}
	comment := text[n] == '#' || text[n] == '/' || text[n] == '|'
	near := max(n-own, own-n) <= 4 && (own > 0 && text[0] == p.fragment[0] || own == 0 && bytes.ContainsRune([]byte(":{(["), lastRune(p.fragment)))
	return near && !comment && !innerGap.Match(p.nearby()) && !innerGap.Match(text[:min(len(text), needleSize)])
}

var innerGap = regexp.MustCompile(`\S(\t|   )[ \t]*[^\s#/]`)
