package continuation

import (
	"context"
	"errors"
	"iter"
)

// Journal keeps the record of one generation, so that a later call can go on from it.
type Journal interface {
	Entries() iter.Seq2[[]byte, error]
	Append(entry []byte) error
}

// JournalFile is a [Journal] in a file.
type JournalFile struct{ Journal }

// OpenJournal opens a journal.
func OpenJournal(string) (*JournalFile, error) { return nil, errors.ErrUnsupported }

// Close releases the file.
func (*JournalFile) Close() error { return nil }

// Step makes at most one attempt.
func (l *Loop) Step(ctx context.Context, req Request) (res *Result, done bool, err error) {
	req.MaxAttempts = 1
	res, err = l.Generate(ctx, req)
	if errors.Is(err, ErrMaxAttempts) {
		return res, false, nil
	}
	return res, true, err
}

// Turn is what the caller says next.
type Turn struct {
	Outputs []ToolOutput
	Message string
}

// ToolOutput answers a tool call.
type ToolOutput struct{ CallID, Output string }

// Next returns the request for the next turn.
func (r *Result) Next(Turn) (Request, error) { return Request{}, errors.ErrUnsupported }
