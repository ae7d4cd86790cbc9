package responses

import "time"

// RateLimit is the state of the server's rate limits. A part that the server did not tell is zero.
type RateLimit struct {
	Requests, Tokens Allowance
}

// Allowance is the state of one rate limit.
type Allowance struct {
	// Limit is how much the server allows in its window, usually a minute, and Remaining how much of that is left.
	Limit, Remaining int64
	// Reset is the time until the whole Limit is available again.
	Reset time.Duration
}
