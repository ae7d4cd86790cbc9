package responses

import (
	"cmp"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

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

func readRateLimit(header http.Header) RateLimit {
	return RateLimit{Requests: readAllowance(header, "Requests"), Tokens: readAllowance(header, "Tokens")}
}

func readAllowance(header http.Header, of string) Allowance {
	stated := header.Get("X-Ratelimit-Remaining-" + of)
	if stated == "" {
		return Allowance{Reset: readWait(header.Get("X-Ratelimit-Reset-" + of))}
	}
	remaining, err := strconv.ParseInt(stated, 10, 64)
	if err != nil || remaining < 0 { // Azure sends -1 for what it does not know
		return Allowance{}
	}
	limit, _ := strconv.ParseInt(header.Get("X-Ratelimit-Limit-"+of), 10, 64)
	return Allowance{Limit: max(limit, 0), Remaining: remaining, Reset: readWait(header.Get("X-Ratelimit-Reset-" + of))}
}

// wait is the time until the limit that a 429 ran into is lifted, or 0.
func (l RateLimit) wait(message string) (wait time.Duration) {
	if l.Requests.Remaining == 0 {
		wait = l.Requests.Reset
	}
	if l.Tokens.Remaining == 0 || (wait == 0 && strings.Contains(message, "token")) { // some are left, but too few
		wait = max(wait, l.Tokens.Reset)
	}
	return wait
}

// readWait reads a duration such as "6m0s", or a number of seconds. Anything else gives 0.
func readWait(text string) time.Duration {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	wait, _ := time.ParseDuration(text)
	return max(wait, 0)
}

// retryAfter reads the wait that a response's headers ask for.
func retryAfter(header http.Header) time.Duration {
	wait := cmp.Or(readWait(header.Get("Retry-After-Ms")+"ms"), readWait(header.Get("Retry-After")))
	if at, err := http.ParseTime(header.Get("Retry-After")); wait == 0 && err == nil {
		return max(time.Until(at), 0)
	}
	return wait
}

// waitHint finds OpenAI's "try again in 1.5s", Azure's "retry after 35 seconds" and Gemini's "retry in 35.2s".
var waitHint = regexp.MustCompile(`(?i)(?:try again|retry) (?:in|after) (?:([0-9][0-9.hms]*[hms])\b|([0-9.]+) (millisecond|second|minute|hour))`)

var waitUnits = map[string]string{"millisecond": "ms", "second": "s", "minute": "m", "hour": "h"}

// waitInMessage reads the wait that an error's message names, which is all that a rate limit inside a stream offers.
func waitInMessage(message string) time.Duration {
	match := waitHint.FindStringSubmatch(message)
	if match == nil {
		return 0
	}
	return readWait(match[1] + match[2] + waitUnits[strings.ToLower(match[3])])
}
