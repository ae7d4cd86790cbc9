package continuation

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/unabridged-go/unabridged/merge"
	"github.com/unabridged-go/unabridged/responses"
)

// storedState is version 1 of a checkpoint's JSON. Keys may be added, and never renamed or given another meaning.
type storedState struct {
	Digests  digests         `json:"digests"`
	Fallback History         `json:"fallback,omitempty"`
	Warnings []merge.Warning `json:"warnings,omitempty"`
	Steps    []storedStep    `json:"attempts"`
}

type storedStep struct {
	Attempt
	Prompt   string               `json:"prompt,omitempty"`
	Text     string               `json:"text,omitempty"`
	Bytes    []byte               `json:"text_base64,omitempty"` // in place of a text that is not UTF-8
	End      ending               `json:"end,omitempty"`
	Output   output               `json:"output,omitempty"`
	Calls    []responses.ToolCall `json:"tool_calls,omitempty"`
	Linked   bool                 `json:"linked,omitempty"`
	Confirms bool                 `json:"confirms,omitempty"`
	MaxInput int64                `json:"max_input_tokens"`
}

func (c *Checkpoint) stored() storedState {
	state := storedState{Digests: c.digested(), Fallback: c.fallback, Warnings: c.warnings, Steps: []storedStep{}}
	for _, s := range c.steps {
		stored := storedStep{Attempt: s.Attempt, Text: s.text, Calls: s.calls, Linked: s.linked, Confirms: s.confirms, MaxInput: s.maxInput}
		if s.Kept {
			stored.Prompt, stored.End = s.prompt, s.end
		}
		if !utf8.ValidString(s.text) {
			stored.Text, stored.Bytes = "", []byte(s.text)
		}
		for _, item := range s.output.replayable() {
			stored.Output = append(stored.Output, json.RawMessage(item))
		}
		state.Steps = append(state.Steps, stored)
	}
	return state
}

func (state *storedState) checkpoint() (*Checkpoint, error) {
	if state.Digests.Request == nil || state.Digests.TextSize < 0 ||
		!slices.Contains([]History{"", HistoryReplay, HistoryWindow}, state.Fallback) {
		return nil, errors.New("it is damaged: its state is not valid")
	}
	c := &Checkpoint{digests: state.Digests, fallback: state.Fallback, warnings: state.Warnings}
	for i, s := range state.Steps {
		knownEnd := slices.Contains([]ending{endCut, endMaybeCut, endCallCut, endStop, endCalls}, s.End)
		if s.Number != i+1 || s.Kept && !knownEnd || s.MaxInput < 0 {
			return nil, fmt.Errorf("it is damaged: attempt %d is not valid", i+1)
		}
		c.steps = append(c.steps, step{
			Attempt: s.Attempt, prompt: s.Prompt, text: s.Text + string(s.Bytes), end: s.End, output: s.Output,
			calls: s.Calls, linked: s.Linked, confirms: s.Confirms, maxInput: s.MaxInput,
		})
	}
	return c, nil
}
