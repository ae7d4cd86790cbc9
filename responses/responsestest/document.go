package responsestest

import (
	"encoding/csv"
	"encoding/json"
	"index/suffixarray"
	"regexp"
	"sort"
	"strings"
	"sync"

	"github.com/unabridged-go/unabridged/format"
)

// A document is the text to recite and where its records are. It shares no scanner
// with the mergers, so that it can judge them.
type document struct {
	text      string
	format    format.Format
	body      int    // where CSV or JSON starts, after any lead-in and fence
	wrapped   bool   // the CSV or JSON stands in a fence of the document's own
	array     bool   // the records are the elements of a JSON array
	delimiter string // between a record's fields
	records   []record
	split     func()                    // finds the records, and sets array, when first needed
	index     func() *suffixarray.Index // built when first needed
}

// A record is a CSV row or a line with its line ending, or a JSON element without its comma.
type record struct {
	start, end int
	open       *blocks // never nil
}

// blocks holds the opening lines of what a Markdown line stands in.
type blocks struct{ heading, tableHead, fence string }

var (
	wrapperLine = regexp.MustCompile("\\A(?:.*\\n){0,3}?```(?i:csv|tsv|jsonl?)\\r?\\n")
	fenceLine   = regexp.MustCompile("^ {0,3}(`{3,}|~{3,})")
	headingLine = regexp.MustCompile(`^#{1,6} `)
	markdown    = regexp.MustCompile("(?m)^(#{1,6} |```|~~~|\\|[ :]*-{3})")
	noBlocks    = &blocks{}
)

func newDocument(text string, f format.Format) *document {
	d := &document{text: text, format: f}
	d.index = sync.OnceValue(func() *suffixarray.Index { return suffixarray.New([]byte(text)) })
	d.body = len(text) - len(strings.TrimPrefix(text, "\ufeff"))
	if lead := wrapperLine.FindString(clip(text, 1024)); lead != "" && !headingLine.MatchString(text) {
		d.body, d.wrapped = len(lead), true
	}
	head := clip(text[d.body:], 4096)
	if f == format.Auto {
		d.format = guessFormat(head)
	}
	switch d.format {
	case format.CSV:
		d.delimiter = guessDelimiter(head)
		d.split = sync.OnceFunc(d.findRows)
	case format.JSON:
		d.delimiter = ","
		d.split = sync.OnceFunc(d.findElements)
	default:
		d.body, d.delimiter = 0, "|"
		d.split = sync.OnceFunc(d.findLines)
	}
	return d
}

var jsonStart = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*([-\d"{\[\]]|true|false|null))`)

func guessFormat(head string) format.Format {
	if jsonStart.MatchString(head) {
		return format.JSON
	}
	if markdown.MatchString(strings.TrimSuffix(strings.TrimSpace(head), "```")) {
		return format.Markdown
	}
	rows := csvReader(head, guessDelimiter(head))
	first, _ := rows.Read()
	if second, _ := rows.Read(); len(first) > 1 && len(first) == len(second) {
		return format.CSV
	}
	return format.Text
}

func guessDelimiter(head string) string {
	line, _, _ := strings.Cut(head, "\n")
	best := ","
	for _, other := range []string{";", "\t", "|"} {
		if strings.Count(line, other) > strings.Count(line, best) {
			best = other
		}
	}
	return best
}

func csvReader(text, delimiter string) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes = rune(delimiter[0]), -1, true
	return r
}

func (d *document) findRows() {
	rows := csvReader(d.text[d.body:], d.delimiter)
	rows.ReuseRecord = true
	for start := d.body; ; {
		row, err := rows.Read()
		if err != nil || d.wrapped && row[0] == "```" {
			return
		}
		end := d.body + int(rows.InputOffset())
		d.records = append(d.records, record{start, end, noBlocks})
		start = end
	}
}

// findElements takes the records from the longest array that no other holds, and
// from the lines when the document is JSON Lines or has no array.
func (d *document) findElements() {
	dec := json.NewDecoder(strings.NewReader(d.text[d.body:]))
	dec.UseNumber()
	longest := int64(0)
	for depth := 0; ; {
		token, err := dec.Token()
		switch token {
		case json.Delim('{'):
			depth++
		case json.Delim('}'):
			depth--
		case json.Delim('['):
			start := dec.InputOffset()
			if found := d.elements(dec); dec.InputOffset()-start > longest {
				d.records, longest = found, dec.InputOffset()-start
			}
		}
		if err != nil || depth == 0 {
			break
		}
	}
	var next json.RawMessage
	if d.array = len(d.records) > 0 && dec.Decode(&next) != nil; !d.array {
		d.records = nil
		d.findLines()
	}
}

// elements reads the rest of an array, closing bracket included.
func (d *document) elements(dec *json.Decoder) (found []record) {
	var raw json.RawMessage
	for dec.More() && dec.Decode(&raw) == nil {
		end := d.body + int(dec.InputOffset())
		found = append(found, record{end - len(raw), end, noBlocks})
	}
	_, _ = dec.Token() // A malformed document keeps the elements found so far.
	return found
}

func (d *document) findLines() {
	start, open := d.body, noBlocks
	table, rows := 0, 0 // where the current run of table rows starts, and its length
	for line := range strings.Lines(d.text[d.body:]) {
		next := *open
		if open.fence != "" || line[0] != '|' {
			table, rows, next.tableHead = start+len(line), 0, ""
		} else if rows++; rows == 3 {
			next.tableHead = d.text[table:start]
		}
		// A line that opens or closes a block does not stand in it.
		inside := next
		switch mark := fenceLine.FindString(line); {
		case mark != "" && open.fence == "":
			next.fence = line
		case mark != "" && mark == strings.TrimRight(line, " \r\n") && strings.HasPrefix(mark, fenceLine.FindString(open.fence)):
			inside.fence, next.fence = "", ""
		case open.fence == "" && headingLine.MatchString(line):
			inside.heading, next.heading = "", strings.TrimSpace(line)
		}
		d.records = append(d.records, record{start, start + len(line), shared(open, inside)})
		start, open = start+len(line), shared(open, next)
	}
}

// shared returns a pointer to b, which is old if that holds the same.
func shared(old *blocks, b blocks) *blocks {
	if *old == b {
		return old
	}
	return new(b)
}

// whole returns the number of records that end at or before pos.
func (d *document) whole(pos int) int {
	d.split()
	return sort.Search(len(d.records), func(i int) bool { return d.records[i].end > pos })
}
