package job

import (
	"encoding/json"

	"github.com/unabridged-go/unabridged/continuation/internal/batch"
	"github.com/unabridged-go/unabridged/cost"
)

// Failure is why an input has no output. It is an error, and as JSON it is a name, such as "missing".
type Failure = batch.Failure

// The failures. Match them with [errors.Is], which also finds the cause, such as [continuation.ErrContentFilter].
const (
	// ErrMissing means that the model left the input out of its last try.
	ErrMissing Failure = batch.Missing
	// ErrInvalid means that the last output broke the schema, did not decode, or failed [Stream.Check].
	ErrInvalid Failure = batch.Invalid
	// ErrContradicted means that the last try gave the input several outputs that differ.
	ErrContradicted Failure = batch.Contradicted
	// ErrRefused means that the input, sent alone, was filtered, refused, or too large for the model.
	ErrRefused Failure = batch.Refused
	// ErrFailed means that the input's request failed when it was sent alone, or did not fit into the budget.
	ErrFailed Failure = batch.Failed
	// ErrBadInput means that the input does not encode as JSON. It was not sent.
	ErrBadInput Failure = batch.BadInput
	// ErrStopped means that the job ended first: for a wrong option, the key, the quota, the budget, the journal,
	// a server that keeps failing, the context, or a reader that left.
	ErrStopped Failure = batch.Stopped
)

// Item is the outcome of one input.
type Item[In, Out any] struct {
	// Index counts the items from 0.
	Index int
	Input In
	// Output is zero if Err is not nil, except that a section has the text that there is.
	Output Out
	Err    error
}

// Result is a job's bill and ledger. As JSON it is a report, with the further key "cost_usd": the cost as
// a decimal string, or null unless it is known exactly.
type Result struct {
	// Complete says that every input has its output. Otherwise Error is the text of the job's error.
	Complete bool   `json:"complete"`
	Error    string `json:"error,omitempty"`
	// Inputs is the sum of Outputs and Failures. For [Collect] it is the number of records that were wanted.
	Inputs   int `json:"inputs"`
	Outputs  int `json:"outputs"`
	Failures int `json:"failures"`
	// Usage and Cost add up all Requests.
	Usage cost.Usage `json:"usage"`
	Cost  cost.Cost  `json:"cost"`
	// Text is the document of [Sections].
	Text string `json:"text,omitempty"`
	// Requests lists every request, those of earlier runs in the journal included.
	Requests []Receipt `json:"requests"`
	// Ledger has an entry for each [Item], at its Index. Inputs that a reader left unread have [ErrStopped].
	Ledger []Entry `json:"ledger"`
}

// Entry is the outcome of an input, in eight bytes.
type Entry struct {
	// Request counts from 1 in [Result.Requests]. It is 0 if the outcome came from no request.
	Request int32 `json:"request"`
	// Failure is zero if the input has its output.
	Failure Failure `json:"failure,omitzero"`
}

// Receipt is one request and what it cost.
type Receipt struct {
	// Inputs is how many outputs it asked for. It is 0 for a request for an outline or for partitions.
	Inputs int `json:"inputs"`
	// Attempts counts what was sent to the server, and ResponseID names the last reply.
	// A section that goes on from an earlier request counts only its new attempts.
	Attempts   int        `json:"attempts"`
	ResponseID string     `json:"response_id,omitempty"`
	Usage      cost.Usage `json:"usage"`
	Cost       cost.Cost  `json:"cost"`
	// Error says why it failed as a whole, if it did.
	Error string `json:"error,omitempty"`
}

// MarshalJSON writes the report.
func (r Result) MarshalJSON() ([]byte, error) {
	type fields Result
	var report struct {
		CostUSD *cost.Amount `json:"cost_usd"`
		fields
	}
	if report.fields = fields(r); r.Cost.Certainty == cost.Exact {
		report.CostUSD = &r.Cost.Amount
	}
	if r.Requests == nil {
		report.Requests = []Receipt{}
	}
	if r.Ledger == nil {
		report.Ledger = []Entry{}
	}
	return json.Marshal(report)
}
