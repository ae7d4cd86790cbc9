package temporal_test

import (
	"context"
	"io"
	"log"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/openai/openai-go/v3/option"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/continuation/temporal"
	"github.com/unabridged-go/unabridged/continuation/temporal/internal/devserver"
	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/responses/responsestest"
)

// workerHeader tells the model's server which process a request is from.
const workerHeader = "X-Worker"

func TestMain(m *testing.M) {
	if len(os.Args) == 6 && os.Args[1] == "worker" {
		if err := serve(os.Args[2], os.Args[3], os.Args[4], os.Args[5]); err != nil {
			log.Fatal(err)
		}
		return
	}
	m.Run()
}

// serve is a worker process. It ends with its standard input, so it cannot outlive the test.
func serve(address, queue, folder, url string) error {
	store, err := temporal.OpenStore(context.Background(), folder)
	if err != nil {
		return err
	}
	c, err := client.Dial(client.Options{HostPort: address, Logger: silence})
	if err != nil {
		return err
	}
	w := newWork(url, store, nil, option.WithHeader(workerHeader, strconv.Itoa(os.Getpid())))
	if err := w.worker(c, queue, worker.Options{}).Start(); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

// A fleet is two worker processes and a model's server. The worker that sends the fatal request gets half a reply,
// and is killed while it waits for the rest.
type fleet struct {
	work
	model   *responsestest.Server
	workers map[string]*exec.Cmd
	doomed  chan string
	opts    client.StartWorkflowOptions
}

func newFleet(t *testing.T, server *testsuite.DevServer, document string, sim responsestest.Options, fatal int) *fleet {
	t.Helper()
	f := &fleet{workers: map[string]*exec.Cmd{}, doomed: make(chan string, 1), opts: client.StartWorkflowOptions{ID: t.Name(), TaskQueue: t.Name()}}
	var struck atomic.Bool
	sim.Script = func(r responsestest.Request) responsestest.Behavior {
		if r.Number < fatal || struck.Swap(true) {
			return nil
		}
		f.doomed <- r.Header.Get(workerHeader)
		return responsestest.Stall
	}
	f.model = responsestest.NewServer(document, &sim)
	t.Cleanup(f.model.Close)
	folder := t.TempDir()
	f.work = newWork(f.model.URL, openStore(t, folder), nil, option.WithHeader(workerHeader, "starter"))
	for range 2 {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "worker", server.FrontendHostPort(), t.Name(), folder, f.model.URL)
		cmd.Stderr = os.Stderr
		_, err := cmd.StdinPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		t.Cleanup(func() { _ = cmd.Wait() }) // it was killed
		f.workers[strconv.Itoa(cmd.Process.Pid)] = cmd
	}
	return f
}

// kill returns the name of the worker that it killed.
func (f *fleet) kill(ctx context.Context, t *testing.T) string {
	t.Helper()
	name := receive(ctx, t, f.doomed)
	require.NoError(t, f.workers[name].Process.Kill())
	return name
}

