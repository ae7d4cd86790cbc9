package responses_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/openai/openai-go/v3/option"
	oai "github.com/openai/openai-go/v3/responses"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unabridged-go/unabridged/responses"
)

func TestRejections(t *testing.T) {
	kinds := []error{
		responses.ErrHistoryUnavailable, responses.ErrContextFull, responses.ErrQuota, responses.ErrAuth,
		responses.ErrStreamUnsupported, responses.ErrInterrupted, responses.ErrInvalidResponse, responses.ErrTransient,
	}
	for _, tt := range []struct {
		status int
		body   string
		want   error
		tries  int32
	}{
		{400, `{"error":{"code":"previous_response_not_found"}}`, responses.ErrHistoryUnavailable, 1},
		{400, `{"error":{"code":"unsupported_parameter","param":"previous_response_id"}}`, responses.ErrHistoryUnavailable, 1},
		{400, `{"error":{"code":400,"message":"no support for 'previous_response_id'"}}`, responses.ErrHistoryUnavailable, 1},
		{404, `{"error":{"message":"Response with id 'resp_0' not found."}}`, responses.ErrHistoryUnavailable, 1},
		{400, `{"code":"400","error":"Argument not supported: instructions"}`, responses.ErrHistoryUnavailable, 1},
		{404, `{"error":{"message":"model 'x' not found"}}`, nil, 1},
		{400, `{"error":{"code":400,"type":"exceed_context_size_error"}}`, responses.ErrContextFull, 1},
		{500, `{"error":"This model's maximum context length is 8 tokens"}`, responses.ErrContextFull, 1},
		{429, `{"error":{"type":"insufficient_quota"}}`, responses.ErrQuota, 1},
		{429, `{"error":{"code":"project_spend_limit_exceeded"}}`, responses.ErrQuota, 1},
		{401, ``, responses.ErrAuth, 1},
		{403, `no`, responses.ErrAuth, 1},
		{400, `{"error":{"param":"stream"}}`, responses.ErrStreamUnsupported, 1},
		{400, `{"detail":"Streaming is not supported"}`, responses.ErrStreamUnsupported, 1},
		{400, `{"error":"upstream cannot do this"}`, nil, 1},
		{429, `{"error":{"code":"rate_limit_exceeded"}}`, nil, 3},
		{502, "<html>\x1b[2J\n</html>", nil, 3},
	} {
		var tries atomic.Int32
		reply, err := ask(t, func(w http.ResponseWriter, r *http.Request) {
			tries.Add(1)
			answer(tt.status, "application/json", tt.body)(w, r)
		}, responses.Request{Stream: true, PreviousResponseID: "resp_0"})
		assert.Nil(t, reply)
		for _, kind := range kinds {
			assert.Equal(t, errors.Is(tt.want, kind), errors.Is(err, kind), "%s: %v", tt.body, kind)
		}
		var cause *oai.Error
		require.ErrorAs(t, err, &cause)
		assert.Equal(t, tt.status, cause.StatusCode)
		assert.Equal(t, tt.tries, tries.Load(), tt.body)
		assert.False(t, strings.ContainsAny(err.Error(), "\x1b\n"))
	}
}

func TestErrorFields(t *testing.T) {
	_, err := ask(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", "300")
		answer(429, "application/json", `{"error":{"type":"t","code":"c","param":"p","message":"m"}}`)(w, r)
	}, responses.Request{})
	var e *responses.Error
	require.ErrorAs(t, err, &e)
	assert.Equal(t, []any{429, "t", "c", "p", "m", "req_1", 5 * time.Minute},
		[]any{e.StatusCode, e.Type, e.Code, e.Param, e.Message, e.RequestID, e.RetryAfter})
	require.EqualError(t, err, "responses: HTTP 429 Too Many Requests: c: m (request req_1)")

	_, err = ask(t, streamed(`{"error":{"code":"rate_limit_exceeded","message":"Please try again in 1.5s."}}`), responses.Request{})
	require.ErrorAs(t, err, &e)
	assert.Equal(t, 1500*time.Millisecond, e.RetryAfter)
}

func logged(t *testing.T, svc *oai.ResponseService, level slog.Level, req responses.Request) (string, *responses.Reply, error) {
	var log bytes.Buffer
	logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: level}))
	reply, err := responses.NewProvider(svc, &responses.Options{Logger: logger}).Send(t.Context(), req)
	return log.String(), reply, err
}

