package merge

import (
	"bytes"
	"unicode"

	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/internal/fence"
	"github.com/unabridged-go/unabridged/internal/scan"
)

// fenceLayer returns the layer of a fence that opens again what is open, or wraps the part.
func (p *proseSeam) fenceLayer(f fence.Fence, line, rest []byte) layer {
	if cut := bytes.TrimSpace(p.fragment); len(cut) > 0 && cut[len(cut)-1] == f.Char && len(bytes.Trim(cut, string(f.Char))) == 0 {
		return layer{} // the marks may belong together
	}
	l, open := layer{size: len(line), needs: restarts}, p.at.fence
	midLine := !scan.Blank(p.fragment)
	if !midLine {
		l.needs = proven
	}
	switch {
	case open.Len == 0:
		if !p.at.wrapped {
			l.wrapper = f
		}
		cutShort := midLine && blankLines(p.head) == 0 && (alphanumeric(lastRune(p.fragment)) || lastRune(p.fragment) == ' ') &&
			p.fragment[0] != '#' && !isFence(p.fragment)
		switch {
		case isMarkdown(f) && (p.at.wrapped || cutShort ||
			!scan.Introduces(p.above()) && !bytes.Contains(p.lookBack(), bytes.TrimSpace(line)) &&
				p.wraps(f, rest)):
			l.needs = doubted
		case p.remarks == 0, p.remarks == 1:
		case cutShort && (p.remarks >= sureRemark || (p.remarks > 0 || p.code()) && p.wraps(f, rest) ||
			(unicode.IsLower(firstRune(rest)) || indentation(rest) == 1) && f.Info == ""), p.inSource() && p.wraps(f, rest), p.doc.verbatim &&
			scan.MayBeData(p.before):
			l.needs = doubted
		case p.table != nil && p.table.rule.end > 0:
			l.needs = fits
		}
	case f.Char != open.Char || f.Len < open.Len:
		// It can neither close nor reopen the block, unless what follows shows otherwise.
		if !midLine && p.remarks < 2 {
			return layer{}
		}
	case f.Info != "":
		if !isMarkdown(open) || isMarkdown(f) || midLine {
			l.needs = doubted
		}
	case p.remarks >= 2 || !p.closes(rest):
		l.needs, l.then = doubted, func() { p.doc.guessed = true }
	case !midLine && !scan.Blank(firstLine(rest)):
		p.doc.guessed = p.doc.guessed || p.cut && !p.opts.Guided
	}
	return l
}

// inSource reports whether the document is source code so far, in which a fence has no place.
func (p *proseSeam) inSource() bool {
	above := bytes.TrimSpace(p.above())
	indented := indentation(p.fragment) > 0 || indentation(p.before[p.at.previous.start:]) > 0
	statement := bytes.ContainsAny(above, "(={;") && !scan.Sentence(above) && !scan.Introduces(above)
	return p.at.opener.end == 0 && p.at.kind() == plainLine && (p.named == format.Text || len(p.doc.headings) == 0) && statement &&
		(indented || bytes.ContainsRune([]byte(";{}"), lastRune(above)))
}

// wraps reports whether the block that a fence opens holds the whole part: nothing but a clear sign-off follows it.
func (p *proseSeam) wraps(open fence.Fence, rest []byte) bool {
	inner := false
	for at := 0; at < min(len(rest), maxWindow); {
		line := firstLine(rest[at:])
		at += len(line)
		if f, ok := fence.Parse(line); ok && f.Char == open.Char && !inner && f.Closes(open) {
			after := rest[at:]
			if len(after) <= maxSignOff {
				p.more()
			}
			ends, signOff := p.stops(), scan.Sentence(after) && !hasBlankLine(bytes.TrimSpace(after))
			if ends && signOff && p.remarks < 2 && isMarkdown(open) {
				p.wary = "the part may be a block of Markdown and a sentence, or a wrapper and a sign-off"
				return false
			}
			return ends && (scan.Blank(after) || signOff)
		} else if ok {
			inner = f.Info != ""
		}
	}
	if len(rest) < 4*maxQuote {
		p.more()
	}
	return true
}

// closes reports whether a bare fence ends the open block, to judge by whether the fences after it then pair up.
func (p *proseSeam) closes(rest []byte) bool {
	if scan.Blank(p.line(rest)) {
		return true
	}
	inside, bare := false, 0
	for line := range bytes.Lines(rest[:min(len(rest), maxWindow)]) {
		f, ok := fence.Parse(line)
		switch {
		case !ok || f.Char != p.at.fence.Char:
		case f.Info != "":
			return !inside
		default:
			inside = !inside
			bare++
		}
	}
	if len(rest) < 4*maxQuote || bare > 0 {
		p.more()
	}
	if p.stops() {
		return !inside
	}
	// With no end to count from, a block is known to be open again by a first fence that only a blank line follows.
	_, after, found := bytes.Cut(rest, []byte("\n"+p.at.fence.Closer()+"\n"))
	return !found || !scan.Blank(firstLine(after))
}
