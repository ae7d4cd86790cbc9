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
	Request  map[string]string `json:"request"`
	Document storedDocument    `json:"document"`
	Fallback History           `json:"fallback,omitempty"`
	Warnings []merge.Warning   `json:"warnings,omitempty"`
	Steps    []storedStep      `json:"attempts"`
}

type storedDocument struct {
	storedText
	Finished   bool         `json:"finished,omitempty"`
	Seams      []merge.Seam `json:"seams,omitempty"`
	LeadIn     string       `json:"lead_in,omitempty"`
	SignOff    string       `json:"sign_off,omitempty"`
	Duplicates int          `json:"duplicates,omitempty"`
}

// storedText keeps the bytes of a text that is not UTF-8, which a JSON string would not.
type storedText struct {
	Text  string `json:"text,omitempty"`
	Bytes []byte `json:"text_base64,omitempty"`
}

func storeText(text string) storedText {
	if utf8.ValidString(text) {
		return storedText{Text: text}
	}
	return storedText{Bytes: []byte(text)}
}

func (t storedText) text() string { return t.Text + string(t.Bytes) }

type storedStep struct {
	Attempt
	storedText
	Trimmed  int                  `json:"trimmed,omitempty"`
	Prompt   string               `json:"prompt,omitempty"`
	End      ending               `json:"end,omitempty"`
	Output   output               `json:"output,omitempty"`
	Calls    []responses.ToolCall `json:"tool_calls,omitempty"`
	Linked   bool                 `json:"linked,omitempty"`
	Confirms bool                 `json:"confirms,omitempty"`
	Restores bool                 `json:"restores,omitempty"`
	MaxInput int64                `json:"max_input_tokens"`
}

func (c *Checkpoint) stored() storedState {
	state := storedState{Request: c.fingerprint(), Fallback: c.fallback, Warnings: c.warnings, Steps: []storedStep{}}
	d := c.document
	state.Document = storedDocument{storeText(d.text), d.finished, d.seams, d.leadIn, d.signOff, d.duplicates}
	for _, s := range c.steps {
		stored := storedStep{
			Attempt: s.Attempt, storedText: storeText(s.text), Calls: s.calls,
			Linked: s.linked, Confirms: s.confirms, Restores: s.restores, MaxInput: s.maxInput,
		}
		if s.Kept {
			stored.Prompt, stored.End, stored.Trimmed = s.prompt, s.end, s.trimmed
		}
		for _, item := range s.output.replayable() {
			stored.Output = append(stored.Output, json.RawMessage(item))
		}
		state.Steps = append(state.Steps, stored)
	}
	return state
}

func (state *storedState) checkpoint() (*Checkpoint, error) {
	if state.Request == nil || !slices.Contains([]History{"", HistoryReplay, HistoryWindow}, state.Fallback) {
		return nil, errors.New("it is damaged: its state is not valid")
	}
	c := &Checkpoint{request: state.Request, fallback: state.Fallback, warnings: state.Warnings}
	d := state.Document
	c.document = snapshot{d.text(), d.Finished, d.Seams, d.LeadIn, d.SignOff, d.Duplicates}
	for i, s := range state.Steps {
		knownEnd := slices.Contains([]ending{endCut, endMaybeCut, endCallCut, endStop, endCalls}, s.End)
		if s.Number != i+1 || s.Kept && !knownEnd || s.MaxInput < 0 || s.Trimmed < 0 || s.Trimmed > len(s.text()) {
			return nil, fmt.Errorf("it is damaged: attempt %d is not valid", i+1)
		}
		c.steps = append(c.steps, step{
			Attempt: s.Attempt, prompt: s.Prompt, text: s.text(), end: s.End, output: s.Output,
			calls: s.Calls, linked: s.Linked, confirms: s.Confirms, restores: s.Restores, maxInput: s.MaxInput, trimmed: s.Trimmed,
		})
	}
	return c, nil
}
