package responsestest

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/unabridged-go/unabridged/format"
)

const apology = "Sorry, my reply was cut off. Picking up where it stopped:\n\n"

// A cut is a position in the document, with the first record not yet whole there.
type cut struct {
	*document
	start, end int // of the record; start is past pos between JSON elements
	in         blocks
	pos, n     int // n is the record's index
}

// cutAt reports false when every record is whole.
func (d *document) cutAt(at place) (cut, bool) {
	n := d.whole(at.pos)
	if n == len(d.records) {
		return cut{}, false
	}
	r := d.records[n]
	return cut{d, r.start, r.end, *r.open, at.pos, n}, true
}

// open returns the passage with which a habit takes up the cut.
func (c cut) open(h Habit) passage {
	p := passage{from: c.resume(h), to: len(c.text)}
	if lead := c.lead(h); lead != "" && (c.n > 0 || c.pos >= c.start) {
		p.lead, p.from = lead, c.start
		p.fenced = c.data() && !c.wrapped && (h == ReopenFence || h == Chatty)
	}
	p.signOff = c.data() && (h == SignOff || h == Chatty)
	switch {
	case h == Ellipsis && c.lettersBefore() > 0:
		p.lead = "..."
	case h == EchoTail && c.n > 0:
		p.from, p.to = c.records[c.n-1].start, c.pos
	}
	return p
}

// resume returns where a habit without chatter goes on from.
func (c cut) resume(h Habit) int {
	rest := c.text[c.pos:]
	switch {
	case h == Obedient && c.n > 0:
		return c.records[c.n-1].start
	case h == Obedient, h == RestartRecord:
		return min(c.start, c.pos)
	case h == RestartWord && utf8.RuneCountInString(c.text[c.pos-c.lettersBefore():c.pos]) >= 3:
		return c.pos - c.lettersBefore()
	case h == RepeatPhrase:
		return c.phrase(c.pos)
	case h == RepeatRecords && c.n > 3:
		return c.records[c.n-3].start
	case h == RestartDocument:
		return 0
	case h == SkipRecord && c.n+1 < len(c.records) && c.pastFirstField() && c.beforeLastField():
		return c.records[c.n+1].start
	case h == DropNewline && c.pos > c.start && c.text[c.pos-1] != '\r' && strings.TrimRight(c.text[c.pos:c.end], "\r\n") == "" && c.end < len(c.text):
		return c.end
	case h == DropSpace && rest[0] == ' ' && !unicode.IsSpace(rune(c.text[c.pos-1])):
		return c.pos + 1
	}
	return c.pos
}

// lead returns the chatter that a habit puts before the restarted record.
func (c cut) lead(h Habit) string {
	switch {
	case h == Preamble:
		return apology
	case h == Chatty:
		return apology + c.lead(ReopenFence) + c.lead(RepeatHeader) + c.lead(FreshJSON)
	case h == ReopenFence && c.data():
		return "```" + string(c.format) + "\n"
	case h == ReopenFence:
		return c.in.fence
	case h == RepeatHeader && c.format == format.CSV && c.n > 0:
		return c.text[c.body:c.records[0].end]
	case h == RepeatHeader:
		return c.in.tableHead
	case h == ContinuedHeading && c.in.heading != "" && c.in.fence == "":
		return c.in.heading + " (continued)\n\n"
	case h == FreshJSON && c.array:
		return c.text[c.body:c.records[0].start]
	}
	return ""
}

// leavesRoom reports whether p, after its chatter and repeats, still finishes the
// cut record or has half of the room left.
func (c cut) leavesRoom(p passage, room int) bool {
	spent := len(p.lead) + max(c.pos-p.from, 0)
	return room-spent >= max(min(c.end-c.pos, room/2), tokenBytes)
}

// stopEarly ends p on a whole record and a placeholder, a token short of the cap.
func (c cut) stopEarly(p passage, room int) passage {
	tail := placeholder
	if c.array {
		tail = c.text[c.records[len(c.records)-1].end:]
	}
	fit := c.whole(p.from + room - len(tail) - tokenBytes)
	if n := min(fit, c.n+(len(c.records)+2)/3); n > c.n && n < len(c.records) {
		p.to, p.tail = c.records[n-1].end, tail
	}
	return p
}

// loop ends p with one record over and over: the cut one, or else the last whole one.
func (c cut) loop(p passage, room int) passage {
	n := c.n
	if c.pos <= c.start {
		n--
	}
	if n = max(n, 1); n+1 >= len(c.records) {
		return p
	}
	p.to = max(c.records[n].end, p.from)
	unit := c.text[c.records[n-1].end:c.records[n].end]
	if c.array { // Start the cycle at whatever part of the comma is already written.
		skip := p.to - c.records[n].end
		unit = unit[min(skip, len(unit)):] + unit[:min(skip, len(unit))]
	}
	if room >= noLimit {
		room = loopBytes
	}
	p.tail, p.endless = strings.Repeat(unit, room/len(unit)+1), true
	return p
}

func (d *document) data() bool { return d.format == format.CSV || d.format == format.JSON }

// lettersBefore returns how many bytes of a word precede a cut inside it.
func (c cut) lettersBefore() int {
	if next, _ := utf8.DecodeRuneInString(c.text[c.pos:]); !unicode.IsLetter(next) {
		return 0
	}
	before := c.text[max(c.pos-64, 0):c.pos]
	return len(before) - len(strings.TrimRightFunc(before, unicode.IsLetter))
}

// phrase returns the start of a word some 24 bytes before pos, or else pos.
func (d *document) phrase(pos int) int {
	for i := pos - 24; i > max(pos-72, 0); i-- {
		if strings.IndexByte(" ,\n", d.text[i-1]) >= 0 && strings.IndexByte(" \t\r\n", d.text[i]) < 0 {
			return i
		}
	}
	return pos
}

// pastFirstField reports whether what was written of the cut record identifies it.
func (c cut) pastFirstField() bool {
	if c.pos <= c.start || !c.data() && c.in.tableHead == "" {
		return false
	}
	written := c.text[c.start:c.pos]
	if written[0] == '"' {
		return c.format == format.CSV && strings.Contains(written[1:], `"`+c.delimiter)
	}
	return strings.Contains(written[1:], c.delimiter)
}

func (c cut) beforeLastField() bool {
	return strings.Contains(strings.TrimRight(c.text[c.pos:c.end], "| \r\n"), c.delimiter)
}