func TestKeyStaysSecret(t *testing.T) {
	const said = `"error":{"code":"` + apiKey + `","message":"bad key sk-test\/0123456789"}`
	inURL := option.WithMiddleware(func(r *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		r.Header.Del("Authorization")
		r.URL.RawQuery = "api-key=" + apiKey
		return next(r)
	})
	for _, handler := range []http.HandlerFunc{
		answer(401, "application/json", "{"+said+"}"), answer(500, "text/plain", "key "+apiKey), plain("<p>" + apiKey),
		plain(with(said, response("failed", ""))), streamed("{"+said+"}", terminal(with(said, response("failed", "")))),
		func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		for _, opts := range [][]option.RequestOption{nil, {option.WithAPIKey("other"), option.WithHeader("Api-Key", apiKey)}, {inURL}} {
			var seen string
			log, reply, err := logged(t, service(t, handler, opts...), slog.LevelDebug, responses.Request{
				OnEvent: func(_ string, data []byte) error { seen += string(data); return nil },
			})
			var e *responses.Error
			require.ErrorAs(t, err, &e)
			seen += fmt.Sprint(log, err, e.Code, e.Message, e.Unwrap())
			if reply != nil {
				seen += string(reply.Raw)
			}
			if cause, ok := errors.AsType[*oai.Error](err); ok {
				seen += cause.Message + cause.RawJSON() + string(cause.DumpRequest(true)) + string(cause.DumpResponse(true))
			}
			assert.NotContains(t, seen, "0123456789")
		}
	}
}

func TestFinishReasonsAndTheirLogs(t *testing.T) {
	const text = "private words"
	cut := func(reason string) string {
		return with(`"incomplete_details":{"reason":"`+reason+`"}`, response("incomplete", text))
	}
	for reason, tt := range map[responses.FinishReason]struct{ body, loud string }{
		responses.FinishStop:          {response("completed", text), `^$`},
		responses.FinishNone:          {response("", text), `^$`},
		responses.FinishLength:        {cut("max_output_tokens"), `^$`},
		responses.FinishToolCalls:     {`{"status":"completed","output":[{"type":"function_call","arguments":"{}"}]}`, `^$`},
		responses.FinishContentFilter: {with(`"content_filters":[{"content_filter_results":{"hate":1}}]`, cut("content_filter")), `^\S+ level=WARN .*content_filter.*hate.*\n$`},
		responses.FinishIncomplete:    {cut("max_messages"), `^\S+ level=WARN .*previous_response_id.*resp_1.*max_messages\n$`},
		responses.FinishError:         {with(`"error":{"code":"c","message":"m"}`, response("failed", text)), `^\S+ level=ERROR .*code=c message=m.*\n$`},
	} {
		svc := service(t, plain(tt.body))
		log, reply, _ := logged(t, svc, slog.LevelInfo, responses.Request{})
		assert.Equal(t, reason, reply.FinishReason)
		assert.Regexp(t, tt.loud, log)
		assert.NotContains(t, log, text)
		log, _, _ = logged(t, svc, slog.LevelDebug, responses.Request{})
		assert.Contains(t, log, "output_items=1 finish_reason="+string(reason))
		assert.Equal(t, reason == responses.FinishLength, strings.Contains(log, `level=DEBUG msg="Output cut`))
	}
}

func TestRequestLog(t *testing.T) {
	svc := service(t, plain(response("completed", "a")))
	for want, req := range map[string]responses.Request{
		`msg="Continuation attempt 1" attempt=1 model=m input_length=2 tool_count=1 previous_response_id="" stream=true`: {
			Body: []byte(`{"model":"m","input":"hé","tools":[{}]}`), Stream: true,
		},
		"Continuation attempt 2":                             {PreviousResponseID: "p"},
		"Continuation attempt 7":                             {Attempt: 7},
		`item_count=3 item_ids="[a a]" duplicate_ids=[a]`:    {Body: []byte(`{"input":[{"id":"a"},{},{"id":"a"}]}`)},
		"usage.input_tokens=3 usage.cached_tokens=0 usage.o": {},
	} {
		log, _, err := logged(t, svc, slog.LevelDebug, req)
		require.NoError(t, err)
		assert.Contains(t, log, want)
	}
}

func TestKeyStaysOutOfWhyAReplyEnded(t *testing.T) {
	body := with(`"incomplete_details":{"reason":"`+apiKey+`"}`, response("incomplete", ""))
	_, reply, err := logged(t, service(t, plain(body)), slog.LevelDebug, responses.Request{})
	require.NoError(t, err)
	assert.Equal(t, "[redacted]", reply.IncompleteReason)
	assert.JSONEq(t, `{"reason":"[redacted]"}`, string(reply.IncompleteDetails))
}
