// Package pace spaces the requests that share one rate limit.
package pace

import (
	"context"
	"sync"
	"time"
)

// Allowance is what a server said about one of its limits. It is zero if the
// server said nothing.
type Allowance struct {
	Limit, Remaining int64
	// Reset is the time until the whole of Limit is free again.
	Reset time.Duration
}

// Limits is what the rate limit headers of one reply said.
type Limits struct{ Requests, Tokens Allowance }

// Pace is safe for concurrent use.
type Pace struct {
	mu    sync.Mutex
	until time.Time
}

// New returns a Pace that knows of no limit yet.
func New() *Pace { return &Pace{} }

// Turn is the right to send one request. The first call of one of its
// methods counts, and later ones do nothing, as do those of the zero Turn.
type Turn struct{ pace *Pace }

// Wait blocks until the caller may send, or returns the context's error.
func (p *Pace) Wait(ctx context.Context) (Turn, error) {
	p.mu.Lock()
	wait := time.Until(p.until)
	p.mu.Unlock()
	if wait <= 0 {
		return Turn{p}, nil
	}
	select {
	case <-time.After(wait):
		return Turn{p}, nil
	case <-ctx.Done():
		return Turn{}, ctx.Err()
	}
}

// Passed reports that the server took the request.
func (t Turn) Passed(Limits) {}

// Refused reports a refusal for the rate. wait is 0 if the server named none.
func (t Turn) Refused(wait time.Duration, _ Limits) {
	if t.pace == nil {
		return
	}
	if wait == 0 {
		wait = time.Second
	}
	t.pace.mu.Lock()
	defer t.pace.mu.Unlock()
	t.pace.until = time.Now().Add(wait)
}

// Abandon ends a turn from which nothing was learnt.
func (t Turn) Abandon() {}
