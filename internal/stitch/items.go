package stitch

import (
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/unabridged-go/unabridged/internal/wire"
)

// An item is an element of a reply's output.
type item struct {
	id, raw string // raw is its latest form
	role    wire.Role
	index   string  // its output_index in its own reply
	events  []event // all that speak of it, but for the answer's deltas
	done    bool    // the server has finished it

	shown, closed bool // the reader has been told of it, and of its end
	position      int  // its output_index for the reader
}

func (it *item) members() string {
	return `"output_index":` + strconv.Itoa(it.position) + `,"item":` + it.raw
}

// settle takes the items as the reply finally gave them. Of one that broke off, the events tell more.
func (t *turn) settle(reply Reply) {
	if t.Reply = reply; len(reply.Output) < len(t.items) {
		return
	}
	items := make([]*item, len(reply.Output))
	for i, role := range wire.Roles(reply.Output...) {
		raw := string(reply.Output[i])
		it := &item{id: gjson.Get(raw, "id").Str}
		if i < len(t.items) && gjson.Get(t.items[i].raw, "type").Str == gjson.Get(raw, "type").Str {
			it = t.items[i]
		}
		it.raw, it.role = raw, role
		items[i] = it
	}
	t.items = items
}

// carry shows the items of a kept reply that belong in the response. It stops at one that can open the answer,
// if the answer is not yet shown, and returns its position in the reply. Otherwise it returns -1.
func (s *Stitcher) carry(t *turn, calls bool) int {
	answered := slices.ContainsFunc(s.output, func(it *item) bool { return it.role == wire.RoleAnswer })
	for i, it := range t.items {
		switch status := gjson.Get(it.raw, "status").Str; {
		case !t.Kept || it.shown || it.role == wire.RoleReasoning:
		case it.role == wire.RoleAnswer:
			if !answered && (t.Text != "" || t == s.current) {
				return i
			}
		case it.role == wire.RoleCommentary && answered: // it would read as part of the text
		case it.role == wire.RoleCall && !calls:
		case it.role == wire.RoleCall || status == "" || status == "completed" || status == "failed":
			s.lead(t, i)
			s.add(it)
		}
	}
	return -1
}

// lead shows the reasoning that led to an item. When output is sent back as input, the server refuses either alone.
func (s *Stitcher) lead(t *turn, i int) {
	from := i
	for from > 0 && t.items[from-1].role == wire.RoleReasoning && !t.items[from-1].shown {
		from--
	}
	for _, it := range t.items[from:i] {
		s.add(it)
	}
}

// add shows a whole item, by its own events if it came with them.
func (s *Stitcher) add(it *item) {
	s.place(it)
	if n := len(it.events); !s.started || n == 0 || it.events[0].kind != itemAdded || it.events[n-1].kind != itemDone {
		s.emit(itemAdded, it.members())
		s.emit(itemDone, it.members())
		return
	}
	for _, e := range it.events {
		s.send(e.kind, set(e.data, "output_index", strconv.Itoa(it.position)))
	}
}

func (s *Stitcher) place(it *item) {
	it.shown, it.position = true, len(s.output)
	s.output = append(s.output, it)
}

// finalOutput lists the items that were shown, but for reasoning that was streamed and then led to nothing.
func (s *Stitcher) finalOutput() (raws []string) {
	orphans := map[*item]bool{}
	for _, t := range s.turns {
		followed := false
		for _, it := range slices.Backward(t.items) {
			if it.role == wire.RoleReasoning {
				orphans[it] = !followed
			} else {
				followed = it.shown
			}
		}
	}
	for _, it := range s.output {
		if !orphans[it] {
			raws = append(raws, it.raw)
		}
	}
	return raws
}
