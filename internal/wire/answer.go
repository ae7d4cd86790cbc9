package wire

import (
	"bytes"
	"unicode/utf8"
)

// maxHeld is the most text that waits for a terminal event. It is many times the longest reply of any model,
// and keeps an endless reply from growing unseen by the caller's own limit.
const maxHeld = 8 << 20

// answer is the text that a stream's deltas have brought. It drops a message's repeat of the one before,
// by the rule of [Response.setItems].
type answer struct {
	deltas
	previous, current int  // where the last two messages start in text
	mayRepeat         bool // the current message has so far been the start of the previous one
	taken             int  // how much of text has been handed out
}

// startMessage begins a message. follows says that only reasoning stands between it and the previous one.
func (a *answer) startMessage(follows bool) {
	if a.mayRepeat {
		a.text, a.current = a.text[:a.current], a.previous
	}
	a.previous, a.current, a.half = a.current, len(a.text), nil
	a.mayRepeat = follows && a.previous < a.current
}

func (a *answer) add(quoted []byte) {
	from := len(a.text)
	if a.deltas.add(quoted); !a.mayRepeat {
		return
	}
	brought, expected := a.text[from:], a.text[a.previous+from-a.current:a.current]
	switch {
	case bytes.HasPrefix(brought, expected):
		a.text = append(a.text[:a.current], brought[len(expected):]...)
		a.current, a.mayRepeat = a.previous, false
	case !bytes.HasPrefix(expected, brought):
		a.mayRepeat = false
	}
}

// known returns the text, without what may be a repeat.
func (a *answer) known() []byte {
	if a.mayRepeat {
		return a.text[:a.current]
	}
	return a.text
}

// take returns the text that has not been handed out. With wait, it stops at a replacement character.
func (a *answer) take(wait bool) []byte {
	fresh := a.known()[a.taken:]
	if wait && len(fresh) <= maxHeld {
		if i := bytes.IndexRune(fresh, utf8.RuneError); i >= 0 {
			fresh = fresh[:i]
		}
	}
	a.taken += len(fresh)
	return fresh[:len(fresh):len(fresh)]
}
