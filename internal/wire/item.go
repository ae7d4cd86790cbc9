package wire

import (
	"cmp"
	"encoding/json"
	"strings"
	"unicode/utf8"
)

// Item is an element of a response's output.
type Item struct {
	Type, ID, Status string
	CallID, Name     string
	Arguments        string // a function's JSON, or a custom tool's input
	Raw              json.RawMessage

	role, phase string
	execution   string // who runs a tool search
	action      string // the kind of a web search's action
	environment string // where a shell call runs
	parts       []part
	misshapen   bool
}

// part is an element of a message's content.
type part struct {
	kind, text, refusal string
	annotations         []Annotation
}

// Annotation is a citation. Start and End count characters of the response's Text.
type Annotation struct {
	Type                         string
	Start, End                   int
	URL, Title, FileID, Filename string
	Raw                          json.RawMessage
}

func readItem(c *cursor) Item {
	item := Item{misshapen: c.peek() != '{'}
	item.Raw = c.span(func() { c.members(func(key []byte) { item.readField(c, key) }) })
	if item.Type == "" && item.parts != nil {
		item.Type = "message"
	}
	if item.Type != "message" {
		item.parts, item.misshapen = nil, item.Type == ""
	}
	return item
}

func (it *Item) readField(c *cursor, key []byte) {
	switch string(key) {
	case "type":
		it.Type = c.text()
	case "id":
		it.ID = c.text()
	case "status":
		it.Status = c.text()
	case "role":
		it.role = c.text()
	case "phase":
		it.phase = c.text()
	case "call_id":
		it.CallID = c.text()
	case "name":
		it.Name = c.text()
	case "arguments", "input":
		if c.peek() == '"' {
			it.Arguments = c.text()
		} else if raw := c.raw(); raw != nil {
			it.Arguments = string(raw)
		}
	case "execution":
		it.execution = c.text()
	case "action":
		c.member("type", func() { it.action = c.text() })
	case "environment":
		c.member("type", func() { it.environment = c.text() })
	case "content":
		it.readContent(c)
	default:
		c.skip()
	}
}

func (it *Item) readContent(c *cursor) {
	switch c.peek() {
	case '[':
		c.elements(func() { it.readPart(c) })
	case 'n':
		c.skip()
	default:
		it.readPart(c)
	}
}

func (it *Item) readPart(c *cursor) {
	var p part
	if c.peek() == '"' {
		it.parts = append(it.parts, part{text: c.text()})
		return
	}
	it.misshapen = it.misshapen || c.peek() != '{'
	c.members(func(key []byte) {
		switch string(key) {
		case "type":
			p.kind = c.text()
		case "text":
			it.misshapen = it.misshapen || (c.peek() != '"' && c.peek() != 'n')
			p.text = c.text()
		case "refusal":
			p.refusal = c.text()
		case "annotations":
			c.elements(func() { p.annotations = append(p.annotations, readAnnotation(c)) })
		default:
			c.skip()
		}
	})
	it.parts = append(it.parts, p)
}

func readAnnotation(c *cursor) Annotation {
	var a Annotation
	var start, end int64
	a.Raw = c.span(func() {
		c.members(func(key []byte) {
			switch string(key) {
			case "type":
				a.Type = c.text()
			case "start_index", "index":
				start, _ = c.count()
			case "end_index":
				end, _ = c.count()
			case "url":
				a.URL = c.text()
			case "title":
				a.Title = c.text()
			case "file_id":
				a.FileID = c.text()
			case "filename":
				a.Filename = c.text()
			default:
				c.skip()
			}
		})
	})
	a.Start, a.End = int(min(start, MaxSize)), int(min(max(start, end), MaxSize))
	return a
}

// answers reports whether the item is a message that belongs to the answer.
func (it *Item) answers() bool {
	return it.Type == "message" && it.phase != "commentary" && cmp.Or(it.role, "assistant") == "assistant"
}

// setItems sets the output, and all that follows from it.
func (r *Response) setItems(items []Item) {
	r.Items, r.Refusal, r.Annotations = items, "", nil
	var texts, refusals []string
	var counted, offset int // characters are counted only as far as an annotation needs
	for i := range items {
		for _, p := range items[i].parts {
			if p.refusal != "" {
				refusals = append(refusals, p.refusal)
			}
			if !items[i].answers() || (p.kind != "output_text" && p.kind != "text" && p.kind != "") {
				continue
			}
			for _, a := range p.annotations {
				for ; counted < len(texts); counted++ {
					offset += utf8.RuneCountInString(texts[counted])
				}
				a.Start, a.End = a.Start+offset, a.End+offset
				r.Annotations = append(r.Annotations, a)
			}
			texts = append(texts, p.text)
		}
	}
	r.Text, r.Refusal = strings.Join(texts, ""), strings.Join(refusals, "")
	r.countSearches()
}
