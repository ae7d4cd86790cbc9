package otel_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/continuation/job"
	"github.com/unabridged-go/unabridged/continuation/otel"
	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/merge"
	"github.com/unabridged-go/unabridged/responses/responsestest"
)

const model = "gpt-6-luna"

func lines(n int) (list []string) {
	for i := 1; i <= n; i++ {
		list = append(list, fmt.Sprintf("The square of %d is %d.\n", i, i*i))
	}
	return list
}

func request() continuation.Request {
	return continuation.Request{Model: model, Instructions: "Be exact.", Prompt: "List each square.", MaxOutputTokens: 150}
}

// A rig is a Loop whose spans and metrics stay in memory.
type rig struct {
	*continuation.Loop
	server  *responsestest.Server
	tracer  trace.Tracer
	spans   *tracetest.InMemoryExporter
	metrics *sdkmetric.ManualReader
}

func newRig(t *testing.T, opts otel.Options, sim *responsestest.Options, more ...option.RequestOption) *rig {
	t.Helper()
	r := &rig{
		server: responsestest.NewServer(strings.Join(lines(60), ""), sim),
		spans:  tracetest.NewInMemoryExporter(), metrics: sdkmetric.NewManualReader(),
	}
	t.Cleanup(r.server.Close)
	opts.TracerProvider = sdktrace.NewTracerProvider(sdktrace.WithSyncer(r.spans))
	opts.MeterProvider = sdkmetric.NewMeterProvider(sdkmetric.WithReader(r.metrics))
	observer, err := otel.New(&opts)
	require.NoError(t, err)
	client := openai.NewClient(append(more, option.WithBaseURL(r.server.URL), option.WithAPIKey("test"), option.WithMaxRetries(0))...)
	r.tracer, r.Loop = opts.TracerProvider.Tracer("caller"), continuation.New(&client.Responses, &continuation.Options{Observer: observer})
	return r
}

func (r *rig) named(name string) (found tracetest.SpanStubs) {
	for _, span := range r.spans.GetSpans() {
		if span.Name == name {
			found = append(found, span)
		}
	}
	return found
}

func (r *rig) only(t *testing.T, name string) tracetest.SpanStub {
	t.Helper()
	found := r.named(name)
	require.Len(t, found, 1, name)
	return found[0]
}

func values(list []attribute.KeyValue) map[string]any {
	m := map[string]any{}
	for _, a := range list {
		m[string(a.Key)] = a.Value.AsInterface()
	}
	return m
}

func points[N int64 | float64](t *testing.T, r *rig, name string) []metricdata.HistogramDataPoint[N] {
	t.Helper()
	var all metricdata.ResourceMetrics
	require.NoError(t, r.metrics.Collect(t.Context(), &all))
	for _, m := range all.ScopeMetrics[0].Metrics {
		if m.Name == name {
			return m.Data.(metricdata.Histogram[N]).DataPoints
		}
	}
	return nil
}

func dollars(c cost.Cost) float64 { return float64(c.Amount) / 1e12 }

