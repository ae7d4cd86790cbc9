package responsestest

import (
	"slices"
	"strings"
)

// A history sums up the items that the model has been shown. It is all that a
// stored response needs to keep, so a chain is never walked.
type history struct {
	place
	tokens     int      // of every item
	seen       int      // of the items before the model's last turn
	users      int      // the number of user messages
	answered   bool     // a tool's output is among the items
	unanswered []string // calls that still await their output
}

// extend returns h followed by a request's input. room is the bytes of text in a
// reply, and inTask says whether a first user message may quote the document.
func (m model) extend(h history, items []inputItem, room int, inTask bool) history {
	h.unanswered = slices.Clone(h.unanswered)
	message := "" // the last user message, until it has been searched
	for i, it := range items {
		if it.fromModel() && (i == 0 || !items[i-1].fromModel()) {
			h.seen = h.tokens
		}
		h.tokens += Tokens(it.text)
		switch {
		case it.role == "user":
			if h.users++; h.users > 1 || inTask {
				message = it.text
			}
		case it.role == "assistant" && !it.commentary && it.text != "":
			h.place = m.replay(m.window(h, message, room), it.text, room)
			message = ""
		case it.kind == "function_call":
			h.unanswered = append(h.unanswered, it.callID)
		case strings.HasSuffix(it.kind, "_call_output"):
			h.answered = true
			h.unanswered = slices.DeleteFunc(h.unanswered, func(id string) bool { return id == it.callID })
		}
	}
	h.place = m.window(h, message, room)
	return h
}

// window returns the place that a user message quotes, if h shows nothing written.
func (m model) window(h history, message string, room int) place {
	if h.depth > 0 || message == "" {
		return h.place
	}
	least := quoteShort
	if h.users == 1 {
		least = quoteInTask
	}
	pos := m.quoted(message, least)
	if pos == 0 {
		return h.place
	}
	at := place{pos: pos, depth: (pos-1)/max(room, 1) + 1}
	// A quotation stops short of a misworded draft, so any cut record may be one.
	if c, ok := m.cutAt(at); ok && slices.Contains(m.habits, RewordRecord) {
		at.draft = c.leavesRoom(c.open(RestartRecord), room+tokenBytes)
	}
	return at
}
