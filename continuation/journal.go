package continuation

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/unabridged-go/unabridged/merge"
)

// Journal is where one generation is recorded as it goes: each request before it is sent, its text within a second
// of coming, and its end. A call that is given a journal goes on from what that holds, so a kill loses at most the
// last second's text, and the request that was under way still counts against the money caps.
//
// [OpenJournal] keeps one in a file. Its methods are called one at a time, though not always from one goroutine.
type Journal interface {
	// Entries yields all that has been appended, in order. An entry need be valid only until the next is yielded.
	Entries() iter.Seq2[[]byte, error]
	// Append stores an entry, which is one line of JSON, before it returns. An error ends the call with [ErrJournal].
	Append(entry []byte) error
}

// journalVersion is the version that is written. Every earlier one must still be read.
const journalVersion = 1

// An entry has one of its members set. The first has the version too.
type entry struct {
	Version int          `json:"generation,omitempty"`
	State   *storedState `json:"state,omitempty"` // of the first entry: the request's fingerprint, or a whole checkpoint

	Begin   *step   `json:"begin,omitempty"`
	Refused bool    `json:"refused,omitempty"` // a rate limit turned the request away, so it does not count
	End     *change `json:"end,omitempty"`
	Budget  *string `json:"budget,omitempty"` // see course.Budget
	storedText
}

// A change is what an attempt did to the state. Its texts are the ends of texts whose starts were stored before.
type change struct {
	Attempt  storedStep      `json:"attempt"`
	Streamed int             `json:"streamed,omitempty"` // bytes of the attempt's text
	Document storedDocument  `json:"document"`
	Stands   int             `json:"stands,omitempty"` // bytes of the document
	Course   course          `json:"course"`
	Warnings []merge.Warning `json:"warnings,omitempty"`
}

// A journalReader adds entries up to a checkpoint.
type journalReader struct {
	state          *Checkpoint
	document, text []byte
	open           *step
}

// readJournal returns the state that a journal holds, or nil, and the attempt that was under way, if one was.
func readJournal(j Journal) (state *Checkpoint, unfinished *step, failed *Error) {
	var r journalReader
	number := 0
	for data, err := range j.Entries() {
		if err != nil {
			return nil, nil, journalError(err)
		}
		number++
		var e entry
		if err = json.Unmarshal(data, &e); err == nil {
			err = r.add(&e)
		}
		if err != nil {
			return nil, nil, newError(ErrBadCheckpoint, fmt.Errorf("entry %d of the journal: %w", number, err))
		}
	}
	if r.state == nil {
		return nil, nil, nil
	}
	if r.state.document.text = string(r.document); r.open != nil {
		r.open.text = string(r.text)
	}
	if err := r.state.valid(); err != nil {
		return nil, nil, newError(ErrBadCheckpoint, err)
	}
	return r.state, r.open, nil
}

var errOutOfPlace = errors.New("it does not follow from the entries before it")

func (r *journalReader) add(e *entry) (err error) {
	switch {
	case e.Version > journalVersion:
		return fmt.Errorf("it has version %d, from a newer release; this one reads up to version %d", e.Version, journalVersion)
	case r.state == nil && (e.Version <= 0 || e.State == nil):
		return errors.New("it is not the journal of a generation")
	case r.state == nil:
		r.state, err = e.State.checkpoint()
		r.document = []byte(r.state.document.text)
		return err
	case e.Budget != nil:
		r.state.course.Budget = *e.Budget
	case e.Begin != nil && r.open == nil && e.Begin.valid(len(r.state.steps)+1):
		r.open, r.text = e.Begin, r.text[:0]
	case r.open == nil || e.Begin != nil || e.State != nil:
		return errOutOfPlace
	case e.Refused:
		r.open = nil
	case e.End != nil:
		return r.end(e.End)
	default:
		r.text = append(r.text, e.String()...)
	}
	return nil
}

func (r *journalReader) end(c *change) error {
	if min(c.Streamed, c.Stands) < 0 || c.Streamed > len(r.text) || c.Stands > len(r.document) {
		return errOutOfPlace
	}
	s, state := c.Attempt.step, r.state
	if s.text = string(r.text[:c.Streamed]) + c.Attempt.String(); s.Kept {
		s.Prompt = r.open.Prompt
	}
	state.steps, state.course, state.warnings = append(state.steps, s), c.Course, append(state.warnings, c.Warnings...)
	seams := state.document.Seams
	state.document = c.Document.snapshot
	state.document.Seams = append(seams, c.Document.Seams...) //nolint:gocritic // the change holds only the new ones
	r.document, r.open = append(r.document[:c.Stands], c.Document.String()...), nil
	return nil
}
