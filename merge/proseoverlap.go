package merge

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/unabridged-go/unabridged/internal/fence"
	"github.com/unabridged-go/unabridged/internal/scan"
)

// byOverlap takes the longest overlap that is no chance. Unsure says that one was left in, as likely data.
func (p *proseSeam) byOverlap(text []byte, lengths []int) (_ reading, unsure bool) {
	for _, k := range lengths {
		at := len(p.before) - k
		lineStart := at == 0 || p.before[at-1] == '\n' || at == scan.SkipBOM(p.before)
		switch {
		case at == p.at.line && (k < chanceSize || scan.Blank(text[:k])), at == p.at.unit && k < chanceSize && !unspaced(firstRune(text)):
			if p.restartsLine(text, k) {
				r := p.restarting(text, k)
				if utf8.RuneCount(bytes.TrimSpace(text[:k])) < 3 && !p.introduced() {
					r.rank = fits
				}
				return r, unsure
			}
		case k >= phraseSize && p.habitual(text, k):
			unsure = unsure || p.boundary(at) && bytes.ContainsFunc(text[:k], alphanumeric) || lineStart && k >= chanceSize
		case k >= chanceSize && at > p.at.line && !bytes.ContainsFunc(text[:k], alphanumeric):
			unsure = unsure || !scan.IsSpace(text[0])
		case at == p.at.line:
			return p.restarting(text, k), unsure
		case at < p.at.line && k < chanceSize && (text[0] == '\n' || text[0] == '\r'):
			if p.repeatsLineEnd(text, k) {
				return p.overlapping(k, restarts, "repeats the last line end"), unsure
			}
		case lineStart && at < p.at.line && k >= 8 && (!scan.Blank(p.fragment) || p.remarks >= 2) && !p.habitual(text, k):
			return p.overlapping(k, max(restarts, wordRank(k)), "repeats the last lines"), unsure
		case p.repeatsWords(text, k):
			return p.overlapping(k, wordRank(k), "repeats the last words"), unsure
		}
	}
	return reading{}, unsure
}

// repeatsLineEnd reports whether a short overlap that begins with a line end is a repeat.
// It may also be that the cut line is whole, and that the next begins as it does.
func (p *proseSeam) repeatsLineEnd(text []byte, k int) bool {
	earlier := p.before[:len(p.before)-k]
	afterBlank := bytes.HasSuffix(earlier, []byte("\n")) || blankLines(text[:k]) > len(lineEnd(earlier))
	if scan.Blank(text[:k]) {
		wide := slices.Concat(text[:k], []byte(lineEnd(earlier)), text[:1])
		return p.opts.Guided && (p.last.habit != resuming || len(p.doc.headings) > 0) && afterBlank && !p.code() && !scan.Blank(text) && !bytes.Contains(p.lookBack(), wide)
	}
	if afterBlank && len(earlier) == p.done && (p.mayObey() || k == len(text) && p.final) {
		return true // it goes back to the end of the committed text
	}
	if len(bytes.TrimLeft(text[:k], "\r\n")) != len(p.fragment) || scan.Blank(firstLine(text[k:])) && k < phraseSize {
		return k >= phraseSize && bytes.ContainsFunc(text[:k], inWord) && !scan.Blank(p.fragment) && !p.habitual(text, k)
	}
	_, listed := scan.ListItem(p.fragment)
	switch {
	case p.code() || !bytes.ContainsFunc(p.fragment, alphanumeric):
		return afterBlank && (p.mayObey() || !p.code() && (bytes.HasSuffix(p.fragment, []byte(" ")) || bytes.ContainsRune([]byte(" #"), firstRune(text[k:]))))
	case afterBlank && bytes.Contains(p.lookBack(), text[:min(k+1, len(text))]) && !scan.Blank(firstLine(text[k:])):
		return true // earlier lines begin so and go on
	case afterBlank && (!listed || k >= phraseSize && (alphanumeric(firstRune(text[k:])) || p.opts.Guided)):
		return true
	}
	return p.last.habit == repeating && p.opts.Guided || p.cutMidWord() && !scan.Blank(firstLine(text[k:])) && p.uses(lastWord(p.before), true) > 1
}

// introduced reports whether what has been peeled is clearly a preamble.
func (p *proseSeam) introduced() bool { return p.remarks >= sureRemark || p.remarks >= 2 && p.fenced }

