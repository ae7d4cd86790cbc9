package dropin

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3/option"
	"github.com/tidwall/gjson"
)

// A DropIn continues the requests that pass through it. It is safe for concurrent use.
type DropIn struct {
	Engine Engine
	Logger *slog.Logger
	// Guarded says that no request may go round the engine: it holds a cap on cost, or has a bad option to report.
	Guarded bool
}

// RoundTrip is an [option.Middleware].
func (d *DropIn) RoundTrip(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	if !mayCreate(req) {
		return next(req)
	}
	body, err := io.ReadAll(req.Body)
	_ = req.Body.Close()
	if err != nil {
		return nil, err
	}
	if !continuable(body) {
		return next(withBody(req.Clone(req.Context()), body))
	}
	return d.newCall(req, body, next).roundTrip()
}

// mayCreate goes by the end of the path, since Azure and gateways put their own segments before it.
func mayCreate(req *http.Request) bool {
	return req.Method == http.MethodPost && req.Body != nil && strings.HasSuffix(strings.TrimSuffix(req.URL.Path, "/"), "/responses")
}

// continuable reports whether a body asks for a response and waits for it.
// The caller of a background request polls by an id, and expects that id at once.
func continuable(body []byte) bool {
	if !gjson.ValidBytes(body) {
		return false
	}
	fields := gjson.GetManyBytes(body, "model", "prompt", "background")
	return (fields[0].Type == gjson.String || fields[1].IsObject()) && !fields[2].Bool()
}

func withBody(req *http.Request, body []byte) *http.Request {
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	req.Body, req.ContentLength, req.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	return req
}
