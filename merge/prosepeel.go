package merge

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/unabridged-go/unabridged/internal/fence"
	"github.com/unabridged-go/unabridged/internal/scan"
)

// sureRemark is the evidence at which a line is removed although nothing after it overlaps.
const sureRemark = 4

// peel finds what may stand before the text of a part. Once a layer may well be text,
// only overlap, or a code block that is opened twice, can show that it is not.
func (p *proseSeam) peel(at int) layer {
	if p.strayed || isFence(p.fragment) && blankLines(p.head) > 0 || p.inline && p.head[at-1] != '\n' && !scan.Blank(firstLine(p.head[at:])) {
		return layer{}
	}
	l, line := p.layerAt(at), firstLine(p.head[at:])
	if f, ok := fence.Parse(line); p.weak && (!ok || f.Info == "" || p.at.fence.Len == 0) && (p.table == nil || scan.Blank(p.fragment)) {
		l.needs = max(l.needs, proven)
	}
	p.weak = p.weak || l.needs >= proven && !scan.Blank(line)
	return l
}

func (p *proseSeam) layerAt(at int) layer {
	text := p.head[at:]
	if n := blankLines(text); n > 0 {
		return p.blanks(n, at)
	}
	line := p.line(text)
	if len(line) == 0 {
		return layer{}
	}
	if f, ok := fence.Parse(line); ok && len(line) < len(text) && (plainFence(f) || f.Info == p.at.fence.Info) {
		if p.fenced || p.doc.verbatim && f.Info == "" && bytes.Count(p.before, []byte(`"`))%2 == 1 {
			return layer{}
		}
		p.fenced = true
		return p.fenceLayer(f, line, text[len(line):])
	}
	if p.table != nil {
		if n := p.table.repeatedHead(text); n > 0 {
			if p.remarks >= 0 && p.remarks < sureRemark && (p.table.rest(nil).state != open || scan.Blank(p.fragment)) {
				return layer{} // prose before it makes it a second table
			}
			return layer{size: n, needs: doubted}
		}
	}
	if l := p.continuedHeading(line); l.size > 0 {
		return l
	}
	if l := p.ellipsis(text, p.code()); l.size > 0 && (l.size < len(line) || !bytes.ContainsFunc(line, inWord)) {
		if l.remark != "" {
			p.remarks = sureRemark
		}
		p.inline = true
		return l
	}
	if l := p.remark(text, line, at); l.size > 0 {
		return l
	}
	if bytes.HasPrefix(text, []byte("> ")) && bytes.HasPrefix(p.fragment, []byte("> ")) {
		p.inline = true
		return layer{size: 2, needs: recalls}
	}
	if n := indentation(text); n > 0 && !scan.Blank(p.fragment) {
		p.inline = true
		return layer{size: n, needs: proven}
	}
	return layer{}
}

func (p *proseSeam) blanks(n, at int) layer {
	l := layer{size: n, needs: never}
	switch {
	case p.table != nil && (scan.Blank(p.fragment) || bytes.Count(p.head[at:at+n], []byte("\n")) > 1) && p.rowFollows(p.head[at+n:]):
		l.needs = fits // only a row can fit, and a blank line would cut it off from its table
	case p.remarks >= 2:
		l.needs = restarts
	case scan.Blank(p.fragment) || len(p.fragment) >= chanceSize || at == 0 && p.repeatsAbove(p.head[n:]):
		l.needs = proven
	}
	return l
}

// repeatsAbove reports whether text begins with a good stretch of the last whole line, where the cut one did not.
func (p *proseSeam) repeatsAbove(text []byte) bool {
	above := p.above()
	return commonPrefix(above, text) >= 2*chanceSize && !bytes.HasPrefix(text, p.fragment)
}

// rowFollows reports whether text begins with a row, and has enough after it to show that the row heads no table.
func (p *proseSeam) rowFollows(text []byte) bool {
	line := p.line(text)
	next := p.line(text[len(line):])
	return p.table.rule.end > 0 && scan.Pipes(line) > 0 && (!p.cut || bytes.HasSuffix(next, []byte("\n")) || bytes.ContainsFunc(next, alphanumeric))
}

