package continuation

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/openai/openai-go/v3/option"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/unabridged-go/unabridged/internal/stitch"
	"github.com/unabridged-go/unabridged/internal/wire"
	"github.com/unabridged-go/unabridged/responses"
)

// A generation is stopped this far before the request's deadline: a tenth of the time, up to a limit.
const deadlineShare, maxDeadlineLead = 10, 2 * time.Second

var (
	errUncut        = errors.New("the first reply was not cut, and is handed over as it is")
	errDeadlineNear = errors.New("the request's deadline is near")
)

// A dropIn is one intercepted request.
type dropIn struct {
	*upstream
	loop     *Loop
	streamed bool // the caller asks for a stream

	ctx     context.Context // the generation's
	stop    context.CancelCauseFunc
	stopBy  time.Time // zero if the request has no deadline
	timer   *time.Timer
	out     *stitch.Stitcher
	opening *responses.Reply // the first reply, if there was one
	uncut   bool             // it is not for the engine to judge
}

func newDropIn(opts Options, req *http.Request, body []byte, next option.MiddlewareNext) *dropIn {
	d := &dropIn{upstream: newUpstream(req, body, next), streamed: gjson.GetBytes(body, "stream").Bool()}
	opts.NoStream = opts.NoStream && !d.streamed
	d.loop, d.verbatim = New(&d.service, &opts), opts.MaxCost == 0
	d.ctx, d.stop = context.WithCancelCause(req.Context())
	if deadline, ok := req.Context().Deadline(); ok {
		d.stopBy = deadline.Add(-min(time.Until(deadline)/deadlineShare, maxDeadlineLead))
	}
	return d
}

func (d *dropIn) roundTrip() (*http.Response, error) {
	if d.streamed {
		return d.stream()
	}
	return d.answer(d.generate(stitch.New(io.Discard, func() {})))
}

// generate runs the engine, and tells out of all that comes.
func (d *dropIn) generate(out *stitch.Stitcher) (*Result, error) {
	defer func() {
		if d.stop(nil); d.timer != nil {
			d.timer.Stop()
		}
	}()
	d.out = out
	f := front{reply: d.onReply, plainFirst: !d.streamed}
	if d.streamed {
		f.event = d.out.Event
		f.text = func(text string) (int, error) { return len(text), d.out.Text(text) }
	}
	return d.loop.run(d.ctx, &Request{}, d.body, f)
}

// watchDeadline is called once there is something to hand over, which the request's deadline would destroy.
func (d *dropIn) watchDeadline() {
	if deadline, ok := d.request.Context().Deadline(); ok && d.timer == nil {
		// A stream that starts late still gets some time to be read.
		d.timer = time.AfterFunc(max(time.Until(d.stopBy), time.Until(deadline)/2), func() { d.stop(errDeadlineNear) })
	}
}

func (d *dropIn) onReply(a Attempt, reply *responses.Reply, err error) error {
	if a.Number == 1 {
		d.opening = reply
		if d.uncut = !d.mayBeCut(a, err); d.uncut {
			return errUncut
		}
		d.retryFromNowOn()
		d.watchDeadline()
	}
	if d.timer != nil && time.Now().After(d.stopBy) {
		d.stop(errDeadlineNear) // another attempt would be paid for and not read
	}
	if reply == nil {
		return d.out.End(stitch.Reply{})
	}
	brought := stitch.Reply{
		Raw: reply.Raw, Output: reply.Output, Text: reply.Text, Billed: a.Usage != nil, Kept: a.Kept || reply.Refusal != "" && reply.Text == "",
	}
	for _, annotation := range reply.Annotations {
		brought.Annotations = append(brought.Annotations, wire.Annotation(annotation))
	}
	return d.out.End(brought)
}