// restartsLine reports whether a short line or sentence, which text begins with, is written again.
func (p *proseSeam) restartsLine(text []byte, k int) bool {
	cut := text[:k]
	marks := len(text) - len(bytes.TrimLeft(text, string(cut[k-1:])))
	begins := func(start []byte) bool {
		start = slices.Concat([]byte("\n"), start)
		return bytes.Contains(p.lookBack(), start) || bytes.Contains(text[:min(len(text), firstWindow)], start)
	}
	doubled := slices.Concat(cut, text[:min(k+1, len(text))])
	switch trimmed := bytes.TrimSpace(cut); {
	case p.introduced() && cut[k-1] != '#':
		return true // a writer who stops to introduce the part starts the line again
	case p.opts.Guided && p.last.habit == repeating && period(trimmed) == 0 && len(trimmed) > 0 && bytes.IndexByte([]byte("`~#"), cut[k-1]) < 0:
		return true
	case len(trimmed) == 0:
		return p.reindents(text, k, begins)
	case len(bytes.Trim(trimmed, "#")) == 0 && cut[k-1] == '#':
		return p.restartsHeading(k, marks)
	case marks >= k && (cut[0] == '`' || cut[0] == '~'):
		return p.restartsFence(text, k, marks)
	case len(firstWord(cut)) == k && !unspaced(firstRune(cut)):
		asked := p.mayObey() && len(firstWord(text)) > k && p.uses(slices.Concat(cut, firstWord(text)), false) == 0
		return period(cut) == 0 && (asked || p.restartsWord(text, k))
	case begins(doubled):
		return false
	case indentation(cut) > 1 || cut[0] == '\t':
		return true // its indentation would stand inside the line
	case cut[0] == '-' && k <= 3 && marks == 3 && scan.Blank(firstLine(text[3:])):
		return bytes.HasPrefix(p.before, firstLine(text)) || begins(firstLine(text))
	case k < 3 && commonPrefix(p.above(), text) >= k+3 && alphanumeric(firstRune(cut)):
		return true // the line above begins just so
	case unicode.IsDigit(firstRune(trimmed)) && len(bytes.TrimFunc(trimmed, unicode.IsDigit)) == 0:
		item, ok := scan.ListItem(text)
		return ok && item.Number == p.at.item.Number+1
	case period(trimmed) > 0 || utf8.RuneCount(trimmed) < 3:
		if first := firstRune(cut); first > unicode.MaxASCII && period(cut) == 0 {
			return utf8.RuneCount(cut) > 1 || unicode.Is(unicode.Pi, first) || firstRune(text[k:]) == ' ' ||
				p.mayObey() && inWord(first)
		}
		_, listed := scan.ListItem(text)
		return cut[k-1] == ' ' && period(cut) == 0 || listed && cut[0] != '*' || string(cut) == "**" && marks == 2
	}
	return !p.habitual(text, k)
}

// restartsFence reports whether the k marks that were cut are among the marks that the part begins with.
// The other fence of the block says how many there should be.
func (p *proseSeam) restartsFence(text []byte, k, marks int) bool {
	if marks < 3 || p.at.fence.Len > 0 && (k+marks == p.at.fence.Len || marks == p.at.fence.Len) {
		return marks >= 3 && marks == p.at.fence.Len
	}
	restarted := false
	for line := range bytes.Lines(text[len(firstLine(text)):min(len(text), maxWindow)]) {
		if f, ok := fence.Parse(line); ok && f.Char == text[0] && f.Info == "" && bytes.HasSuffix(line, []byte("\n")) {
			if f.Len == k+marks {
				return false
			}
			restarted = restarted || f.Len == marks
		}
	}
	if k < 3 && len(text) < 4*maxQuote {
		p.more()
	}
	return k >= 3 || restarted || p.last.habit == repeating || p.opts.Guided && p.last.habit == unknownHabit
}

// reindents reports whether the indentation that was cut is written again: twice, it would be deeper than any seen or called for.
func (p *proseSeam) reindents(text []byte, k int, begins func([]byte) bool) bool {
	above := p.above()
	own, previous, step := indentation(text), indentation(above), p.indentStep(text)
	_, listed := scan.ListItem(text)
	_, underItem := scan.ListItem(above)
	switch last := lastRune(bytes.TrimSpace(above)); {
	case p.opts.Guided && p.last.habit == repeating:
		return true
	case own < len(text) && (bytes.IndexByte([]byte("})]"), text[own]) >= 0 || bytes.HasPrefix(text[own:], []byte("</")) && last != '>') &&
		!bytes.ContainsRune([]byte("{(["), last):
		return own == previous-step
	case own == previous && own < len(text) && !bytes.ContainsRune([]byte(":{([>"), last) && p.mayObey() &&
		!begins(slices.Concat(text[:k], text[:own])):
		return true // it was asked to start again, and no line is as deep as both would make it
	case own == len(text) || scan.IsSpace(text[own]) || listed || underItem || text[own] == '*':
		return false
	case step > 1 && own%step == 0 && (k+own)%step != 0 && previous%step == 0 && own <= previous+step && last != ',':
		return true
	case bytes.ContainsRune([]byte(":{(["), last):
		return own == previous+step
	case bytes.Contains(above, []byte("//")) || bytes.Contains(above, []byte("#")) ||
		!alphanumeric(last) && !bytes.ContainsRune([]byte(")]};\"'"), last):
		return own == previous && p.last.habit == repeating
	}
	return own == previous && (p.last.habit == repeating || k <= own && !begins(slices.Concat(text[:k], text[:own])) ||
		p.at.kind() == plainLine && !alphanumeric(lastRune(bytes.TrimSpace(above))))
}

// indentStep returns the least indentation on either side of the seam, as the size of one level.
func (p *proseSeam) indentStep(text []byte) int {
	if text[0] == '\t' {
		return 1
	}
	step := 4
	for _, side := range [][]byte{p.before[max(p.at.line-maxSampled, 0):p.at.line], text[len(firstLine(text)):min(len(text), max(firstWindow, len(firstLine(text))))]} {
		for line := range bytes.Lines(side[len(firstLine(side)):]) {
			if n := indentation(line); n > 1 && n < len(line) && !scan.Blank(line) {
				step = min(step, n)
			}
		}
	}
	return step
}

// restartsHeading reports whether the k marks that were cut are among the marks that the part begins with.
func (p *proseSeam) restartsHeading(k, marks int) bool {
	var used [8]int
	last := 1
	for _, heading := range p.doc.headings {
		last, _ = scan.Heading(p.before[heading.start:heading.end])
		used[last]++
	}
	switch {
	case k+marks > 6:
		return true
	case used[k+marks] > 2*used[marks]:
		return false
	case used[k+marks] == 0 && marks > 1 && (k+marks > last+1 || p.opts.Guided && used[marks] > 3):
		return true
	}
	return p.last.habit == repeating || p.opts.Guided && p.last.habit == unknownHabit && used[marks] > max(used[k+marks], 1)
}
