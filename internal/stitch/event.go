package stitch

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/unabridged-go/unabridged/internal/wire"
)

// The events that build up a message.
const (
	itemAdded       = "response.output_item.added"
	partAdded       = "response.content_part.added"
	textDelta       = wire.TextDelta
	annotationAdded = "response.output_text.annotation.added"
	textDone        = "response.output_text.done"
	partDone        = "response.content_part.done"
	itemDone        = "response.output_item.done"
)

// A gate is what an event of the first reply waits for before it is passed on.
type gate int

const (
	gateNone  gate = iota // nothing: it is no part of the response
	gateOrder             // the events before it
	gateText              // the commit of its text
	gateClose             // later text, which shows that what it closes was not cut
	gateCall              // the end of the reply, since a cut call must never be run
	gateEnd               // the end of the generation
)

type event struct {
	kind, data string
	gate       gate
	item       *item  // nil if it speaks of none that was announced
	text       string // of the answer
}

func ofResponse(kind string) bool { return strings.HasPrefix(kind, "response.") }

// read notes an event in the item that it speaks of.
func (t *turn) read(kind, data string) event {
	e := event{kind: kind, data: data, gate: gateOrder}
	switch {
	case wire.IsError(kind) || wire.IsTerminal(kind):
		e.gate = gateEnd
		return e
	case wire.IsHead(kind):
		return e
	case !ofResponse(kind):
		e.gate = gateNone
		return e
	}
	role := wire.RoleAnswer
	if e.item = t.itemOf(kind, data); e.item != nil {
		role = e.item.role
	}
	switch {
	case role == wire.RoleCall:
		e.gate = gateCall
	case role != wire.RoleAnswer:
	case kind == textDelta:
		if e.text = gjson.Get(data, "delta").Str; e.text != "" {
			e.gate = gateText
		}
		return e
	case kind == textDone || kind == partDone || kind == itemDone:
		e.gate = gateClose
	}
	if e.item != nil {
		e.item.events = append(e.item.events, e)
	}
	return e
}

// itemOf returns the item that an event speaks of, brought up to date, or nil.
func (t *turn) itemOf(kind, data string) *item {
	index := gjson.Get(data, "output_index").Raw
	if kind != itemAdded && kind != itemDone {
		return t.find(gjson.Get(data, "item_id").Str, index)
	}
	raw := gjson.Get(data, "item")
	if !raw.IsObject() {
		return nil
	}
	it := t.find(raw.Get("id").Str, index)
	if kind == itemAdded || it == nil || it.done {
		it = &item{index: index}
		t.items = append(t.items, it)
	}
	it.id, it.raw, it.role, it.done = cmp.Or(it.id, raw.Get("id").Str), raw.Raw, wire.Roles([]byte(raw.Raw))[0], kind == itemDone
	return it
}

// find looks for an item by id, else by index. With neither it returns the latest.
func (t *turn) find(id, index string) (byIndex *item) {
	for i := len(t.items) - 1; i >= 0; i-- {
		switch it := t.items[i]; {
		case id != "" && it.id == id, id == "" && index == "":
			return it
		case byIndex == nil && index != "" && it.index == index:
			byIndex = it
		}
	}
	return byIndex
}
