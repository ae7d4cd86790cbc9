package continuation

import (
	"context"
	"io"
	"net/http"

	"github.com/unabridged-go/unabridged/internal/stitch"
)

// stream runs the generation on a goroutine, and returns as soon as there is an event for the caller to read.
// If the first reply is no stream, as an error is not, it answers as for a plain call.
func (d *dropIn) stream() (*http.Response, error) {
	reader, writer := io.Pipe()
	body := &eventBody{PipeReader: reader, stop: d.stop, done: make(chan struct{})}
	started := make(chan struct{})
	var res *Result
	var err error
	go func() {
		defer close(body.done)
		// A caller that cancels may never read or close, which would leave a write blocked.
		ctx := d.request.Context()
		defer context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })()
		res, err = d.generate(stitch.New(writer, func() {
			d.first.release()
			d.watchDeadline()
			close(started)
		}))
		if d.out.Streaming() {
			writer.CloseWithError(d.endStream(res, err))
		}
	}()
	select {
	case <-started:
	case <-body.done:
		if !d.out.Streaming() {
			return d.answer(res, err)
		}
	}
	return d.first.rewrite("text/event-stream; charset=utf-8", body), nil
}

func (d *dropIn) endStream(res *Result, err error) error {
	switch {
	case d.request.Context().Err() != nil:
		return d.request.Context().Err()
	case d.untouched(res, err):
		return d.out.Pass()
	}
	_, err = d.out.Finish(d.outcome(res, err))
	return err
}

// An eventBody is the caller's end of a stream.
type eventBody struct {
	*io.PipeReader
	stop context.CancelCauseFunc
	done chan struct{}
}

// Close ends the generation and waits for that, so that no request or hook outlives the body.
func (b *eventBody) Close() error {
	b.stop(errBreak)
	err := b.PipeReader.Close()
	<-b.done
	return err
}
