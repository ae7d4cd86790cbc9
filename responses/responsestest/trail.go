package responsestest

import "sync"

const (
	trailBytes  = 8 << 20 // of trails, before the older half is dropped
	trailWeight = 256     // what a trail counts for, besides its answer
)

// A trail is what the server remembers of the latest reply to a task. A request may show
// too little to tell equal records apart, and Options.Answer need not give one text twice.
type trail struct {
	subject, answer *document
	end             int
	ignored         anchor // the one that the reply was asked for and did not copy
}

// hint returns where an anchor is likely to end. One that is asked for again after
// it was ignored shows that the reply was not kept.
func (t trail) hint(text string) int {
	if text != "" && text == t.ignored.text {
		return t.ignored.end
	}
	return t.end
}

// trails keeps the trails of recent tasks, in bounded memory.
type trails struct {
	mu           sync.Mutex
	newer, older map[uint64]trail
	size         int // of newer
}

func (ts *trails) get(task uint64) trail {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t, ok := ts.newer[task]; ok {
		return t
	}
	return ts.older[task]
}

func (ts *trails) put(task uint64, t trail) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if old, ok := ts.newer[task]; !ok || old.answer != t.answer {
		if ts.newer == nil || ts.size > trailBytes {
			ts.newer, ts.older, ts.size = map[uint64]trail{}, ts.newer, 0
		}
		if ts.size += trailWeight; t.answer != nil {
			ts.size += len(t.answer.text)
		}
	}
	ts.newer[task] = t
}
