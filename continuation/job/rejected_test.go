package job_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/continuation/job"
	sim "github.com/unabridged-go/unabridged/responses/responsestest"
)

// rejecting returns a Loop behind a gateway that answers 400 to any request with the word poison.
func rejecting(t *testing.T) *continuation.Loop {
	behind, err := url.Parse(newRig(t, sim.Options{Answer: sim.Map(describe)}, nil).URL)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(behind)
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte("poison")) {
			http.Error(w, `{"error":{"message":"cannot process this"}}`, http.StatusBadRequest)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(gateway.Close)
	client := openai.NewClient(option.WithBaseURL(gateway.URL), option.WithAPIKey("test"))
	return continuation.New(&client.Responses, nil)
}

func TestARunOfRejectedInputsLeavesTheOthers(t *testing.T) {
	loop, opts, inputs := rejecting(t), journaled(t), products(200)
	opts.Workers = 1
	for i := 30; i < 70; i++ {
		inputs[i].Name = "poison"
	}
	for _, n := range []int{100, 200} { // the second run begins with the rejected inputs
		o := mapAll(t.Context(), t, loop, inputs[:n], opts)
		assert.Equal(t, 40, o.Failures)
		require.ErrorIs(t, o.failed[30], job.ErrFailed)
		require.NotErrorIs(t, o.err, job.ErrStopped)
	}
}

func TestAServerThatRejectsAllFromTheStartStopsTheJob(t *testing.T) {
	opts := options()
	opts.Workers, opts.Request.Instructions = 1, "poison"
	o := mapAll(t.Context(), t, rejecting(t), products(200), opts)
	require.ErrorIs(t, o.err, job.ErrStopped)
	assert.Less(t, len(o.Requests), 40)
}

func TestInputsThatFailAgainDoNotStopAResumedJob(t *testing.T) {
	r := newRig(t, sim.Options{Answer: sim.Map(describe), Script: func(r sim.Request) sim.Behavior {
		if bytes.Contains(r.Body, []byte("poison")) {
			return sim.ServerError
		}
		return nil
	}}, nil)
	opts, inputs := journaled(t), products(60)
	opts.Workers, opts.Batch, opts.MaxTries = 1, 1, 1
	for i := range 15 {
		inputs[2*i].Name = "poison"
	}
	for _, n := range []int{40, 60, 60} {
		o := mapAll(t.Context(), t, r.loop, inputs[:n], opts)
		assert.Equal(t, 15, o.Failures)
		require.NotErrorIs(t, o.err, job.ErrStopped)
	}
	assert.Len(t, r.Requests(), 60+2*15)
}
