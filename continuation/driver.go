package continuation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/unabridged-go/unabridged/responses"
)

// A driver runs an engine for one call. It does all the waiting, sending, storing and telling.
type driver struct {
	loop    *Loop
	req     *Request
	engine  *engine
	out     outlet
	purse   *purse
	journal *recorder
	reply   *responses.Reply // the latest
}

// run is the one way into the engine. A body that is not nil is the request as a JSON object, in place of req.Params.
func (l *Loop) run(ctx context.Context, req *Request, body []byte, f front) (res *Result, err error) {
	if l.provider == nil {
		return refused(req, newError(ErrBadRequest, errors.New("the Loop was not made by New")))
	}
	t, invalid := newTask(&l.opts, req, body, &f)
	start := Start{Kind: "generation", Model: req.Model, Prompt: req.Prompt, Instructions: req.Instructions}
	if invalid == nil {
		start.Model, start.Prompt, start.Instructions = t.Call.Model, t.Prompt, t.Instructions
	}
	ctx, end := l.opts.Observer.Generation(markOwn(ctx), start)
	defer func() { end(res, err) }()
	if l.invalid != nil || invalid != nil {
		return refused(req, newError(ErrBadRequest, cmp.Or(l.invalid, invalid)))
	}
	d := &driver{loop: l, req: req, out: outlet{front: f}}
	if err := d.prepare(t); err != nil {
		return refused(req, err)
	}
	defer d.journal.close() // only if a hook panics
	return d.result(ctx, d.generate(ctx))
}

// prepare makes the engine, in the state that the request's checkpoint or journal holds.
func (d *driver) prepare(t *task) *Error {
	e, err := newEngine(t)
	if err != nil {
		return newError(ErrBadRequest, err)
	}
	d.engine, e.stepping = e, d.out.step
	from, unfinished := d.req.Resume, (*step)(nil)
	if d.req.Journal != nil {
		var failed *Error
		if from, unfinished, failed = readJournal(d.req.Journal); failed != nil {
			return failed
		}
	}
	if from != nil {
		if err := e.restore(from); err != nil {
			return newError(ErrBadCheckpoint, err)
		}
	}
	d.journal = newRecorder(d.req.Journal, e, from)
	if unfinished != nil {
		e.takeUnfinished(*unfinished)
		d.journal.resume(unfinished.text)
		d.journal.end(false)
	}
	_, prepaid := d.req.Journal.(interface{ Prepaid() }) // a job has charged its budget with all of its generations
	if d.purse = newPurse(t, &e.state, prepaid); e.Budget != d.purse.id() {
		e.Budget = d.purse.id()
		d.journal.charged()
	}
	return nil
}

// generate makes attempts until there is a verdict. That of a single step may be nil.
func (d *driver) generate(ctx context.Context) *verdict {
	e := d.engine
	for made := 0; ; made++ {
		d.out.flush(e)
		if v := e.verdict(d.interruption(ctx)); v != nil || e.stepping && made > 0 {
			return v
		}
		if err := d.attempt(ctx); err != nil {
			return e.partial(err)
		}
	}
}

// interruption is the caller's reason to end the call, or nil.
func (d *driver) interruption(ctx context.Context) *Error {
	switch {
	case d.journal.failure() != nil:
		return newError(ErrJournal, d.journal.failure())
	case d.out.err != nil:
		return newError(ErrStopped, d.out.err)
	case ctx.Err() != nil:
		return stopped(ctx)
	}
	return nil
}

func stopped(ctx context.Context) *Error {
	cause := context.Cause(ctx)
	if !errors.Is(cause, ctx.Err()) {
		cause = fmt.Errorf("%w: %w", ctx.Err(), cause)
	}
	return newError(ErrStopped, cause)
}

// attempt sends the engine's next request, and gives it the reply. An error means that none was sent.
func (d *driver) attempt(ctx context.Context) *Error {
	e := d.engine
	if e.Trouble.Pause > 0 {
		select {
		case <-ctx.Done():
			return stopped(ctx)
		case <-time.After(e.Trouble.Pause):
		}
	}
	r, err := e.request()
	if err != nil {
		return e.unusable(err)
	}
	r.stream = r.stream && d.out.streams(e.task, r.Number)
	if last := lastOf(e.steps); last != nil && last.History != r.History {
		d.log(ctx, slog.LevelInfo, "History falls back", slog.String("from", string(last.History)), slog.String("to", string(r.History)))
	}
	if err := d.purse.reserve(ctx, r, e.Plan.Ceiling); err != nil {
		return err
	}
	defer func() { d.purse.settle(r.Charged) }() // only if a hook panics
	p, a, observed, unsent := d.exchange(ctx, r)
	if unsent != nil {
		d.purse.settle(0)
		return unsent
	}
	s := e.take(p, a)
	d.purse.settle(s.Charged)
	d.journal.end(a.corrected)
	outcome := Outcome{Attempt: s.Attempt, Text: s.text, Err: a.err}
	if s.Kept {
		outcome.Seam = p.seam
	}
	observed(outcome)
	d.report(ctx, s.Attempt, a)
	return nil
}

// report tells the hooks and the front of the latest attempt. The checkpoint goes first, as it is what was paid for.
func (d *driver) report(ctx context.Context, attempt Attempt, a answer) {
	if a.reply != nil {
		d.reply = a.reply
	}
	if d.req.OnCheckpoint != nil {
		if err := d.req.OnCheckpoint(d.engine.checkpoint()); err != nil {
			d.out.note(fmt.Errorf("OnCheckpoint: %w", err))
		}
	}
	d.out.flush(d.engine)
	if attempt.Problem != "" && a.err == nil {
		d.log(ctx, slog.LevelWarn, "Reply not usable as it is", slog.Int("attempt", attempt.Number), slog.Bool("kept", attempt.Kept))
	}
	for _, hook := range [...]func(Attempt){d.loop.opts.OnAttempt, d.req.OnAttempt} {
		if hook != nil {
			hook(attempt)
		}
	}
	if d.out.reply != nil {
		d.out.note(d.out.reply(attempt, a.reply, a.err))
	}
	d.out.flushArguments(d.engine)
	if d.out.attempt != nil {
		d.out.note(d.out.attempt(attempt))
	}
}

func (d *driver) log(ctx context.Context, level slog.Level, message string, attrs ...slog.Attr) {
	d.loop.opts.Logger.LogAttrs(ctx, level, message, attrs...)
}
