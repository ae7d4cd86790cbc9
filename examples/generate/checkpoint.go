package main

import (
	"errors"
	"os"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/cost"
)

// formerModel is the default of an earlier release. The command that made a checkpoint with it must still open that.
const formerModel = "gpt-5-mini"

// openCheckpoint has the request keep a journal, and go on from what is in it.
// The function that it returns closes the journal once the call has ended.
func (j *job) openCheckpoint() (closeAfter func(*continuation.Result, error), err error) {
	if j.checkpoint == nil {
		return func(*continuation.Result, error) {}, nil
	}
	info, err := os.Stat(j.checkpoint.Path)
	isNew := errors.Is(err, os.ErrNotExist) || err == nil && info.Size() == 0
	journal, err := continuation.OpenJournal(j.checkpoint.Path)
	if err != nil {
		return nil, err
	}
	if !isNew {
		j.log.Info("Going on from the checkpoint", "file", j.paths.checkpoint)
	}
	j.request.Journal = journal
	return func(res *continuation.Result, err error) {
		if err := journal.Close(); err != nil {
			j.log.Warn("The checkpoint may not be on the disk", "error", err)
		}
		// One that holds nothing would only stand in the way of the command with its model's name corrected.
		if isNew && unpaid(res, err) {
			_ = os.Remove(j.checkpoint.Path) // one that stays is still valid
		}
	}, nil
}

// unpaid reports whether the call was refused, by the library or by the server, before it got or cost anything.
func unpaid(res *continuation.Result, err error) bool {
	refused := errors.Is(err, continuation.ErrProvider) || errors.Is(err, continuation.ErrBadRequest)
	return refused && len(res.Parts) == 0 && res.Usage == cost.Usage{} && res.Cost == cost.Cost{}
}
