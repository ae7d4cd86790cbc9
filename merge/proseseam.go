package merge

import (
	"bytes"
	"fmt"
	"slices"
	"unicode"

	"github.com/unabridged-go/unabridged/internal/scan"
)

// A proseSeam is a seam in Markdown or plain text.
type proseSeam struct {
	*seam
	doc      *prose
	at       proseState
	fragment []byte // the line under way, or its end if it is very long
	table    *tableRows
	rows     *rowSeam
	weak     bool // a layer has been peeled that may well be text
	inline   bool // a layer has been peeled from a line, whose rest is text
	fenced   bool // a fence has been peeled
	strayed  bool // the part starts the document again, and differs
	remarks  int  // how sure it is that the lines peeled so far are remarks; -1 before the first
}

func (p *prose) judge(s *seam) reading {
	ps := &proseSeam{seam: s, doc: p, at: p.live, remarks: -1}
	if p.givesWay(s.merger) || s.last.stopped && s.opts.Records > 0 && p.base.table.pipes > 0 && scan.Blank(s.buf[s.done:]) {
		s.before, ps.at = s.buf[:s.done], p.base
	}
	ps.fragment = s.before[max(ps.at.line, len(s.before)-maxSampled):]
	if t := ps.at.table; t.pipes > 0 && (scan.Blank(ps.fragment) || edged(ps.fragment) || !t.edged && t.rule.end > 0) {
		ps.table = &tableRows{seam: s, proseTable: t, fragment: s.before[ps.at.line:]}
		if ps.rows = newRowSeam(s, ps.table, ps.at.line); t.rule.end == 0 {
			ps.rows.sample = &sample{}
		}
	}
	return s.choose(ps.read, ps.peel)
}

func (p *proseSeam) read(text []byte) reading {
	if len(text) == 0 {
		p.more()
		return reading{}
	}
	if p.rows != nil {
		return p.readRow(text)
	}
	return p.readText(text)
}

// readRow reads text in a table, which may also end here, or have a row with cells left out.
func (p *proseSeam) readRow(text []byte) reading {
	r := p.rows.read(text)
	switch exact := p.table.rest(text); {
	case r.rank > odd || r.rank == doubted && p.table.rule.end > 0 || len(text) < len(p.head):
		return r
	case exact.state == aside:
		return p.readText(text)
	case p.table.rule.end == 0:
		return p.readText(text) // one line with pipes need not be a table
	case scan.Pipes(p.fragment)+scan.Pipes(text[:exact.size]) < p.table.pipes && !p.clashes(text):
		r = p.exact().doubt("the row at the seam has too few cells")
		if slices.ContainsFunc(p.records.recent(), func(row span) bool { return scan.Pipes(p.before[row.start:row.end]) < p.table.pipes }) {
			r.rank, r.reason = odd, "goes on from the cut"
		}
	}
	return r
}

func (p *proseSeam) readText(text []byte) reading {
	m := p.match(text, p.at.unit)
	if m.echo > 0 {
		return p.echoing(text, m.echo)
	}
	r, unsure := p.byOverlap(text, m.lengths)
	switch {
	case r.rank > unfit:
	case m.anchored > 0 && !scan.Blank(p.before[p.done:]) && !p.natural(text):
		r = p.afterAnchor(text, m.anchored)
	case m.strays && !unsure && (!p.natural(text) || p.startsOver(text)):
		p.strayed = p.startsOver(text)
		r = p.onNewLine().doubt("the part goes back to earlier text and then differs from it")
	default:
		if r = p.reworded(text); r.rank == unfit {
			r = p.junction(text)
		}
	}
	r.unsure = r.unsure || unsure
	if item, ok := scan.ListItem(text); ok && r.skip == 0 && (r.insert != "" || scan.Blank(p.before[min(p.at.line, r.keep):r.keep])) {
		if last := p.lastItem(); item.Ordered() && last.Ordered() && item.Indent == last.Indent && item.Number == 1 && last.Number > 1 &&
			p.at.fence.Len == 0 {
			r.renumbered = fmt.Sprintf("the list goes on with 1 after %d", last.Number)
		}
	}
	return r
}

func (p *proseSeam) startsOver(text []byte) bool {
	start := p.before[scan.SkipBOM(p.before):]
	return commonPrefix(start, text) >= max(len(firstLine(start)), phraseSize)
}

// above returns the last whole line that is not blank.
func (p *proseSeam) above() []byte { return p.before[p.at.previous.start:p.at.previous.end] }

// lastItem returns the list item that the text before the seam ends in.
func (p *proseSeam) lastItem() scan.Item {
	if item, ok := scan.ListItem(p.fragment); ok {
		return item
	}
	return p.at.item
}

// afterAnchor reads text whose first n bytes repeat the end of the committed text, and which then differs from what is held.
func (p *proseSeam) afterAnchor(text []byte, n int) reading {
	r := reading{keep: p.done, skip: n, rank: proven, reason: "repeats the last lines and rewrites the cut one", habit: repeating}
	held, rest := squeeze(p.before[p.done:min(len(p.before), p.done+maxQuote)]), squeeze(text[n:min(len(text), n+maxQuote)])
	if same := commonPrefix(held, rest); same < min(len(held), 4) {
		return r.doubt("the cut line is abandoned, and another begins")
	}
	return r
}

// reworded reads text that begins as the cut sentence or line does, and then differs from it.
func (p *proseSeam) reworded(text []byte) reading {
	start := max(p.at.unit, p.done)
	cut := p.before[start:]
	if len(cut) > maxSampled || scan.Blank(cut) {
		return reading{}
	}
	old, fresh := cut[indentation(cut):], text[indentation(text):]
	same := commonPrefix(old, fresh)
	was, wasItem := scan.ListItem(cut)
	item, isItem := scan.ListItem(text)
	r := reading{keep: start, rank: recalls, reason: "rewrites the cut line", habit: repeating}
	if start > p.at.line {
		r.skip = indentation(text)
	}
	previous := bytes.TrimSpace(p.above())
	switch {
	case same == len(old) && same >= phraseSize && bytes.ContainsFunc(old, inWord) && !p.habitual(fresh, same):
		return r // only the indentation differs
	case wasItem && isItem && was.Ordered() && was.Mark == item.Mark && was.Number == item.Number && was.Number > 1 && !p.natural(text) &&
		!unicode.IsDigit(lastRune(cut)),
		wasItem && isItem && was.Ordered() && was.Number == item.Number && was.Number > 1 && same > was.Len-was.Indent+2:
		return r
	case same < phraseSize || same == len(old) || !bytes.ContainsFunc(old[:same], inWord) || indentation(text) > 0 && indentation(cut) == 0:
		return reading{}
	case p.natural(text) && (same < chanceSize || unicode.IsLower(firstRune(old)) || unspaced(firstRune(old)) || p.code()):
		return reading{}
	case start == p.at.line && commonPrefix(previous, fresh)+3 >= same:
		return reading{} // the lines all begin alike
	case scan.Sentence(old) || wasItem && !bytes.ContainsRune(old[same:], ' ') && len(old)-same > 1 && p.last.habit != repeating:
		return reading{} // it looks whole
	}
	return r
}

// onNewLine is the reading that ends the cut line and begins another.
func (p *proseSeam) onNewLine() reading {
	r := p.exact()
	if !scan.Blank(p.fragment) {
		r.insert, r.reason = lineEnd(p.before), "a line end was missing"
	}
	return r
}