func TestSpansNestUnderTheCallersAndTellWhatTheServerSaw(t *testing.T) {
	var sentUnder []trace.SpanID
	r := newRig(t, otel.Options{}, &responsestest.Options{Model: model, ReasoningTokens: 8},
		option.WithMiddleware(func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
			sentUnder = append(sentUnder, trace.SpanContextFromContext(req.Context()).SpanID())
			return next(req)
		}))
	ctx, caller := r.tracer.Start(t.Context(), "caller")
	res, err := r.Generate(ctx, request())
	require.NoError(t, err)

	generation, attempts, served := r.only(t, "invoke_workflow generation"), r.named("chat "+model), r.server.Requests()
	require.Greater(t, len(served), 2)
	require.Len(t, attempts, len(served))
	assert.Equal(t, caller.SpanContext(), generation.Parent)
	assert.Equal(t, codes.Unset, generation.Status.Code)
	assert.Subset(t, values(generation.Attributes), map[string]any{
		"gen_ai.operation.name": "invoke_workflow", "gen_ai.workflow.name": "generation", "gen_ai.request.model": model,
		"gen_ai.response.id": served[len(served)-1].ResponseID, "gen_ai.response.finish_reasons": []string{"stop"},
		"gen_ai.usage.input_tokens": r.server.Billed().InputTokens, "gen_ai.usage.output_tokens": r.server.Billed().OutputTokens,
		"unabridged.cost.usd": dollars(res.Cost), "unabridged.cost.certainty": "exact", "unabridged.history": "chain",
		"unabridged.attempts": int64(len(served)), "unabridged.complete": true, "unabridged.proven": true,
	})
	for i, span := range attempts {
		assert.Equal(t, generation.SpanContext, span.Parent)
		assert.Equal(t, span.SpanContext.SpanID(), sentUnder[i])
		assert.Equal(t, trace.SpanKindClient, span.SpanKind)
		want := map[string]any{
			"gen_ai.operation.name": "chat", "gen_ai.provider.name": "openai",
			"gen_ai.request.model": model, "gen_ai.request.max_tokens": int64(150),
			"gen_ai.response.model": model, "gen_ai.response.id": served[i].ResponseID, "gen_ai.response.finish_reasons": []string{"length"},
			"gen_ai.usage.input_tokens": served[i].Usage.InputTokens, "gen_ai.usage.output_tokens": served[i].Usage.OutputTokens,
			"gen_ai.usage.reasoning.output_tokens": int64(8),
			"gen_ai.usage.cache_read.input_tokens": int64(0), "gen_ai.usage.cache_creation.input_tokens": int64(0),
			"unabridged.cost.usd": dollars(res.Attempts[i].Cost), "unabridged.cost.certainty": "exact",
			"unabridged.attempt": int64(i + 1), "unabridged.kept": true, "unabridged.history": string(res.Attempts[i].History),
		}
		if i > 0 {
			want["unabridged.seam.verdict"], want["unabridged.seam.proven"] = "verified", true
		}
		if i == len(attempts)-1 {
			want["gen_ai.response.finish_reasons"] = []string{"stop"}
		}
		assert.Equal(t, want, values(span.Attributes))
	}
}

func TestMetricsCountEachRequestOnce(t *testing.T) {
	r := newRig(t, otel.Options{Provider: "azure.ai.openai"},
		&responsestest.Options{Model: model + "-snapshot", Script: responsestest.Sequence(nil, responsestest.RateLimit)})
	res, err := r.Generate(t.Context(), request())
	require.NoError(t, err)

	tokens := map[any]int64{}
	for _, point := range points[int64](t, r, "gen_ai.client.token.usage") {
		labels := values(point.Attributes.ToSlice())
		tokens[labels["gen_ai.token.type"]] += point.Sum
		delete(labels, "gen_ai.token.type")
		assert.Equal(t, map[string]any{
			"gen_ai.operation.name": "chat", "gen_ai.provider.name": "azure.ai.openai",
			"gen_ai.request.model": model, "gen_ai.response.model": model + "-snapshot",
		}, labels)
		assert.EqualValues(t, len(res.Attempts), point.Count)
		assert.Contains(t, point.Bounds, 65536.0)
	}
	assert.Equal(t, map[any]int64{"input": r.server.Billed().InputTokens, "output": r.server.Billed().OutputTokens}, tokens)

	requests := map[any]int{}
	for _, point := range points[float64](t, r, "gen_ai.client.operation.duration") {
		requests[values(point.Attributes.ToSlice())["error.type"]] += int(point.Count)
		assert.Positive(t, point.Sum)
		assert.Contains(t, point.Bounds, 0.64)
	}
	assert.Equal(t, map[any]int{nil: len(res.Attempts), "rate_limited": 1}, requests)
}

func TestAFailureMarksItsSpans(t *testing.T) {
	r := newRig(t, otel.Options{}, &responsestest.Options{Script: responsestest.Sequence(nil, responsestest.Quota)})
	_, err := r.Generate(t.Context(), request())
	require.Error(t, err)

	attempts := r.named("chat " + model)
	require.Len(t, attempts, 2)
	assert.Equal(t, codes.Unset, attempts[0].Status.Code)
	for _, span := range []tracetest.SpanStub{attempts[1], r.only(t, "invoke_workflow generation")} {
		assert.Equal(t, sdktrace.Status{Code: codes.Error, Description: "quota"}, span.Status)
		assert.Equal(t, "quota", values(span.Attributes)["error.type"])
	}
}

