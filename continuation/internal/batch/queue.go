package batch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/internal/clip"
)

const (
	// DefaultTries leaves a model that slips on one input in ten with one failure in 100,000.
	DefaultTries = 5
	// MaxWhy bounds the bytes of a reason, which may quote the model and is paid for again.
	MaxWhy = 300
	// maxFailed is how many inputs may fail with their own requests, with no output in between, before the
	// fault is taken to lie with the server or the budget.
	maxFailed = 10
	// maxRejected takes its place for requests that the server rejects, which cost nothing, once it has given
	// an output. Bad inputs come in runs.
	maxRejected = 1000
)

// Ask is an input that waits for its output.
type Ask struct {
	Index int `json:"index"`
	// Tries counts the failures that were its own.
	Tries int `json:"tries,omitempty"`
	// Why tells the model what was wrong with its last answer.
	Why string `json:"why,omitempty"`
	// Relapse says that its request failed in an earlier run too, so that a failure shows nothing of the server.
	Relapse bool `json:"relapse,omitempty"`
}

// End is the outcome of an input. With no Fault, its output is in the reply of the batch that was just settled.
type End struct {
	Index int    `json:"index"`
	Fault *Fault `json:"fault,omitempty"`
}

// Queue holds the inputs that are neither under way nor ended.
type Queue struct {
	Sizer
	Tries int `json:"tries"`
	// Waiting is in the order of the inputs, so that one that is asked again holds up an ordered reader least.
	Waiting []Ask `json:"waiting,omitempty"`
	// Groups are sent as they are, the last one first: halves of a failed batch, and inputs on their last try.
	Groups [][]Ask `json:"groups,omitempty"`
	// Failed counts toward maxFailed, and Rejected toward maxRejected.
	Failed   int `json:"failed,omitempty"`
	Rejected int `json:"rejected,omitempty"`
	// Served says that some input has an output. A caller sets it for the outputs of earlier runs.
	Served bool `json:"served,omitempty"`
	// Stop says why no more is sent. Every input that has not ended when all batches are settled fails with it.
	Stop *Fault `json:"stop,omitempty"`
}

// NewQueue returns an empty Queue. A size of zero adapts, and zero tries are [DefaultTries].
func NewQueue(size, tries int) *Queue {
	return &Queue{Sizer: NewSizer(size), Tries: cmp.Or(tries, DefaultTries)}
}

// Add puts in a new input, whose index is above all before it.
func (q *Queue) Add(ask Ask) { q.Waiting = append(q.Waiting, ask) }

// Hungry reports whether the next batch has room for more inputs.
func (q *Queue) Hungry() bool { return len(q.Groups) == 0 && len(q.Waiting) < q.Next() }

// Take returns the next batch, or nil. With flush it need not be full.
func (q *Queue) Take(flush bool) (asks []Ask) {
	switch {
	case q.Stop != nil:
	case len(q.Groups) > 0:
		asks, q.Groups = q.Groups[len(q.Groups)-1], q.Groups[:len(q.Groups)-1]
	case len(q.Waiting) > 0 && (flush || !q.Hungry()):
		n := min(len(q.Waiting), q.Next())
		asks, q.Waiting = q.Waiting[:n:n], q.Waiting[n:]
	}
	return asks
}

// Settle takes in the report on a batch. It returns the inputs that have ended, and queues the others again.
func (q *Queue) Settle(asks []Ask, r Report) (ended []End) {
	q.Learn(r)
	if r.Ending == Fatal {
		q.Stop = cmp.Or(q.Stop, r.Err)
	}
	var again []Ask
	alone := len(asks) == 1
	for i, ask := range asks {
		fault := r.Faults[i]
		if fault != nil && r.blames(fault, alone) {
			ask.Tries++
			if fault.Failure <= Contradicted {
				ask.Why = clip.Prefix(fault.Error(), MaxWhy)
			}
		}
		switch {
		case fault == nil, ask.Tries >= q.Tries, alone && r.Ending == Hopeless:
			ended = append(ended, End{ask.Index, fault})
			if fault == nil || !ask.Relapse {
				q.count(fault, r.Rejected)
			}
		case ask.Tries > 0 && ask.Tries == q.Tries-1: // so that no input fails for another's sake
			q.Groups = append(q.Groups, []Ask{ask})
		default:
			again = append(again, ask)
		}
	}
	q.requeue(again, r.failedWhole())
	return ended
}

// count notes an outcome, which is nil for an output, and stops the Queue if requests keep failing.
func (q *Queue) count(fault *Fault, rejected bool) {
	switch {
	case fault == nil:
		q.Failed, q.Rejected, q.Served = 0, 0, true
		return
	case fault.Failure != Failed:
		return
	case rejected && q.Served:
		q.Rejected++
	default:
		q.Failed++
	}
	if q.Stop == nil && (q.Failed >= maxFailed || q.Rejected >= maxRejected) {
		why := fmt.Errorf("the requests for %d inputs in a row failed", q.Failed+q.Rejected)
		if errors.Is(fault, continuation.ErrMaxCost) {
			why = errors.New("no more inputs fit into the budget")
		}
		q.Stop = fault.Recast(Stopped, why)
	}
}

func (q *Queue) requeue(asks []Ask, halve bool) {
	if !halve {
		q.Waiting = append(q.Waiting, asks...)
		slices.SortFunc(q.Waiting, func(a, b Ask) int { return cmp.Compare(a.Index, b.Index) })
		return
	}
	for _, half := range [][]Ask{asks[len(asks)/2:], asks[:len(asks)/2]} {
		if len(half) > 0 {
			q.Groups = append(q.Groups, half)
		}
	}
}

// blames reports whether a fault uses up one of the input's tries.
func (r *Report) blames(f *Fault, alone bool) bool {
	switch {
	case f.Failure == Invalid, f.Failure == Contradicted, r.Ending == Finished:
		return true
	case r.Ending == Fatal:
		return false
	}
	return alone
}

// failedWhole reports whether the batch failed in a way that one of its inputs may have caused.
func (r *Report) failedWhole() bool {
	if r.Err != nil {
		return r.Ending != Fatal
	}
	return !slices.ContainsFunc(r.Faults, func(f *Fault) bool { return f == nil || f.Failure != Missing })
}
