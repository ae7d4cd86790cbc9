package wire

import "bytes"

// event holds the fields of a stream event that matter. They point into its data.
type event struct {
	kind           []byte
	delta          []byte // still escaped
	itemID, index  []byte
	item, response []byte
	failed         bool // it has an "error" that says something
	chat           bool // it has "choices"
	badDelta       bool
}

func (e *event) read(data []byte) error {
	c := cursor{data: data}
	c.members(func(key []byte) {
		switch string(key) {
		case "type":
			e.kind = c.name()
		case "delta":
			e.badDelta = c.peek() != '"' && c.peek() != 'n'
			e.delta, _ = c.quoted()
		case "item_id":
			e.itemID = c.name()
		case "output_index":
			e.index = c.raw()
		case "item":
			e.item = c.raw()
		case "response":
			e.response = c.raw()
		case "error":
			e.failed = ParseError(c.raw()) != nil
		case "choices":
			e.chat = c.raw() != nil
		default:
			c.skip()
		}
	})
	return c.close()
}

// ownResponse reads the event's response from a copy, since the event's data is about to be overwritten.
func (e *event) ownResponse() *Response {
	return readResponse(&cursor{data: bytes.Clone(e.response)})
}

// slot is an output item that a stream has announced.
type slot struct {
	Item
	index string
	done  bool
}

// find returns the slot that an event speaks of: by id, else by index, else the latest. It returns nil if there is none.
func find(slots []slot, id, index []byte) *slot {
	for i := len(slots) - 1; i >= 0 && len(id) > 0; i-- {
		if slots[i].ID == string(id) {
			return &slots[i]
		}
	}
	for i := len(slots) - 1; i >= 0; i-- {
		if (len(index) > 0 && slots[i].index == string(index)) || len(index)+len(id) == 0 {
			return &slots[i]
		}
	}
	return nil
}
