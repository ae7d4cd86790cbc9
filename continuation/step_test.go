package continuation_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/format"
	sim "github.com/unabridged-go/unabridged/responses/responsestest"
)

// serverTag matches what differs between two servers' ids and sealed reasoning.
var serverTag = regexp.MustCompile(`(resp|msg|rs|fc|call)_[a-z0-9]{12}|"encrypted_content":"[^"]*"`)

func sentTo(server *sim.Server) (bodies []string) {
	for _, r := range server.Requests() {
		bodies = append(bodies, serverTag.ReplaceAllString(string(r.Body), "$1"))
	}
	return bodies
}

// steppers run a generation one attempt at a time, each with a new Loop and through stored state only.
var steppers = map[string]func(*testing.T, func() *continuation.Loop, continuation.Request) (*continuation.Result, error){
	"journal": func(t *testing.T, loop func() *continuation.Loop, req continuation.Request) (*continuation.Result, error) {
		for req.Journal = (&memoryJournal{}); ; {
			if res, done, err := loop().Step(t.Context(), req); done {
				return res, err
			}
		}
	},
	"checkpoint": func(t *testing.T, loop func() *continuation.Loop, req continuation.Request) (*continuation.Result, error) {
		for req.MaxAttempts = 1; ; {
			res, err := loop().Generate(t.Context(), req)
			if !errors.Is(err, continuation.ErrMaxAttempts) {
				return res, err
			}
			req.Resume = stored(t, res.Checkpoint)
		}
	},
}

func TestSteppingSendsWhatOneCallSends(t *testing.T) {
	faults := []sim.Behavior{
		nil, nil, nil, sim.Broken, sim.Failed, sim.ReasoningOnly, sim.ReasoningOnly, sim.EchoTail, sim.EchoTail, sim.SkipRecord, sim.NoUsage, sim.Exact,
		sim.EndlessLoop, sim.LostEvent, sim.LostTerminalEvent, sim.RateLimit, sim.CutToolCall, sim.StopEarly, sim.Refusal,
	}
	checkProperty(t, func(rt *rapid.T) {
		f := rapid.SampledFrom([]format.Format{format.CSV, format.JSON, format.Markdown}).Draw(rt, "format")
		req := ask(f, rapid.Int64Range(100, 300).Draw(rt, "cap"))
		req.History = rapid.SampledFrom([]continuation.History{continuation.HistoryAuto, replay, window}).Draw(rt, "history")
		req.MaxCost = rapid.SampledFrom([]cost.Amount{0, cost.Cent / 10}).Draw(rt, "money")
		opts := sim.Options{
			Dialect:         rapid.SampledFrom([]sim.Dialect{sim.OpenAI, sim.LlamaCpp, sim.Ollama, sim.RefusesStreams}).Draw(rt, "dialect"),
			Habits:          rapid.SliceOfN(rapid.SampledFrom([]sim.Habit{sim.Copy, sim.Exact, sim.Chatty, sim.CopyInFence}), 0, 2).Draw(rt, "habits"),
			ReasoningTokens: rapid.SampledFrom([]int{0, 10}).Draw(rt, "reasoning"),
			ContextWindow:   rapid.SampledFrom([]int{0, 512}).Draw(rt, "context"),
			Script:          sim.Sequence(rapid.SliceOfN(rapid.SampledFrom(faults), 0, 6).Draw(rt, "script")...),
		}
		whole, stepped := sim.NewServer(documents[f], &opts), sim.NewServer(documents[f], &opts)
		defer whole.Close()
		defer stepped.Close()

		want, wantErr := continuation.New(serviceAt(whole.URL), nil).Generate(t.Context(), req)
		stepper := steppers[rapid.SampledFrom([]string{"journal", "checkpoint"}).Draw(rt, "store")]
		got, err := stepper(t, func() *continuation.Loop { return continuation.New(serviceAt(stepped.URL), nil) }, req)
		require.Equal(rt, sentTo(whole), sentTo(stepped))
		require.Equal(rt, []any{want.Text, want.Proven, want.Seams, want.Cost, want.Warnings}, []any{got.Text, got.Proven, got.Seams, got.Cost, got.Warnings})
		require.Equal(rt, kindOf(wantErr), kindOf(err))
	})
}

