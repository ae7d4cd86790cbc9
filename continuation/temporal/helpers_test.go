package temporal_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/continuation/job"
	"github.com/unabridged-go/unabridged/continuation/temporal"
	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/responses/responsestest"
)

// The key, and every prompt, input and output, holds the word secret, which must be in no history.
const (
	model  = "gpt-6-luna"
	secret = "zanzibar"
)

var silence = slog.New(slog.DiscardHandler)

// table returns CSV of at least the given size.
func table(size int) string {
	var csv strings.Builder
	csv.WriteString("id,square,note\n")
	for n := 1; csv.Len() < size; n++ {
		fmt.Fprintf(&csv, "%d,%d,\"%s, row %x of the café's ledger\"\n", n, n*n, secret, n*7919)
	}
	return csv.String()
}

func tableRequest(maxTokens int64) continuation.Request {
	return continuation.Request{Model: model, Prompt: "Write the " + secret + " table.", Format: format.CSV, MaxOutputTokens: maxTokens, MaxAttempts: 200}
}

type (
	product struct {
		SKU  int    `json:"sku"`
		Name string `json:"name"`
	}
	listing struct {
		Title string `json:"title"`
		Price int    `json:"price"`
	}
)

func products(n int) (list []product) {
	for i := range n {
		list = append(list, product{SKU: i, Name: fmt.Sprintf("<%s> %d", secret, i)})
	}
	return list
}

func list(p product) listing { return listing{Title: p.Name + " for sale", Price: 3*p.SKU + 1} }

func listingOptions() job.Options {
	return job.Options{Request: continuation.Request{Model: model, Prompt: "List each " + secret + ".", MaxOutputTokens: 4000}}
}

var skuPattern = regexp.MustCompile(`\\"sku\\":(\d+)`)

// skus returns those that a request asks about.
func skus(r responsestest.Request) (found []int) {
	for _, match := range skuPattern.FindAllSubmatch(r.Body, -1) {
		sku, _ := strconv.Atoi(string(match[1]))
		found = append(found, sku)
	}
	return found
}

func requireListed(t *testing.T, inputs []product, items []job.Item[product, listing]) {
	t.Helper()
	require.Len(t, items, len(inputs))
	for i, input := range inputs {
		require.Equal(t, job.Item[product, listing]{Index: i, Input: input, Output: list(input)}, items[i])
	}
}

// work is what a test's workers and starter share.
type work struct {
	document temporal.Generation
	listings temporal.Map[product, listing]
}

func newWork(url string, store *temporal.Store, opts *continuation.Options, more ...option.RequestOption) work {
	const heartbeat = 10 * time.Second // far more than a loaded machine stalls for, and all that a test waits after a kill
	api := openai.NewClient(append(more, option.WithBaseURL(url), option.WithAPIKey("sk-"+secret), option.WithMaxRetries(0))...)
	loop := continuation.New(&api.Responses, opts)
	return work{
		document: temporal.Generation{Name: "document", Loop: loop, Store: store, HeartbeatTimeout: heartbeat},
		listings: temporal.Map[product, listing]{Name: "listings", Loop: loop, Store: store, HeartbeatTimeout: heartbeat},
	}
}

func (w work) register(r temporal.Registry) {
	w.document.Register(r)
	w.listings.Register(r)
}

func (w work) worker(c client.Client, queue string, opts worker.Options) worker.Worker {
	opts.MaxHeartbeatThrottleInterval = 200 * time.Millisecond
	running := worker.New(c, queue, opts)
	w.register(running)
	return running
}

func openStore(t *testing.T, location string) *temporal.Store {
	t.Helper()
	store, err := temporal.OpenStore(t.Context(), location)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return store
}

// billed is what the model's server says that its requests cost.
func billed(t *testing.T, server *responsestest.Server) cost.Amount {
	t.Helper()
	var bill cost.Calculator
	for _, r := range server.Requests() {
		bill.Add(cost.Call{Model: model, Usage: &r.Usage})
	}
	require.Equal(t, cost.Exact, bill.Total().Certainty)
	return bill.Total().Amount
}

// patience bounds each wait, so that a fault fails its test and does not hang it.
func patience(t *testing.T, limit time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	t.Cleanup(cancel)
	return ctx
}

func receive[T any](ctx context.Context, t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-ctx.Done():
		require.FailNow(t, "it never happened")
	}
	return value
}

type replayRegistry struct{ worker.WorkflowReplayer }

func (replayRegistry) RegisterActivityWithOptions(any, activity.RegisterOptions) {}

func historyOf(ctx context.Context, t *testing.T, c client.Client, id, runID string) *history.History {
	t.Helper()
	h := &history.History{}
	for events := c.GetWorkflowHistory(ctx, id, runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		require.NoError(t, err)
		h.Events = append(h.Events, event)
	}
	return h
}

// A past sums up the histories of a workflow's runs.
type past struct{ runs, events, bytes, activities, retries, timers int }

// replay checks that each run from the given one on replays, and that none holds text or the key.
func (w work) replay(ctx context.Context, t *testing.T, c client.Client, id, runID string) (p past) {
	t.Helper()
	replayer := replayRegistry{worker.NewWorkflowReplayer()}
	w.register(replayer)
	for runID != "" {
		h := historyOf(ctx, t, c, id, runID)
		for _, event := range h.Events {
			if started := event.GetActivityTaskStartedEventAttributes(); started != nil {
				p.activities, p.retries = p.activities+1, p.retries+int(started.Attempt)-1
			}
			if event.GetTimerStartedEventAttributes() != nil {
				p.timers++
			}
			runID = event.GetWorkflowExecutionContinuedAsNewEventAttributes().GetNewExecutionRunId()
		}
		data, err := h.Marshal()
		require.NoError(t, errors.Join(err, replayer.ReplayWorkflowHistory(silence, h)))
		require.False(t, strings.Contains(string(data), secret), "the history holds text") //nolint:testifylint // NotContains would print megabytes
		p.runs, p.events, p.bytes = p.runs+1, p.events+len(h.Events), p.bytes+len(data)
	}
	return p
}
