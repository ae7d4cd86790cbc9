package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/natefinch/atomic"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/cost"
)

// resume has the request save its checkpoints, and go on from the one that is there.
func (j *job) resume() error {
	if j.checkpoint == nil {
		return nil
	}
	j.request.OnCheckpoint = func(c *continuation.Checkpoint) error {
		data, err := json.Marshal(c)
		if err != nil {
			return err
		}
		return atomic.WriteFile(j.checkpoint.Path, bytes.NewReader(append(data, '\n')))
	}
	data, err := os.ReadFile(j.checkpoint.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		j.request.Resume, err = continuation.ParseCheckpoint(data)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", j.paths.checkpoint, err)
	}
	j.log.Info("Going on from the checkpoint", "file", j.paths.checkpoint)
	return nil
}

// dropUnpaidCheckpoint removes a new checkpoint of a request that the server only rejected.
// It holds nothing, and would stand in the way of the command with its model's name corrected.
func (j *job) dropUnpaidCheckpoint(res *continuation.Result, err error) {
	unpaid := len(res.Parts) == 0 && res.Usage == cost.Usage{} && res.Cost == cost.Cost{}
	if j.checkpoint != nil && j.request.Resume == nil && unpaid && errors.Is(err, continuation.ErrProvider) {
		_ = os.Remove(j.checkpoint.Path) // one that stays is still valid
	}
}
