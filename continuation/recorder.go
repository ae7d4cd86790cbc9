package continuation

import (
	"bytes"
	"encoding/json"
	"sync"
	"time"
)

// textDelay is how long text waits to be stored. Waiting spares writes, and it must stay under the promised second.
const textDelay = 750 * time.Millisecond

// A recorder writes what an engine does to a journal, each thing once. The methods of a nil one do nothing.
type recorder struct {
	journal Journal
	engine  *engine
	started bool // the journal has its first entry

	// How much of the state the journal has.
	document, seams, warnings int

	mu       sync.Mutex // the timer writes too
	timer    *time.Timer
	pending  []byte
	streamed int // bytes of the open attempt's text
	err      error
}

// newRecorder returns a recorder for a journal that holds the given state, which is nil if it is empty.
func newRecorder(j Journal, e *engine, has *Checkpoint) *recorder {
	if j == nil {
		return nil
	}
	r := &recorder{journal: j, engine: e, started: has != nil}
	if has != nil {
		r.document, r.seams, r.warnings = min(len(has.document.text), len(e.doc.Text())), len(has.document.Seams), len(has.warnings)
	}
	return r
}

// write stores an entry, unless one has failed before. The lock is held.
func (r *recorder) write(e entry) {
	if r.err != nil {
		return
	}
	line, err := e.encode()
	if r.err = err; err == nil {
		r.err = r.journal.Append(line)
	}
}

func (e *entry) encode() ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false) // that would make markup six times as long
	err := encoder.Encode(e)
	return bytes.TrimSuffix(line.Bytes(), []byte("\n")), err
}

func (r *recorder) locked(do func()) {
	if r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		do()
	}
}

func (r *recorder) failure() (err error) {
	r.locked(func() { err = r.err })
	return err
}

// charged notes which budget has been charged with the attempts so far.
func (r *recorder) charged() {
	r.locked(func() {
		if r.started {
			r.write(entry{Budget: new(r.engine.Budget)})
		}
	})
}

// begin notes a request that is about to be sent.
func (r *recorder) begin(s *step) {
	r.locked(func() {
		if !r.started {
			r.started = true
			r.write(entry{Version: journalVersion, State: new(r.engine.checkpoint().stored())})
		}
		r.write(entry{Begin: s})
	})
}

// resume takes up an attempt whose text so far the journal has.
func (r *recorder) resume(text string) { r.locked(func() { r.streamed = len(text) }) }

func (r *recorder) refused() { r.locked(func() { r.write(entry{Refused: true}) }) }

// text notes the open attempt's next text. A timer stores it, since the stream may stall.
func (r *recorder) text(text []byte) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.pending) == 0 {
		r.timer = time.AfterFunc(textDelay, func() { r.locked(r.flush) })
	}
	r.pending = append(r.pending, text...)
}

func (r *recorder) flush() {
	if len(r.pending) > 0 {
		r.write(entry{storedText: storeText(string(r.pending))})
		r.streamed, r.pending = r.streamed+len(r.pending), r.pending[:0]
	}
}

// end notes the attempt that the engine has just taken. Corrected says that its text is not what was streamed.
func (r *recorder) end(corrected bool) {
	r.close()
	r.locked(func() {
		e := r.engine
		s, doc := *lastOf(e.steps), e.snapshot(r.seams)
		if corrected || r.streamed > len(s.text) {
			r.streamed = 0
		}
		r.document = min(r.document, len(doc.text))
		s.text, s.Prompt = s.text[r.streamed:], ""
		r.write(entry{End: &change{
			Attempt: storeStep(s), Streamed: r.streamed, Document: storedDocument{storeText(doc.text[r.document:]), doc}, Stands: r.document,
			Course: e.course, Warnings: e.warnings[r.warnings:],
		}})
		r.streamed, r.document, r.seams, r.warnings = 0, len(e.doc.Text()), r.seams+len(doc.Seams), len(e.warnings)
	})
}

// close drops the text that waits, so that no write outlives its attempt.
func (r *recorder) close() {
	r.locked(func() {
		if r.pending = r.pending[:0]; r.timer != nil {
			r.timer.Stop()
		}
	})
}
