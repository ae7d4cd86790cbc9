package responsestest_test

import (
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rt "github.com/unabridged-go/unabridged/responses/responsestest"
)

func TestAnswerIsContinuedNotAskedAgain(t *testing.T) {
	for _, history := range []string{"chain", "replay", "window"} {
		var calls atomic.Int64
		c := start(t, "", &options{Script: rt.Sequence(rt.RateLimit), Answer: func(p rt.Prompt) string {
			return fmt.Sprint(p.Instructions, p.Text, calls.Add(1), table(9))
		}})
		assert.Equal(t, 429, c.refused(nil).StatusCode)
		for n := range 2 {
			got := c.collect(history, "", body{"max_output_tokens": 20, "instructions": "do "})
			assert.Equal(t, fmt.Sprint("do task", n+1, table(9)), got, history)
		}
	}
}

func TestAnswerTakesTheLastTask(t *testing.T) {
	c := start(t, "", &options{Answer: func(p rt.Prompt) string { return p.Instructions + "|" + p.Text }})
	first := c.ask(body{"input": []any{body{"role": "developer", "content": "be brief"}, user("a"), user("b")}})
	assert.Equal(t, "be brief|a\n\nb", first.OutputText())
	assert.Equal(t, "|c", c.ask(body{"previous_response_id": first.ID, "input": "c"}).OutputText())
	assert.Equal(t, "|c", c.ask(body{"input": []any{user("a"), assistant("|"), user("c")}}).OutputText())
}

func TestMap(t *testing.T) {
	const a, b = `{"ref":"a","output":2}`, `{"ref":"b","output":4}`
	prompt := rt.Prompt{Text: "Double these.\n" + `{"ref":"a","input":1}` + "\n" + `{"ref":"b","input":2}` + "\n{not JSON}"}
	double := func(n int) int { return 2 * n }
	items := func(list ...string) string { return `{"items":[` + strings.Join(list, ",") + "]}" }
	assert.Equal(t, items(a, b), rt.Map(double)(prompt))
	assert.Equal(t, items(b, a), rt.Map(double, rt.Reorders)(prompt))
	for slip, want := range map[rt.Slip]string{
		rt.Skips:       items(a),
		rt.Doubles:     items(a, b, b),
		rt.Contradicts: items(a, `{"ref":"b","output":2}`, b),
		rt.Invents:     items(a, `{"ref":"b-2","output":4}`, b),
		rt.Invalid:     items(a, `{"ref":"b","output":"not sure"}`),
	} {
		answer := rt.Map(double, slip)
		assert.Equal(t, want, answer(prompt), slip)
		assert.Equal(t, items(b), answer(rt.Prompt{Text: `{"ref":"b","input":2}`}), slip)
	}
	assert.Panics(t, func() { rt.Map(strings.ToUpper)(prompt) })
}

func TestAnswersTakeBoundedMemory(t *testing.T) {
	c := start(t, "", &options{Unrecorded: true, MaxOutputTokens: 1, Answer: func(rt.Prompt) string { return strings.Repeat("x", 1<<20) }})
	for n := range 200 {
		c.ask(body{"input": fmt.Sprint(n), "store": false})
	}
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	assert.Less(t, stats.HeapAlloc, uint64(64<<20))
}

func TestLatency(t *testing.T) {
	c := start(t, digits, &options{Latency: time.Hour, Script: rt.Sequence(rt.RateLimit)})
	assert.Equal(t, 429, c.refused(nil).StatusCode)
	failed := make(chan error)
	go func() {
		_, _, err := c.try(nil)
		failed <- err
	}()
	require.Eventually(t, func() bool { return len(c.Requests()) == 2 }, time.Minute, time.Millisecond)
	c.Close()
	assert.Error(t, <-failed)
}