// remark returns the layer of a line that may talk about the document. The evidence is added up:
// its shape, a blank line after it, a clash with the cut sentence and, last, its words.
func (p *proseSeam) remark(text, line []byte, at int) layer {
	level, _ := scan.Heading(line)
	_, listed := scan.ListItem(line)
	if len(line) > scan.MaxChatter || len(line) == len(text) || level > 0 || listed || edged(line) || p.remarks >= 0 && p.remarks < 2 {
		return layer{}
	}
	cues, chatter, comment := p.cued(line), scan.Chatter(line), isComment(line)
	if bytes.ContainsAny(line, "{}=\"") || !chatter && !comment && !scan.Blank(p.fragment) && !p.clashes(text) {
		cues = 0 // it is code, or the rest of the cut line
	}
	if first := firstRune(line); unicode.IsLower(first) && (cues == 0 || !scan.Blank(p.fragment)) ||
		scan.IsSpace(line[0]) && (cues == 0 || !p.code()) {
		return layer{}
	}
	evidence := 0
	if scan.Introduces(line) || scan.Placeholder(line) {
		evidence++
	}
	rest := text[len(line):]
	next, fenced := fence.Parse(firstLine(rest))
	if p.setOff(text, line) && (chatter || inWord(firstRune(line)) || cues > 0) && (!fenced || p.at.fence.Len == 0 || !next.Closes(p.at.fence)) {
		evidence++
		chatter = chatter || bytes.Count(line, []byte(" ")) >= 3 && !bytes.ContainsAny(line, "(){}=;`")
	}
	if chatter && evidence == 1 && p.code() && scan.Introduces(line) && bytes.Count(line, []byte(" ")) >= 2 {
		evidence++
	}
	rest = rest[blankLines(rest):]
	if at == 0 && chatter && p.clashes(text) && !bytes.ContainsAny(line, "[]`=_") && (bytes.IndexByte(line, ' ') > 0 || cues > 0 || evidence > 0) {
		evidence = max(evidence+1, 2)
		if !p.code() && (unicode.IsLower(firstRune(rest)) || indentation(rest) == 1) {
			evidence += 1 + min(blankLines(text[len(line):]), 1) // the cut sentence goes on below
		}
	}
	if at == 0 && evidence > 0 && chatter && p.splitsBlock(rest) {
		evidence += 3
	}
	brief := utf8.RuneCount(line) <= 32 && bytes.Count(bytes.TrimSpace(line), []byte(" ")) < 4
	switch {
	case cues == 0 || len(line) > 120 || !chatter && !brief:
	case cues > 1:
		evidence += 3
	case comment && brief && p.at.fence.Len > 0:
		evidence += sureRemark
	case brief && (chatter && !scan.Sentence(line) || scan.Blank(p.fragment) && !chatter && !bytes.ContainsAny(line, "\"“«„「?？!！")):
		evidence += 3
	default:
		if evidence++; evidence == sureRemark-1 && len(line) <= 64 && scan.SentenceEnd(line, 0) < 0 && at == 0 && scan.Blank(p.fragment) {
			p.wary = "the part begins with a line that may be a remark about the cut"
		}
	}
	l := layer{size: len(line), remark: string(bytes.TrimSpace(line))}
	switch {
	case evidence >= sureRemark:
		l.needs = doubted
	case p.table != nil && p.table.rule.end > 0 && (chatter || evidence > 0):
		l.needs = fits
	case evidence >= 2:
		l.needs = restarts
	case chatter && (evidence == 1 || at > 0):
		l.needs = proven
	case chatter:
		l.needs = never
	default:
		return layer{}
	}
	p.remarks = max(p.remarks, evidence)
	return l
}

func isComment(line []byte) bool {
	line = bytes.TrimSpace(line)
	return slices.ContainsFunc([]string{"//", "/*", "#", "-- ", "<!--"}, func(mark string) bool { return bytes.HasPrefix(line, []byte(mark)) })
}

// splitsBlock reports whether the seam is directly below a table row or list item, and rest goes on with that table or list.
func (p *proseSeam) splitsBlock(rest []byte) bool {
	if len(p.fragment) > 0 || p.at.previous.end != len(p.before) || p.at.fence.Len > 0 {
		return false
	}
	if p.table != nil {
		return p.table.rule.end > 0 && edged(rest)
	}
	last, wasItem := scan.ListItem(p.before[p.at.previous.start:])
	item, isItem := scan.ListItem(rest)
	return wasItem && isItem && last.Mark == item.Mark && last.Indent == item.Indent && (!item.Ordered() || item.Number > 1) &&
		blankLines(p.head[len(firstLine(p.head)):]) > 0
}

// continuedHeading returns the layer of a heading that names an open section again.
func (p *proseSeam) continuedHeading(line []byte) layer {
	level, title := scan.Heading(line)
	if level == 0 {
		return layer{}
	}
	within := 7
	for i, heading := range slices.Backward(p.doc.headings) {
		depth, open := scan.Heading(p.before[heading.start:heading.end])
		if depth >= within {
			continue
		}
		within = depth
		mark, ok := bytes.CutPrefix(title, open)
		if mark = bytes.TrimSpace(mark); !ok || len(open) == 0 || len(mark) > 0 && alphanumeric(firstRune(mark)) && p.cued(mark) == 0 {
			continue
		}
		l := layer{size: len(line), needs: restarts, remark: string(title)}
		midLine := bytes.ContainsFunc(p.fragment, alphanumeric) && p.fragment[0] != '#'
		switch {
		case p.cued(mark) > 0, midLine && (scan.Placeholder(mark) || len(mark) == 0):
			l.needs = doubted
		case i == len(p.doc.headings)-1 && level == depth && oneWordLabel(mark) && p.at.previous.end == len(p.before) && hasBlankLine(p.lookBack()):
			l.needs = doubted // a real heading would have the document's blank line above it
		case p.table != nil && len(mark) > 0 && scan.Blank(p.fragment) && i == len(p.doc.headings)-1 && line[0] == p.head[0]:
			l.needs = fits
		}
		if l.needs < restarts {
			p.remarks = sureRemark
		}
		return l
	}
	return layer{}
}

func oneWordLabel(mark []byte) bool {
	return scan.Placeholder(mark) && !bytes.ContainsFunc(mark, func(r rune) bool { return unicode.IsDigit(r) || unicode.IsSpace(r) })
}
