package temporal

import (
	"cmp"
	"errors"
	"time"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/responses"
)

// A refusal is an activity's word that a rate limit turned its request away.
type refusal struct {
	Wait     time.Duration `json:"wait"`     // what the server asked for, or 0
	Patience time.Duration `json:"patience"` // MaxRateWait
}

// refusalIn returns nil for any other error.
func refusalIn(err error, req request, loop *continuation.Loop) *refusal {
	if !errors.Is(err, continuation.ErrProvider) || !errors.Is(err, responses.ErrRateLimited) {
		return nil
	}
	r := &refusal{Patience: cmp.Or(req.MaxRateWait, loop.Options().MaxRateWait)}
	if cause, ok := errors.AsType[*responses.Error](err); ok { // there is none if the worker's own pace gave up
		r.Wait = cause.RetryAfter
	}
	return r
}

// The pause after a refusal is at least a tenth of the time for which all requests have been refused, within these
// bounds. So a server that names no wait, or too short a one, cannot fill the history with tries.
const (
	leastPause = time.Second
	mostPause  = time.Minute
)

// A throttle holds a workflow back after a rate limit. A Loop's own pace reaches no further than its process.
type throttle struct {
	Until time.Time `json:"until,omitzero"` // no activity starts earlier
	Since time.Time `json:"since,omitzero"` // the first refusal since a request last passed
}

// endure notes how a request fared, and reports whether it was refused and is worth waiting for.
func (t *throttle) endure(now time.Time, r *refusal) bool {
	if r == nil {
		t.Since = time.Time{}
		return false
	}
	if t.Since.IsZero() {
		t.Since = now
	}
	until := now.Add(max(r.Wait, min(max(now.Sub(t.Since)/10, leastPause), mostPause)))
	if until.After(t.Until) {
		t.Until = until
	}
	return now.Add(r.Wait).Sub(t.Since) <= r.Patience
}