// mayBeCut reports whether the first reply is one for the engine to judge. Any other is the caller's business.
func (d *dropIn) mayBeCut(a Attempt, err error) bool {
	if err != nil {
		return d.out.Streaming() && !d.out.Ended()
	}
	stopped := a.FinishReason == responses.FinishStop || a.FinishReason == responses.FinishNone
	return d.opening.Refusal == "" && (a.FinishReason == responses.FinishLength || stopped && a.Kept && !blank(d.opening.Text))
}

// untouched reports whether the first reply stands as the server sent it.
func (d *dropIn) untouched(res *Result, err error) bool {
	switch {
	case len(res.Attempts) > 1:
		return false
	case d.uncut:
		return true
	case res.FinishReason == responses.FinishLength:
		return err == nil && d.opening.Status != "incomplete"
	}
	// A fault in a reply that the model finished, such as a broken schema, is none of our making.
	wantedMore := errors.Is(err, ErrMaxAttempts) || errors.Is(err, ErrMaxCost) || errors.Is(err, ErrStopped)
	return res.FinishReason != responses.FinishError && !wantedMore
}

// answer turns the outcome of a generation that was not streamed into the caller's reply.
func (d *dropIn) answer(res *Result, err error) (*http.Response, error) {
	switch {
	case d.first == nil && d.request.Context().Err() != nil:
		return nil, d.request.Context().Err()
	case d.first == nil:
		return d.unsent(err)
	case d.untouched(res, err):
		return d.first.replay()
	case d.request.Context().Err() != nil:
		return nil, d.request.Context().Err()
	}
	body, _ := d.out.Finish(d.outcome(res, err)) // nothing is written
	reply := d.first.rewrite("application/json", io.NopCloser(bytes.NewReader(body)))
	reply.ContentLength = int64(len(body))
	reply.Header.Set("Content-Length", strconv.Itoa(len(body)))
	return reply, nil
}

// unsent handles a request that the engine refused. The server is left to judge it, unless a limit would be lost.
func (d *dropIn) unsent(err error) (*http.Response, error) {
	if d.loop.invalid != nil || d.loop.opts.MaxCost > 0 {
		// openai-go retries an error that comes without a response to say otherwise.
		return &http.Response{Header: http.Header{"X-Should-Retry": {"false"}}, Body: http.NoBody, Request: d.request}, err
	}
	d.loop.opts.Logger.LogAttrs(d.request.Context(), slog.LevelWarn, "Request sent without continuation", slog.String("error", err.Error()))
	return d.next(withBody(d.request.Clone(d.request.Context()), d.body))
}

func (d *dropIn) outcome(res *Result, err error) stitch.Outcome {
	o := stitch.Outcome{Text: res.Text, ID: res.ResponseID, Calls: len(res.ToolCalls) > 0, Seams: map[int]stitch.Seam{}}
	for _, s := range res.Seams {
		if s.Part >= 1 && s.Part <= len(res.Parts) {
			o.Seams[res.Parts[s.Part-1].Attempt] = stitch.Seam{Offset: s.Offset, Removed: s.Removed, Replaced: s.Replaced, Inserted: s.Inserted}
		}
	}
	report := *res
	if report.Text = ""; err == nil {
		report.Parts = nil
	} else {
		// The API's reasons are a closed list, and a client may treat any "error" as a reason to discard the text.
		o.Incomplete = json.RawMessage(`{"reason":"max_output_tokens"}`)
		if last := res.Reply; last != nil && last.IncompleteReason != "" {
			o.Incomplete = last.IncompleteDetails
		}
		if o.Text == "" && d.opening != nil {
			o.Text = d.opening.Text // no record is whole, but the caller would have had this much without us
		}
	}
	o.Report, _ = json.Marshal(report) // its raw members were read as JSON
	o.Report, _ = sjson.DeleteBytes(o.Report, "text")
	if res.closing != "" && o.Text == res.Text {
		o.Report, _ = sjson.SetBytes(o.Report, "closing", res.closing)
	}
	return o
}