func TestWhatIsUnknownIsNotZero(t *testing.T) {
	r := newRig(t, otel.Options{}, &responsestest.Options{Script: responsestest.Sequence(responsestest.NoUsage)})
	req := request()
	req.MaxOutputTokens = 0
	_, err := r.Generate(t.Context(), req)
	require.NoError(t, err)

	got := values(r.only(t, "chat "+model).Attributes)
	assert.Equal(t, "unknown", got["unabridged.cost.certainty"])
	for _, key := range []string{"unabridged.cost.usd", "gen_ai.usage.output_tokens", "gen_ai.request.max_tokens"} {
		assert.NotContains(t, got, key)
	}
	assert.Empty(t, points[int64](t, r, "gen_ai.client.token.usage"))
}

func TestContentIsRecordedOnlyIfAskedFor(t *testing.T) {
	req := request()
	req.MaxOutputTokens = 0
	req.Check = func(doc merge.Document) error { return errors.New("nothing follows " + doc.Text[:20]) }

	r := newRig(t, otel.Options{}, nil)
	_, err := r.Generate(t.Context(), req)
	require.ErrorContains(t, err, "square")
	require.NotEmpty(t, r.named("chat "+model))
	for _, span := range r.spans.GetSpans() {
		assert.NotRegexp(t, "square|Be exact", fmt.Sprint(values(span.Attributes), span.Status, span.Events))
	}

	r = newRig(t, otel.Options{RecordContent: true}, nil)
	res, err := r.Generate(t.Context(), req)
	generation := r.only(t, "invoke_workflow generation")
	require.EqualError(t, err, generation.Status.Description)
	assert.Subset(t, values(generation.Attributes), map[string]any{
		"gen_ai.system_instructions": `[{"type":"text","content":"Be exact."}]`,
		"gen_ai.input.messages":      `[{"role":"user","parts":[{"type":"text","content":"List each square."}]}]`,
	})
	assert.JSONEq(t, fmt.Sprintf(`[{"role":"assistant","parts":[{"type":"text","content":%q}],"finish_reason":"stop"}]`, res.Text),
		values(r.named("chat " + model)[0].Attributes)["gen_ai.output.messages"].(string))
}

func TestWithNoProvidersNothingIsRecorded(t *testing.T) {
	observer, err := otel.New(nil)
	require.NoError(t, err)
	ctx, end := observer.Generation(context.Background(), continuation.Start{Kind: "map"})
	assert.False(t, trace.SpanFromContext(ctx).IsRecording())
	end(nil, errors.New("the caller's own"))
}

func TestAJobsSpanHoldsItsGenerations(t *testing.T) {
	r := newRig(t, otel.Options{}, &responsestest.Options{Answer: responsestest.Map(strings.ToUpper)})
	ctx, caller := r.tracer.Start(t.Context(), "caller")
	res, err := job.Map[string, string](ctx, r.Loop, lines(6), job.Options{Request: request(), Batch: 2}).Result()
	require.NoError(t, err)

	whole := r.only(t, "invoke_workflow map")
	assert.Equal(t, caller.SpanContext(), whole.Parent)
	assert.Subset(t, values(whole.Attributes), map[string]any{
		"gen_ai.request.model": model, "gen_ai.usage.output_tokens": r.server.Billed().OutputTokens,
		"unabridged.cost.usd": dollars(res.Cost), "unabridged.complete": true,
	})
	var generations, parents []trace.SpanContext
	for _, span := range r.named("invoke_workflow generation") {
		assert.Equal(t, whole.SpanContext, span.Parent)
		generations = append(generations, span.SpanContext)
	}
	for _, span := range r.named("chat " + model) {
		parents = append(parents, span.Parent)
	}
	assert.Len(t, generations, 3)
	assert.ElementsMatch(t, generations, parents)
}
