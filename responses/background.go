package responses

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/openai/openai-go/v3/option"
	oai "github.com/openai/openai-go/v3/responses"

	"github.com/unabridged-go/unabridged/internal/wire"
)

const (
	// cancelTimeout bounds how long a Send that has given up waits for the server to confirm the cancellation.
	cancelTimeout = time.Second
	// maxPollFailures is how many polls in a row may fail, each after openai-go's retries.
	// One failure is no reason to abandon work that goes on being paid for.
	maxPollFailures = 3
)

// inBackground reports whether the server goes on with the response when the connection is gone.
func (c *call) inBackground(resp *wire.Response) bool {
	return resp.ID != "" && resp.Pending() && (c.body.background || resp.Background)
}

func (c *call) mustPoll(resp *wire.Response, err error) bool {
	if err == nil {
		return resp.ID != "" && resp.Pending()
	}
	return c.inBackground(resp) && errors.Is(err, ErrInterrupted) && c.stream.Head != nil
}

// poll asks for a response until it has ended. On failure it returns the last that is known.
func (c *call) poll(ctx context.Context, last *wire.Response) (*wire.Response, error) {
	id := last.ID
	get := func(ctx context.Context, opts ...option.RequestOption) (*oai.Response, error) {
		return c.svc.Get(ctx, id, oai.ResponseGetParams{}, opts...)
	}
	for failures := 0; last.Pending(); {
		last.Background = true
		select {
		case <-ctx.Done():
			return last, c.ended(ctx)
		case <-time.After(c.opts.PollInterval):
		}
		resp, err := c.fetch(ctx, get)
		switch failures++; {
		case err == nil:
			if last, failures = resp, 0; last.ID == "" {
				last.ID = id
			}
		case ctx.Err() != nil:
			return last, c.ended(ctx)
		case errors.Is(err, ErrAuth) || errors.Is(err, ErrQuota):
			return last, err
		case failures == maxPollFailures:
			return last, c.pollError(err)
		}
	}
	return last, nil
}

// pollError makes an interruption of a failed poll, whose own kind says nothing of the request.
func (c *call) pollError(err error) *Error {
	e, ok := errors.AsType[*Error](err)
	if !ok {
		e = c.fault(nil, err)
	}
	e.kind, e.Message = ErrInterrupted, fmt.Sprintf("polling the background response failed: %s", e.Message)
	return e
}

// cancel stops a background response on the server, and notes its usage if the server tells.
func (c *call) cancel(ctx context.Context, resp *wire.Response) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
	defer stop()
	cancelled, err := c.fetch(ctx, func(ctx context.Context, opts ...option.RequestOption) (*oai.Response, error) {
		return c.svc.Cancel(ctx, resp.ID, opts...)
	})
	if err != nil {
		c.opts.Logger.WarnContext(ctx, "Background response could not be cancelled", c.attr("response_id", resp.ID), c.attr("error", err.Error()))
		return
	}
	resp.Status, resp.Usage, resp.ServiceTier = cancelled.Status, cancelled.Usage, cancelled.ServiceTier
}

// fetch makes a request that is answered with a plain response.
func (c *call) fetch(ctx context.Context, send sender) (*wire.Response, error) {
	x := c.newExchange(ctx, true)
	defer x.close()
	if err := x.open(send); err != nil {
		return nil, err
	}
	return x.readBody(x.idle.watch(x.res.Body))
}
