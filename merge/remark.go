package merge

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/unabridged-go/unabridged/internal/scan"
)

// cues are stems of what writers say when they take up a text again. A remark is known first by not
// fitting the document; these only tip the balance where it would fit either way.
var cues = strings.Split("continuing|continued|continuation|cont.|cont'd|left off|cut off|cut-off|cutoff|the rest|remainder|"+
	"of course|certainly|sure,|sure!|bien sûr|natürlich|claro,|конечно|承知しました|好的，|后续|apolog|sorry|resuming|picking up|truncat|continuaci|continuando|continuaç|continuazione|continúo|el resto|o resto|il resto|disculp|"+
	"desculp|la suite|(suite|le reste|désolé|fortsetzung|fortgesetzt|der rest|weiter geht|geht es weiter|entschuldig|vervolg|fortsättning|"+
	"ciąg dalszy|devamı|lanjutan|tiếp theo|продолж|продовж|остальн|извин|συνέχεια|المتابعة|تكملة|המשך|जारी|ต่อจาก|続き|残り|继续|繼續|(续|（续|剩余|抱歉|계속|이어서|나머지", "|")

// refusals and elisions are stems of the same kind, for a part that is only talk and for a line that ends the data.
var (
	refusals = strings.Split("i'm sorry|i am sorry|i apologi|i can't|i can’t|i cannot|i'm unable|i am unable|i won't|like me to|want me to|shall i|"+
		"je ne peux pas|lo siento|no puedo|ich kann nicht|tut mir leid|не могу|抱歉|申し訳|죄송", "|")
	elisions = strings.Split("etc.|and so on|omitted|brevity|more rows|more records|remaining|truncated|usw.|и т. д", "|")
)

func mentions(line []byte, stems []string) bool {
	text := strings.ToLower(string(line[:min(len(line), scan.MaxChatter)]))
	return slices.ContainsFunc(stems, func(stem string) bool { return strings.Contains(text, stem) })
}

// declines reports whether a line sounds like a refusal to go on, or a question whether to.
func declines(line []byte) bool { return mentions(line, refusals) }

// cued counts the signs that a line speaks of the cut.
func (s *seam) cued(line []byte) int {
	text := strings.ToLower(string(bytes.TrimSpace(line)))
	if text == strings.ToLower(s.last.remark) && text != "" {
		return 2
	}
	n := 0
	for _, cue := range cues {
		if strings.Contains(text, cue) {
			n++
		}
	}
	return min(n, 2)
}

// setOff reports whether a blank line or a fence follows the line that text begins with, and then something more.
func (s *seam) setOff(text, line []byte) bool {
	rest := text[len(line):]
	next := s.line(rest)
	return (isFence(next) || scan.Blank(next)) && !scan.Blank(rest[len(next):])
}

// ellipsis returns the layer of dots, or of a bracketed label, by which a writer shows that it is going on.
func (s *seam) ellipsis(text []byte, code bool) layer {
	if n := s.label(text); n > 0 {
		return layer{size: n, needs: doubted, remark: string(text[:n])}
	}
	n := scan.Ellipsis(text)
	if n == 0 {
		return layer{}
	}
	left, right := lastRune(s.before), firstRune(text[n:])
	glued := alphanumeric(right) && (alphanumeric(left) || !code && (left == ' ' || left == ',') && bytes.ContainsFunc(lastLine(s.before), inWord))
	if glued && n == 3 && !s.usesEllipses(text[:n], text[n:]) {
		return layer{size: n, needs: doubted}
	}
	if right == ' ' && !bytes.HasSuffix(s.before, []byte(" ")) && len(s.match(text[n:], len(s.before)).lengths) > 0 {
		return layer{size: n, needs: recalls}
	}
	return layer{size: n + scan.Space(text[n:]), needs: recalls}
}

// usesEllipses reports whether the document has its own ellipses directly before words.
func (s *seam) usesEllipses(mark, after []byte) bool {
	for _, text := range [][]byte{s.lookBack(), after[:min(len(after), firstWindow/2)]} {
		for at := range offsets(text, mark) {
			if inWord(lastRune(text[:at])) && inWord(firstRune(text[at+len(mark):])) {
				return true
			}
		}
	}
	return false
}

// label returns the length of a mark such as "(continued)" or "Continuing:" that has text after it on its line.
func (s *seam) label(text []byte) int {
	end := bytes.IndexAny(text[:min(len(text), 48)], ")]:\n\"") + 1
	if end == 0 || end+1 >= len(text) || text[end] != ' ' && !alphanumeric(firstRune(text[end:])) {
		return 0
	}
	mark := text[:end]
	midWord := text[end-1] == ':' && text[end] == ' ' && scan.Introduces(mark) && unicode.IsLower(lastRune(s.before))
	if !midWord && (!scan.Placeholder(mark) || scan.Ellipsis(mark) > 0) || s.cued(mark) == 0 {
		return 0
	}
	if scan.IsSpace(s.before[len(s.before)-1]) && s.cued(s.lookBack()) > 0 {
		return 0 // the document has such labels of its own
	}
	return end + min(indentation(text[end:]), 1)
}

// dataRemark returns the layer of a line that talks about CSV or JSON. Spaced says that the data has blank lines of its own.
func (s *seam) dataRemark(text []byte, spaced bool) layer {
	line := s.line(text)
	if len(line) > scan.MaxChatter || !bytes.HasSuffix(line, []byte("\n")) || !bytes.ContainsFunc(line, unicode.IsLetter) && !scan.Placeholder(line) {
		return layer{}
	}
	l := layer{size: len(line), remark: string(bytes.TrimSpace(line))}
	setOff, tight := s.setOff(text, line) && !spaced, scan.Tight(line) > 0
	signs := min(s.cued(line), 1)
	if scan.Introduces(line) || scan.Placeholder(line) {
		signs++
	}
	switch {
	case tight && signs == 0 && (!setOff || !scan.Chatter(line)), bytes.IndexByte(line, '"') >= 0 && (tight || signs == 0),
		unicode.IsLower(firstRune(line)) && (signs == 0 || len(lastLine(s.before)) > 0):
		return layer{}
	case !tight && signs > 0 && (setOff || signs > 1):
		l.needs = doubted
	case !tight && (signs > 0 || setOff):
		l.needs = restarts
	case scan.Chatter(line):
		l.needs = proven
	case !tight && !spaced && bytes.IndexByte(bytes.TrimSpace(line), ' ') > 0:
		l.needs = proven
	case setOff || signs > 0:
		l.needs = never
	default:
		return layer{}
	}
	return l
}