func kindOf(err error) error {
	if e, ok := errors.AsType[*continuation.Error](err); ok {
		return e.Kind
	}
	return err
}

func TestSteppingEnds(t *testing.T) {
	for name, stepper := range steppers {
		server := (&way{T: t}).simulate(table(40), sim.Options{Script: from(2, sim.EchoTail)})
		_, err := stepper(t, func() *continuation.Loop { return continuation.New(serviceAt(server.URL), nil) }, ask(format.CSV, 100))
		require.ErrorIs(t, err, continuation.ErrNoProgress, name)
	}
}

func TestStepAfterTheEndPaysNothing(t *testing.T) {
	for want, script := range map[error]func(sim.Request) sim.Behavior{
		nil: nil, continuation.ErrRefusal: from(2, sim.Refusal), continuation.ErrMaxAttempts: from(1, sim.Broken),
	} {
		server, req := (&way{T: t}).simulate(table(15), sim.Options{Script: script}), ask(format.CSV, 100)
		req.Journal, req.MaxAttempts = &memoryJournal{}, 2
		loop := continuation.New(serviceAt(server.URL), nil)
		res, done, err := loop.Step(t.Context(), req)
		require.NoError(t, err)
		require.False(t, done || res.Complete)
		for range 3 {
			res, done, err = loop.Step(t.Context(), req)
			require.ErrorIs(t, err, want)
			assert.True(t, done)
			assert.Equal(t, errors.Is(want, continuation.ErrRefusal), res.Refusal != "")
			assert.Len(t, server.Requests(), 2)
		}
	}
}

func TestResumeTriesAgainWhatWasGivenUp(t *testing.T) {
	w := &way{T: t}
	req := ask(format.CSV, 100)
	res, err := w.generate(w.simulate(table(40), sim.Options{Script: from(2, sim.EchoTail)}).URL, req)
	require.ErrorIs(t, err, continuation.ErrNoProgress)
	req.Resume = stored(t, res.Checkpoint)
	w.whole(w.simulate(table(40), sim.Options{Script: sim.Sequence(nil, sim.EchoTail)}).URL, req, table(40))
}

type spanKey struct{}

// A diary is an Observer that notes what it is told, and under which context.
type diary struct{ lines []string }

func (d *diary) note(format string, args ...any) {
	d.lines = append(d.lines, fmt.Sprintf(format, args...))
}

func (d *diary) Generation(ctx context.Context, s continuation.Start) (context.Context, func(*continuation.Result, error)) {
	d.note("%s of %s: %s", s.Kind, s.Model, s.Prompt)
	return context.WithValue(ctx, spanKey{}, "generation"), func(res *continuation.Result, err error) { d.note("end: %v, %v", res.Complete, kindOf(err)) }
}

func (d *diary) Attempt(ctx context.Context, a continuation.Attempt) (context.Context, func(continuation.Outcome)) {
	d.note("attempt %d in %v", a.Number, ctx.Value(spanKey{}))
	return context.WithValue(ctx, spanKey{}, a.Number), func(o continuation.Outcome) {
		d.note("%s, seam %v, failed %v", o.Attempt.FinishReason, o.Seam != nil, o.Err != nil)
	}
}

func TestObserver(t *testing.T) {
	d := &diary{}
	server := (&way{T: t}).simulate(table(15), sim.Options{Script: sim.Sequence(nil, sim.RateLimit)})
	loop := continuation.New(serviceAt(server.URL, onRequest(func(ctx context.Context) { d.note("sent in %v", ctx.Value(spanKey{})) })), &continuation.Options{Observer: d})
	_, err := loop.Generate(t.Context(), ask(format.CSV, 100))
	require.NoError(t, err)
	_, err = loop.Generate(t.Context(), continuation.Request{Prompt: "No model."})
	require.Error(t, err)
	assert.Equal(t, []string{
		"generation of " + testModel + ": List the towns.",
		"attempt 1 in generation", "sent in 1", "length, seam false, failed false",
		"attempt 2 in generation", "sent in 2", "error, seam false, failed true",
		"attempt 2 in generation", "sent in 2", "stop, seam true, failed false",
		"end: true, <nil>",
		"generation of : No model.", "end: false, bad request",
	}, d.lines)
}
