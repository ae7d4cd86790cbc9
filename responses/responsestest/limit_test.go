package responsestest_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rt "github.com/unabridged-go/unabridged/responses/responsestest"
)

func TestLimitHints(t *testing.T) {
	for hints, want := range map[rt.Hints]struct{ retryAfter, remaining, inMessage bool }{
		rt.AllHints: {true, true, false}, rt.RetryAfterOnly: {true, false, false}, rt.ResetOnly: {false, true, false},
		rt.MessageOnly: {false, false, true}, rt.NoHints: {},
	} {
		c := start(t, digits, &options{Limit: rt.Limit{Requests: 2, Period: time.Hour, Hints: hints}})
		_, first, _ := c.post("/responses", body{}.encode())
		c.ask(nil)
		err := c.refused(nil)
		assert.Equal(t, 429, err.StatusCode)
		assert.Equal(t, want.retryAfter, err.Response.Header.Get("Retry-After") != "", hints)
		assert.Equal(t, want.remaining, first.Get("X-Ratelimit-Remaining-Requests") == "1", hints)
		assert.Equal(t, want.inMessage, strings.Contains(err.Message, "retry after 1"), hints)
		assert.EqualValues(t, 100, c.Billed().OutputTokens)
	}
}

func TestABucketFreesSoonerThanAWindow(t *testing.T) {
	for fixed, want := range map[bool]time.Duration{false: 30 * time.Minute, true: time.Hour} {
		c := start(t, digits, &options{Limit: rt.Limit{Tokens: 200, Period: time.Hour, FixedWindow: fixed}})
		request := body{"max_output_tokens": 99}
		c.ask(request)
		c.ask(request)
		header := c.refused(request).Response.Header
		wait, err := time.ParseDuration(header.Get("Retry-After") + "s")
		require.NoError(t, err)
		assert.InDelta(t, want, wait, float64(time.Minute))
		reset, err := time.ParseDuration(header.Get("X-Ratelimit-Reset-Tokens"))
		require.NoError(t, err)
		assert.InDelta(t, time.Hour, reset, float64(time.Minute))
		assert.Contains(t, c.refused(body{"max_output_tokens": 200}).Message, "Request too large")
	}
}

func TestTheAllowanceComesBack(t *testing.T) {
	for _, fixed := range []bool{false, true} {
		c := start(t, digits, &options{Limit: rt.Limit{Requests: 1, Period: 20 * time.Millisecond, FixedWindow: fixed}})
		for range 3 {
			c.ask(nil)
			time.Sleep(20 * time.Millisecond)
		}
	}
}
