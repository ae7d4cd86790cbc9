package continuation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/merge"
	"github.com/unabridged-go/unabridged/responses"
)

// A generation is the state of one call.
type generation struct {
	*Loop
	ctx  context.Context
	req  *Request
	task *task
	out  outlet

	steps    []step // every attempt; only ever appended to, since checkpoints share it
	turns    []step // those that were kept, as they now stand
	parts    int    // how many steps have text
	draft    *draft
	base     snapshot // what a rebased turn stands for
	warnings []merge.Warning
	reply    *responses.Reply

	next    plan
	trouble trouble
	counted int // attempts against the limit
	charged cost.Amount
}

// A step is an attempt and all that must be known of it to go on.
type step struct {
	Attempt
	text     string
	part     int    // its number in Result.Parts
	trimmed  int    // bytes of a loop at the end of text, which the document leaves out
	prompt   string // the message that asked for it, or "" for the task itself
	end      ending
	output   output
	calls    []responses.ToolCall
	linked   bool  // a chain may go on from its response
	confirms bool  // it shows that the last kept part was not cut after all
	restores bool  // it shows that the repeats trimmed from the last kept part were meant
	rebased  bool  // its text is that of a checkpoint, in place of all the parts before
	maxInput int64 // a bound on its input tokens
}

func (s *step) keptText() string { return s.text[:len(s.text)-s.trimmed] }

// run is the one engine. A body that is not nil is the request as a JSON object, in place of req.Params.
func (l *Loop) run(ctx context.Context, req *Request, body []byte, f front) (*Result, error) {
	if l.provider == nil {
		return refused(req, newError(ErrBadRequest, errors.New("the Loop was not made by New")))
	}
	if l.invalid != nil {
		return refused(req, newError(ErrBadRequest, l.invalid))
	}
	t, err := newTask(&l.opts, req, body)
	if err != nil {
		return refused(req, newError(ErrBadRequest, err))
	}
	g := &generation{Loop: l, ctx: markOwn(ctx), req: req, task: t, out: outlet{front: f}}
	g.next = g.firstPlan()
	if g.draft, _, err = g.newDraft(nil); err != nil {
		return refused(req, newError(ErrBadRequest, err))
	}
	if req.Resume != nil {
		if err := g.restore(req.Resume); err != nil {
			return refused(req, newError(ErrBadCheckpoint, err))
		}
	}
	return g.result(g.generate())
}

// generate makes attempts until the document is whole or something stops it.
func (g *generation) generate() verdict {
	for {
		g.flush()
		if v, done := g.judge(); done {
			return v
		}
		if err := g.mayGoOn(); err != nil {
			return g.partial(err)
		}
		if err := g.attempt(); err != nil {
			return g.partial(err)
		}
	}
}

// flush passes on what has been committed.
func (g *generation) flush() {
	g.sendSeams()
	g.out.sendText(g.draft.Text())
}

// mayGoOn checks the limits, and waits out any pause that a failure calls for.
func (g *generation) mayGoOn() *Error {
	limit := cmp.Or(g.task.maxAttempts, DefaultMaxAttempts)
	switch t := &g.trouble; {
	case g.out.err != nil:
		return newError(ErrStopped, g.out.err)
	case g.ctx.Err() != nil:
		return g.stopped()
	case t.giveUp != nil:
		return g.explain(t.giveUp)
	case g.counted >= limit && t.last != nil:
		return newError(ErrMaxAttempts, fmt.Errorf("%d, and the last went wrong: %w", limit, t.last))
	case g.counted >= limit:
		return newError(ErrMaxAttempts, fmt.Errorf("%d; raise MaxAttempts, or resume from the checkpoint", limit))
	case t.pause > 0:
		select {
		case <-g.ctx.Done():
			return g.stopped()
		case <-time.After(t.pause):
		}
	}
	return nil
}

func (g *generation) stopped() *Error {
	cause := context.Cause(g.ctx)
	if !errors.Is(cause, g.ctx.Err()) {
		cause = fmt.Errorf("%w: %w", g.ctx.Err(), cause)
	}
	return newError(ErrStopped, cause)
}

// record adds a finished attempt to the generation.
func (g *generation) record(s step) {
	if s.text != "" {
		g.parts++
	}
	s.part = g.parts
	s.TotalUsage, s.TotalCost = cost.Usage{}, s.Cost
	if last := lastOf(g.steps); last != nil {
		s.TotalUsage, s.TotalCost = last.TotalUsage, last.TotalCost.Add(s.Cost)
	}
	if s.Usage != nil {
		s.TotalUsage = s.TotalUsage.Add(*s.Usage)
	}
	g.charge(&s)
	g.steps = append(g.steps, s)
	switch last := lastOf(g.turns); {
	case s.Kept:
		g.turns = append(g.turns, s)
	case s.confirms && last != nil:
		last.end = endStop
	case s.restores && last != nil:
		last.trimmed = 0
	}
}

// report tells the hooks and the front of the latest attempt. The checkpoint goes first, as it is what was paid for.
func (g *generation) report(reply *responses.Reply, err error) {
	a := lastOf(g.steps).Attempt
	if g.req.OnCheckpoint != nil {
		if err := g.req.OnCheckpoint(g.checkpoint()); err != nil {
			g.out.note(fmt.Errorf("OnCheckpoint: %w", err))
		}
	}
	g.flush()
	if a.Problem != "" && err == nil {
		g.log(slog.LevelWarn, "Reply not usable as it is", slog.Int("attempt", a.Number), slog.Bool("kept", a.Kept))
	}
	for _, hook := range [...]func(Attempt){g.opts.OnAttempt, g.req.OnAttempt} {
		if hook != nil {
			hook(a)
		}
	}
	if g.out.reply != nil {
		g.out.note(g.out.reply(a, reply, err))
	}
	if g.out.attempt != nil {
		g.out.note(g.out.attempt(a))
	}
}

func (g *generation) log(level slog.Level, message string, attrs ...slog.Attr) {
	g.opts.Logger.LogAttrs(g.ctx, level, message, attrs...)
}

func (g *generation) warn(kind merge.WarningKind, place, message string) {
	if len(g.warnings) < merge.MaxWarnings {
		g.warnings = append(g.warnings, merge.Warning{Kind: kind, Place: place, Message: message})
	}
}

func lastOf(steps []step) *step {
	if len(steps) == 0 {
		return nil
	}
	return &steps[len(steps)-1]
}