// Each piece of work loses a worker, goes on until a cap that is too low stops it, and is finished under a higher one.
func TestAtScale(t *testing.T) {
	server := devserver.Start(t, "limit.historyCount.suggestContinueAsNew=500")
	c := server.Client()

	t.Run("generation of 10 MB", func(t *testing.T) {
		const low, enough = 90 * cost.Cent, 145 * cost.Cent
		ctx, document := patience(t, 8*time.Minute), table(10_000_000)
		f := newFleet(t, server, document, responsestest.Options{DeltaSize: 4096}, 12)
		req := tableRequest(64_000)
		req.History, req.MaxCost = continuation.HistoryWindow, low

		run, err := f.document.Start(ctx, c, f.opts, req)
		require.NoError(t, err)
		first := run.GetRunID()
		f.kill(ctx, t)
		res, err := f.document.Result(ctx, c, f.opts.ID)
		require.ErrorIs(t, err, continuation.ErrMaxCost)
		require.True(t, strings.HasPrefix(document, res.Text))
		assert.LessOrEqual(t, billed(t, f.model), low)
		assert.Greater(t, billed(t, f.model), low*9/10)
		before := f.replay(ctx, t, c, f.opts.ID, first)
		assert.Equal(t, 1, before.retries)

		req.MaxCost = enough
		run, err = f.document.Start(ctx, c, f.opts, req)
		require.NoError(t, err)
		second := run.GetRunID()
		res, err = f.document.Result(ctx, c, f.opts.ID)
		require.NoError(t, err)
		require.True(t, res.Text == document, "the text differs") //nolint:testifylint // Equal would print 20 MB
		assert.True(t, res.Proven)

		served, written := f.model.Requests(), 0
		require.Len(t, res.Attempts, len(served), "every request is on the bill")
		for i, r := range served {
			if written += len(r.Text); res.Attempts[i].Usage == nil {
				assert.Equal(t, 12, r.Number, "only the request that was under way is lost")
			} else {
				assert.Equal(t, r.Usage, *res.Attempts[i].Usage)
			}
		}
		const anchor = 1000 // bytes that a reply may copy
		assert.Less(t, written, len(document)+len(served[11].Text)+anchor*len(served), "nothing else was written twice")
		assert.Equal(t, cost.AtMost, res.Cost.Certainty)
		assert.LessOrEqual(t, billed(t, f.model), res.Cost.Amount)
		assert.LessOrEqual(t, res.Cost.Amount, enough)
		after := f.replay(ctx, t, c, f.opts.ID, second)
		assert.Less(t, before.bytes+after.bytes, 1_000_000)
		t.Logf("%d bytes in %d requests; billed %v, reported %v; history of %d events and %d bytes",
			len(res.Text), len(served), billed(t, f.model), res.Cost, before.events+after.events, before.bytes+after.bytes)
	})

	t.Run("job of 20000 inputs", func(t *testing.T) {
		const low, enough = 20 * cost.Cent, 35 * cost.Cent
		ctx, inputs := patience(t, 8*time.Minute), products(20_000)
		f := newFleet(t, server, "", responsestest.Options{Answer: responsestest.Map(list), DeltaSize: 256}, 100)
		opts := listingOptions()
		opts.Workers, opts.Request.MaxCost = 16, low

		run, err := f.listings.Start(ctx, c, f.opts, inputs, opts)
		require.NoError(t, err)
		first := run.GetRunID()
		killed := f.kill(ctx, t)
		_, res, err := f.listings.Results(ctx, c, f.opts.ID)
		require.ErrorIs(t, err, continuation.ErrMaxCost)
		assert.Equal(t, len(inputs), res.Outputs+res.Failures)
		assert.LessOrEqual(t, billed(t, f.model), low)
		assert.Greater(t, res.Cost.Amount, low*99/100)
		before := f.replay(ctx, t, c, f.opts.ID, first)
		assert.Greater(t, before.runs, 1, "it continued as new")
		assert.Positive(t, before.retries)

		opts.Request.MaxCost = enough
		run, err = f.listings.Start(ctx, c, f.opts, inputs, opts)
		require.NoError(t, err)
		second := run.GetRunID()
		items, res, err := f.listings.Results(ctx, c, f.opts.ID)
		require.NoError(t, err)
		requireListed(t, inputs, items)

		// An input is sent again only if its request was cut short by the last of the money, or by the kill.
		served, sentBy, lost := f.model.Requests(), map[int]responsestest.Request{}, map[int]bool{}
		for _, r := range served {
			for _, sku := range skus(r) {
				if earlier, again := sentBy[sku]; again && earlier.Usage.OutputTokens != int64(earlier.MaxOutputTokens) {
					require.Equal(t, killed, earlier.Header.Get(workerHeader), "input %d was paid for twice", sku)
					lost[earlier.Number] = true
				}
				sentBy[sku] = r
			}
		}
		assert.LessOrEqual(t, len(lost), min(before.retries, opts.Workers))
		assert.Equal(t, cost.AtMost, res.Cost.Certainty)
		assert.LessOrEqual(t, billed(t, f.model), res.Cost.Amount)
		assert.LessOrEqual(t, res.Cost.Amount, enough)
		progress, err := temporal.Query(ctx, c, f.opts.ID)
		require.NoError(t, err)
		assert.Equal(t, temporal.Progress{Attempts: progress.Attempts, Inputs: 20_000, Outputs: 20_000, Usage: res.Usage, Cost: progress.Cost}, progress)
		assert.Equal(t, res.Cost.Amount, progress.Cost.Amount)
		after := f.replay(ctx, t, c, f.opts.ID, second)
		t.Logf("%d inputs in %d requests, %d of them lost; billed %v, reported %v; history of %d events and %d bytes in %d runs",
			len(items), len(served), len(lost), billed(t, f.model), res.Cost, before.events+after.events, before.bytes+after.bytes, before.runs+after.runs)
	})
}
