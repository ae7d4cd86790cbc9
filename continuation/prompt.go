package continuation

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/merge"
)

// Reason is why the model is asked for more.
type Reason string

// The reasons to ask.
const (
	ReasonCut        Reason = "cut"         // the last part was cut, or broke off
	ReasonMaybeCut   Reason = "maybe_cut"   // it ended at its cap; an empty answer means that it was whole
	ReasonUnfinished Reason = "unfinished"  // the model stopped, but the document is open
	ReasonTooFew     Reason = "too_few"     // the model stopped short of the wanted records
	ReasonCheck      Reason = "check"       // Request.Check misses something
	ReasonToolCall   Reason = "tool_call"   // a tool call after the text was cut
	ReasonDoubtful   Reason = "doubtful"    // the last answer could not be joined
	ReasonNoProgress Reason = "no_progress" // the last answer added nothing
	ReasonLoop       Reason = "loop"        // it repeated itself until it was cut
)

// Cue is what a prompt is written from.
type Cue struct {
	// Point says where the document stands. Its texts are the model's, and must be quoted as such.
	merge.Point
	Reason Reason
	// Wanted is [Request.Records].
	Wanted int
	// Missing is the text of the error from [Request.Check], if it gave one.
	Missing string
}

func (g *generation) cue(at merge.Point) Cue {
	c := Cue{Point: at, Reason: g.next.reason, Wanted: g.task.merging.Records}
	if c.Reason == ReasonCheck {
		c.Missing = g.next.missing.Error()
	}
	switch last := g.trouble.last; {
	case errors.Is(last, merge.ErrDoubtful):
		c.Reason = ReasonDoubtful
	case errors.Is(last, errLooping):
		c.Reason = ReasonLoop
	case c.Reason == ReasonCut && lastOf(g.turns).end == endMaybeCut:
		c.Reason = ReasonMaybeCut
	case errors.Is(last, errNothingNew):
		c.Reason = ReasonNoProgress
	}
	if errors.Is(g.trouble.last, errNothingNew) && !g.mustProve() {
		c.Anchor = "" // the echo may be what used up the reply
	}
	return c
}

var openings = map[Reason]string{
	ReasonCut:        "Your reply was cut off.",
	ReasonMaybeCut:   "Your reply may have been cut off. If it was complete, send an empty reply.",
	ReasonUnfinished: "Your reply stopped before the document's end.",
	ReasonTooFew:     "Your reply stopped too early.",
	ReasonCheck:      "Your reply is not complete.",
	ReasonDoubtful:   "Your reply was cut off, and the rest must join it exactly: skip nothing, reword nothing, and do not start over.",
	ReasonNoProgress: "Your reply is unfinished, and needs new content, not a repeat of what is there.",
	ReasonLoop:       "Your reply began to repeat itself, and was cut off. Repeat only what the task calls for.",
}

// DefaultPrompt is the message that asks for the rest. It quotes the end of the document, says where that is,
// and asks the model to begin with the last whole record, since that overlap proves the join.
func DefaultPrompt(c Cue) string {
	if c.Reason == ReasonToolCall {
		return "Your tool call was cut off and was not run. Make it again, in full, without repeating your text."
	}
	q := newQuoter(c.Place, c.Within, c.Tail+c.Fragment, c.Anchor, c.Missing)
	lines := []string{openings[c.Reason]}
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if c.Missing != "" {
		add("A check says: %s", q.quote(c.Missing))
	}
	if c.Wanted > c.Records {
		add("It has %d of the %d records wanted. Write out the other %d, all new, with no placeholder.", c.Records, c.Wanted, c.Wanted-c.Records)
	}
	if c.Within != "" {
		add("%s: %s", withinLabel(c), q.quote(c.Within))
	}
	// The prompt is billed again with every later link of a chain, so the quotation is short.
	add("The %s ends, at %q, with: %s", formatName(c.Format), c.Place, q.quote(lastText(c.Tail, c.Point, max(len(c.Anchor), quotedTail))))
	switch {
	case c.MidRecord:
		add("Go on from the very next character.")
	case c.Anchor != "":
		add("Begin by copying %s exactly, then go on to the end.", q.quote(c.Anchor))
	case !blank(c.Fragment):
		add("Write the unfinished %s again from its start, then go on to the end.", recordName(c.Format))
	default:
		add("Go on from there to the end.")
	}
	add("%s", rules(c))
	return strings.Join(lines, "\n")
}

const quotedTail = 120

// lastText returns up to size bytes of the committed text's end, with the fragment that follows.
// Of a fragment that is too long to start again only the end is known, and that is not next to the committed text.
func lastText(committed string, at merge.Point, size int) string {
	if at.MidRecord && len(at.Fragment) >= quotedTail {
		return at.Fragment
	}
	return suffix(committed, size) + at.Fragment
}

func formatName(f format.Format) string {
	if f == format.CSV || f == format.JSON {
		return strings.ToUpper(string(f))
	}
	return "text"
}

func recordName(f format.Format) string {
	switch f {
	case format.CSV:
		return "row"
	case format.JSON:
		return "element"
	}
	return "line or sentence"
}

func withinLabel(c Cue) string {
	if c.Format == format.CSV {
		return "Header"
	}
	return "Open table or code block"
}

func rules(c Cue) string {
	switch c.Format {
	case format.CSV:
		return "Send rows only: no preamble, header, tags or new code fence."
	case format.JSON:
		return "Send raw JSON that continues the same value: no preamble, tags, new wrapper or new code fence."
	}
	return "Send no preamble, tags or repeated heading, and do not open again what is already open."
}

// A quoter puts text between tags whose name the text does not hold, so it cannot end its own quotation.
type quoter string

func newQuoter(texts ...string) quoter {
	all := strings.ToLower(strings.Join(texts, "\n"))
	name := "quote"
	for n := 2; strings.Contains(all, name); n++ {
		name = "q" + strconv.Itoa(n)
	}
	return quoter(name)
}

func (q quoter) quote(text string) string {
	return "<" + string(q) + ">" + text + "</" + string(q) + ">"
}

// prefix and suffix return at most size bytes of text, in whole characters.
func prefix(text string, size int) string {
	for size > 0 && size < len(text) && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:min(size, len(text))]
}

func suffix(text string, size int) string {
	start := max(len(text)-size, 0)
	for start > 0 && start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return text[start:]
}
