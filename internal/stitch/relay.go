package stitch

import (
	"github.com/tidwall/gjson"

	"github.com/unabridged-go/unabridged/internal/wire"
)

// A relay holds the first reply's events until they can be passed on.
type relay struct {
	queue   []event
	closing int  // how many at its head wait for later text
	ended   bool // the reply has had its last event
	over    bool // the Stitcher has taken over
}

func (r *relay) add(e event) {
	r.queue, r.ended = append(r.queue, e), r.ended || e.gate == gateEnd
}

// release passes on the events that hold whether or not the reply is cut.
func (s *Stitcher) release() {
	r := &s.relay
	for r.closing < len(r.queue) {
		e := r.queue[r.closing]
		if n := len(e.text); e.gate >= gateCall || n > len(s.pending) || string(s.pending[:n]) != e.text {
			return
		}
		if r.closing++; e.gate == gateClose || e.gate == gateOrder && r.closing > 1 {
			continue
		}
		for _, e := range r.queue[:r.closing] {
			s.send(e.kind, e.data)
			s.follow(e)
		}
		r.queue, r.closing, s.pending = r.queue[r.closing:], 0, s.pending[len(e.text):]
	}
}

// follow keeps track of what an event that was passed on has told the reader.
func (s *Stitcher) follow(e event) {
	s.shown += len(e.text)
	it, m := e.item, s.message
	if it == nil {
		return
	}
	if !it.shown {
		s.place(it)
		if it.role == wire.RoleAnswer {
			m = &message{item: it, start: s.shown}
			s.message = m
		}
	}
	it.closed = it.closed || e.kind == itemDone
	switch {
	case m == nil || m.item != it:
	case e.kind == partAdded:
		m.part = gjson.Get(e.data, "part").Raw
	case e.kind == annotationAdded:
		m.annotations = append(m.annotations, gjson.Get(e.data, "annotation").Raw)
	case e.kind == partDone:
		m.parts, m.part, m.annotations, m.start = append(m.parts, gjson.Get(e.data, "part").Raw), "", nil, s.shown
	case e.kind == itemDone:
		s.message, s.closed = nil, s.shown
	}
}

// takeOver drops the events that were held, and closes every item that the reader has open but the answer.
func (s *Stitcher) takeOver() {
	if s.relay.over {
		return
	}
	s.relay = relay{over: true}
	for _, it := range s.output {
		if it.closed || s.message != nil && s.message.item == it {
			continue
		}
		if !it.done {
			it.raw = set(it.raw, "status", `"incomplete"`)
		}
		s.emit(itemDone, it.members())
	}
}
