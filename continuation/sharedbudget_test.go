package continuation_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/openai/openai-go/v3/option"
	oai "github.com/openai/openai-go/v3/responses"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/format"
	sim "github.com/unabridged-go/unabridged/responses/responsestest"
)

// Output is nearly all of the bill here. A worst case overstates only the input, so hardly any
// slack is left in which a request that was not counted could hide.
const (
	meteredInput  = cost.Dollar / 100_000_000 // for a token
	meteredOutput = cost.Dollar / 10_000
	meteredTokens = 200 // in a reply, which so costs two cents
	crowdSize     = 64
)

func meteredRequest() continuation.Request {
	return continuation.Request{Model: "metered", Prompt: "List the towns.", Format: format.CSV, MaxOutputTokens: meteredTokens, MaxAttempts: 1000}
}

// meteredLoop leaves openai-go's own retries on, as users do.
func meteredLoop(t *testing.T, url string, opts continuation.Options, client ...option.RequestOption) *continuation.Loop {
	var err error
	rates := cost.Rates{Input: new(meteredInput * 1e6), Output: new(meteredOutput * 1e6)}
	opts.Prices, err = cost.DefaultPrices().With(cost.Table{Models: map[string]cost.Model{"metered": {Tier: cost.Tier{Rates: rates}}}})
	require.NoError(t, err)
	service := oai.NewResponseService(append(client, option.WithBaseURL(url), option.WithAPIKey("test"))...)
	return continuation.New(&service, &opts)
}

// A meter is a server with its own count of the bill. Its document never ends under these caps, and like
// a real server it bills a whole reply for each request that it takes, whether or not the reply arrives.
type meter struct {
	*sim.Server
	output, requests atomic.Int64
}

func newMeter(t *testing.T, script func(number int) sim.Behavior) *meter {
	m := &meter{}
	m.Server = sim.NewServer(table(2000), &sim.Options{Format: format.CSV, DeltaSize: 64, Unrecorded: true, Script: func(r sim.Request) sim.Behavior {
		fault := script(int(m.requests.Add(1)))
		if fault != sim.RateLimit && fault != sim.ServerError {
			m.output.Add(int64(r.MaxOutputTokens))
		}
		return fault
	}})
	t.Cleanup(m.Close)
	return m
}

func (m *meter) bill() cost.Amount {
	return cost.Amount(m.output.Load())*meteredOutput + cost.Amount(m.Billed().InputTokens)*meteredInput
}

// mishap makes one request in three go wrong.
func mishap(number int) sim.Behavior {
	faults := []sim.Fault{sim.Stall, sim.Broken, sim.Disconnect, sim.NoTerminalEvent, sim.NoUsage, sim.ServerError, sim.RateLimit}
	if i := rand.New(rand.NewPCG(uint64(number), 0)).IntN(3 * len(faults)); i < len(faults) {
		return faults[i]
	}
	return nil
}

// spendAll runs a crowd of calls, each begun again after any failure, until the budget refuses them all.
func spendAll(t *testing.T, url string, opts continuation.Options) (total cost.Cost) {
	loop := meteredLoop(t, url, opts, option.WithRequestTimeout(time.Second))
	var mu sync.Mutex
	var calls sync.WaitGroup
	for range crowdSize {
		calls.Go(func() {
			for {
				res, err := loop.Generate(t.Context(), meteredRequest())
				mu.Lock()
				total = total.Add(res.Cost)
				mu.Unlock()
				if errors.Is(err, continuation.ErrMaxCost) || !assert.NotErrorIs(t, err, continuation.ErrBadRequest) {
					return
				}
			}
		})
	}
	calls.Wait()
	return total
}

func TestCrowdWithRetriesHoldsASharedCap(t *testing.T) {
	for _, opts := range []continuation.Options{{}, {NoStream: true}, {ChatCompletions: true}} {
		t.Run(fmt.Sprintf("plain=%t chat=%t", opts.NoStream, opts.ChatCompletions), func(t *testing.T) {
			t.Parallel()
			const limit = 4 * cost.Dollar
			server := newMeter(t, mishap)
			opts.Budget = cost.NewBudget(limit)
			total := spendAll(t, server.URL, opts)
			t.Logf("%d requests were billed %s; the budget counts %s, and the Results %v", server.requests.Load(), server.bill().Decimal(), opts.Budget.Spent().Decimal(), total)

			assert.LessOrEqual(t, server.bill(), limit)
			assert.LessOrEqual(t, opts.Budget.Spent(), limit)
			assert.Greater(t, opts.Budget.Spent(), limit-meteredTokens*meteredOutput, "a call waits for money that is only reserved")
			assert.Greater(t, server.bill(), limit/2, "the money went on requests")
			assert.Equal(t, cost.AtMost, total.Certainty)
			assert.Equal(t, opts.Budget.Spent(), total.Amount)
		})
	}
}

func TestKilledCrowdHoldsASharedCap(t *testing.T) {
	const limit = 10 * cost.Dollar
	if v := asVictim(); v != nil {
		file, err := continuation.OpenBudget(v.path, limit)
		require.NoError(t, err)
		defer file.Close()
		spendAll(t, v.url, continuation.Options{Budget: file.Budget})
		return
	}
	t.Parallel()
	v := &victim{path: filepath.Join(t.TempDir(), "budget")}
	server := newMeter(t, func(number int) sim.Behavior {
		if number%70 == 0 {
			v.kill()
		}
		return mishap(number)
	})
	v.url = server.URL
	kills := v.runToTheEnd(t)
	t.Logf("%d kills and %d requests were billed %s of %v", kills, server.requests.Load(), server.bill().Decimal(), limit)
	assert.LessOrEqual(t, server.bill(), limit)
	assert.GreaterOrEqual(t, kills, 3)
}
