package responsestest

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// Limit is a rate limit on the requests to create a reply. A request over it gets a 429,
// and uses none of it. The zero Limit allows everything.
type Limit struct {
	// Requests and Tokens are allowed in each Period. Zero is no limit. A request counts
	// its input and its cap as tokens. One that is over Tokens by itself is refused as too large.
	Requests, Tokens int
	// Period is a minute by default.
	Period time.Duration
	// FixedWindow frees the whole allowance at the end of each Period, counted from the first
	// request. Otherwise it is a bucket that starts full and refills evenly.
	FixedWindow bool
	// Hints is what the server tells its clients.
	Hints Hints
}

// Hints is what a server says about its [Limit].
type Hints int

// The kinds of hints.
const (
	// AllHints is Retry-After and Retry-After-Ms on a refusal, and the x-ratelimit headers on every reply.
	AllHints Hints = iota
	// RetryAfterOnly is Retry-After, in whole seconds, rounded up.
	RetryAfterOnly
	// ResetOnly is the x-ratelimit headers.
	ResetOnly
	// MessageOnly is Azure's wording, "Please retry after 35 seconds", and no header.
	MessageOnly
	// NoHints is a bare 429.
	NoHints

	hintsCount
)

// String returns the name of the constant.
func (h Hints) String() string {
	return nameOf(h, []string{"AllHints", "RetryAfterOnly", "ResetOnly", "MessageOnly", "NoHints"})
}

// A limiter enforces a Limit.
type limiter struct {
	Limit
	mu    sync.Mutex
	since time.Time  // the start of the window, or the bucket's last refill
	used  [2]float64 // requests and tokens
}

var limitNames = [2]string{"requests", "tokens"}

// admit counts a request against the limit, or returns its refusal. It sets the headers of either.
func (l *limiter) admit(h http.Header, tokens int) *rejection {
	sizes, needs := [2]int{l.Requests, l.Tokens}, [2]int{1, tokens}
	if sizes == [2]int{} {
		return nil
	}
	if l.Tokens > 0 && tokens > l.Tokens {
		return tooMany("tokens", "Request too large for this model on tokens per min (TPM): Limit %d, Requested %d. "+
			"The input or output tokens must be reduced in order to run successfully.", l.Tokens, tokens)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	l.refill(now, sizes)
	wait, kind := time.Duration(0), ""
	for i, size := range sizes {
		if short := l.used[i] + float64(needs[i]-size); size > 0 && short > 0 {
			wait, kind = max(wait, l.timeToFree(now, short, size)), limitNames[i]
		}
	}
	for i, size := range sizes {
		if kind == "" {
			l.used[i] += float64(needs[i])
		}
		if size > 0 && (l.Hints == AllHints || l.Hints == ResetOnly) {
			h.Set("X-Ratelimit-Limit-"+limitNames[i], strconv.Itoa(size))
			h.Set("X-Ratelimit-Remaining-"+limitNames[i], strconv.Itoa(int(float64(size)-l.used[i])))
			h.Set("X-Ratelimit-Reset-"+limitNames[i], l.timeToFree(now, l.used[i], size).String())
		}
	}
	if kind == "" {
		return nil
	}
	return l.refusal(h, kind, wait)
}

func (l *limiter) refill(now time.Time, sizes [2]int) {
	l.since = cmp.Or(l.since, now)
	elapsed := now.Sub(l.since)
	if l.FixedWindow {
		elapsed = elapsed.Truncate(l.Period)
	}
	l.since = l.since.Add(elapsed)
	for i, size := range sizes {
		l.used[i] = max(l.used[i]-float64(size)*float64(elapsed)/float64(l.Period), 0)
	}
}

// timeToFree returns how long it takes for an amount of an allowance to come back, in whole milliseconds.
func (l *limiter) timeToFree(now time.Time, amount float64, size int) time.Duration {
	wait := time.Duration(float64(l.Period) * amount / float64(size))
	if l.FixedWindow {
		wait = l.since.Add(l.Period).Sub(now)
	}
	return roundUp(wait, time.Millisecond)
}

func roundUp(d, unit time.Duration) time.Duration { return (d + unit - 1).Truncate(unit) }

func (l *limiter) refusal(h http.Header, kind string, wait time.Duration) *rejection {
	switch l.Hints {
	case AllHints:
		askToWait(h, wait)
	case RetryAfterOnly:
		askToWait(h, roundUp(wait, time.Second))
	case MessageOnly:
		r := tooMany(kind, "Requests to this deployment have exceeded the rate limit of your pricing tier. "+
			"Please retry after %d seconds.", roundUp(wait, time.Second)/time.Second)
		r.code = "429"
		return r
	}
	return tooMany(kind, "Rate limit reached for %s.", kind)
}

func tooMany(kind, message string, args ...any) *rejection {
	return &rejection{status: http.StatusTooManyRequests, kind: kind, code: "rate_limit_exceeded", message: fmt.Sprintf(message, args...)}
}
