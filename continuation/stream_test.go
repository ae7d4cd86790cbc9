package continuation_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/openai/openai-go/v3/option"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/merge"
	sim "github.com/unabridged-go/unabridged/responses/responsestest"
)

func TestStreamEvents(t *testing.T) {
	w := &way{T: t}
	server := w.simulate(table(40), sim.Options{Habits: []sim.Habit{sim.Chatty}, Script: sim.Sequence(nil, nil, sim.EchoTail)})
	var (
		text     strings.Builder
		seams    []merge.Seam
		attempts []continuation.Attempt
		res      *continuation.Result
	)
	for event, err := range continuation.New(serviceAt(server.URL), nil).Stream(t.Context(), ask(format.CSV, 100)) {
		require.NoError(t, err)
		require.Nil(t, res, "the final event is the last")
		switch event.Kind {
		case continuation.EventText:
			text.WriteString(event.Text)
		case continuation.EventSeam:
			assert.Equal(t, text.Len(), event.Seam.Offset, "a seam comes before its text")
			seams = append(seams, *event.Seam)
		case continuation.EventAttempt:
			attempts = append(attempts, *event.Attempt)
		case continuation.EventFinal:
			res = event.Result
		}
	}
	assert.Equal(t, table(40), text.String())
	assert.Equal(t, res.Seams, seams)
	assert.Equal(t, res.Attempts, attempts)
}

// stalling returns a Loop whose nth reply stops halfway and never ends.
func stalling(t *testing.T, n int) (*continuation.Loop, *sim.Server) {
	server := sim.NewServer(table(100), &sim.Options{Script: from(n, sim.Stall)})
	t.Cleanup(server.Close)
	return continuation.New(serviceAt(server.URL), nil), server
}

// noLeak returns a check that every goroutine started since has ended, those of the server's handlers included.
func noLeak(t *testing.T) func() {
	before := goleak.IgnoreCurrent()
	return func() { goleak.VerifyNone(t, before) }
}

func TestCancelInsideAReply(t *testing.T) {
	loop, _ := stalling(t, 2)
	defer noLeak(t)()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var text string
	var last continuation.Event
	var err error
	for last, err = range loop.Stream(ctx, ask(format.CSV, 300)) {
		// Row 35 is in the second reply, so this also shows that text does not wait for its reply's end.
		if text += last.Text; strings.Contains(text, "day 35,") {
			cancel()
		}
	}
	require.ErrorIs(t, err, context.Canceled)
	res := last.Result
	assert.Equal(t, text, res.Text)
	assert.Equal(t, table(res.Records), text)
	assert.Nil(t, res.Attempts[1].Usage)
	assert.Equal(t, cost.AtLeast, res.Cost.Certainty)
}

func TestBreakEndsTheRequest(t *testing.T) {
	for _, kind := range []continuation.EventKind{continuation.EventText, continuation.EventAttempt, continuation.EventSeam} {
		loop, server := stalling(t, 2)
		check := noLeak(t)
		for event, err := range loop.Stream(t.Context(), ask(format.CSV, 300)) {
			require.NoError(t, err)
			if event.Kind == kind {
				break
			}
		}
		assert.Equal(t, kind == continuation.EventSeam, len(server.Requests()) == 2)
		check()
	}
}

// A disk takes so many bytes, and then fails with err.
type disk struct {
	strings.Builder
	room int
	err  error
}

func (d *disk) Write(p []byte) (int, error) {
	n, _ := d.Builder.Write(p[:min(len(p), d.room-d.Len())])
	if n < len(p) {
		return n, d.err
	}
	return n, nil
}

func TestFailingWriter(t *testing.T) {
	for _, full := range []error{errors.New("no space left"), nil} {
		loop, server := stalling(t, 1)
		out, req := &disk{room: 333, err: full}, ask(format.CSV, 0)
		res, err := loop.GenerateTo(t.Context(), out, req)
		require.ErrorIs(t, err, continuation.ErrStopped)
		require.ErrorIs(t, err, cmp.Or(full, io.ErrShortWrite))
		assert.Equal(t, table(100)[:333], res.Text)
		assert.Equal(t, res.Text, out.String())
		assert.Len(t, server.Requests(), 1)

		w := &way{T: t, streamed: true}
		req.Resume = res.Checkpoint
		w.whole(w.simulate(table(100), sim.Options{}).URL, req, table(100))
	}
}

type countingBody struct {
	io.ReadCloser
	read *int
}

func (c countingBody) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	*c.read += n
	return n, err
}

func TestDownloadWaitsForTheReader(t *testing.T) {
	server, read := (&way{T: t}).simulate(table(2000), sim.Options{}), 0
	count := option.WithMiddleware(func(r *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		res, err := next(r)
		if err == nil {
			res.Body = countingBody{res.Body, &read}
		}
		return res, err
	})
	atFirstText := 0
	for event, err := range continuation.New(serviceAt(server.URL, count), nil).Stream(t.Context(), ask(format.CSV, 0)) {
		require.NoError(t, err)
		if event.Kind == continuation.EventText && atFirstText == 0 {
			atFirstText = read
		}
	}
	assert.Less(t, atFirstText, read/20)
}

func TestOneLoopServesAThousandGenerations(t *testing.T) {
	const generations = 1000
	document := table(12)
	faults := []sim.Fault{sim.RateLimit, sim.ServerError, sim.Disconnect, sim.Broken, sim.NoTerminalEvent, sim.Failed, sim.FailedMidway, sim.Quota, sim.HTMLBody}
	server := (&way{T: t}).simulate(document, sim.Options{
		Habits: []sim.Habit{sim.Obedient, sim.Exact, sim.RestartRecord}, DeltaSize: 32, Unrecorded: true,
		Script: func(r sim.Request) sim.Behavior {
			if r.Number%10 != 0 {
				return nil
			}
			return faults[r.Number/10%len(faults)]
		},
	})
	// The bound keeps the sockets within a low limit on open files; the generations still all run at once.
	transport := &http.Transport{MaxConnsPerHost: 100}
	defer transport.CloseIdleConnections()
	loop := continuation.New(serviceAt(server.URL, option.WithHTTPClient(&http.Client{Transport: transport})), nil)

	var whole atomic.Int64
	var group sync.WaitGroup
	for range generations {
		group.Go(func() {
			var out strings.Builder
			res, err := loop.GenerateTo(t.Context(), &out, ask(format.CSV, 60))
			assert.Equal(t, res.Text, out.String())
			if err == nil {
				whole.Add(1)
				assert.Equal(t, document, res.Text)
				return
			}
			assert.True(t, errors.Is(err, continuation.ErrProvider) && res.Checkpoint != nil, "%v", err)
			assert.True(t, strings.HasPrefix(document, res.Text))
		})
	}
	group.Wait()
	t.Logf("%d of %d were whole", whole.Load(), generations)
	assert.Greater(t, whole.Load(), int64(generations*8/10))
}
