package continuation

import (
	"cmp"
	"errors"
	"time"

	"github.com/unabridged-go/unabridged/merge"
	"github.com/unabridged-go/unabridged/responses"
)

// An exchange is an attempt under way.
type exchange struct {
	*generation
	step
	request
	committed int    // the size of the committed text before it
	fragment  string // and what followed that
	before    string // the end of both
	lowered   bool   // its token cap was lowered to fit the money cap
	held      bool   // its text waits for the end of the reply
	joined    bool   // its seam has been sent
	guard     loopGuard
}

// attempt sends one request and takes in its reply. An error means that none could be sent.
func (g *generation) attempt() *Error {
	x := &exchange{generation: g, committed: len(g.draft.Text())}
	var at merge.Point
	if len(g.turns) > 0 {
		at = g.draft.Resume()
		x.fragment, x.before = at.Fragment, suffix(at.Tail+at.Fragment, loopPeriod)
		x.guard.recent = []byte(x.before)
	}
	var err error
	if x.request, err = g.compose(at); err != nil {
		return newError(ErrBadRequest, err)
	}
	x.step = step{
		Attempt: Attempt{Number: len(g.steps) + 1, History: g.next.history, MaxOutputTokens: g.next.maxTokens},
		prompt:  x.message, maxInput: x.unseen + int64(len(x.body)),
	}
	if err := x.afford(); err != nil {
		return err
	}

	g.draft.parts = append(g.draft.parts, g.parts+1)
	began := time.Now()
	reply, err := g.provider.Send(g.ctx, responses.Request{
		Body: x.body, Attempt: x.Number, Stream: g.next.stream && (x.Number > 1 || !g.out.plainFirst),
		OnStart: x.onStart, OnText: x.onText, OnEvent: x.onEvent(),
	})
	x.Duration = time.Since(began)
	x.describe(reply, err)
	x.settle(reply, err)

	x.Records = g.draft.Partial().Records
	if !x.productive() {
		g.counted++
	}
	g.record(x.step)
	g.report(reply, err)
	return nil
}

// onStart decides whether the text can go to the merger as it comes. That of a chained request may yet turn
// out to be written without the history, so it waits if there is a sign of that, or no reader to keep waiting.
func (x *exchange) onStart(reply *responses.Reply) error {
	x.held = x.mustProve() || x.afterLoop() != nil || x.parent != "" && (x.out.text == nil || x.ignored(reply))
	return nil
}

func (x *exchange) onText(text []byte) error {
	if x.held {
		return nil
	}
	// A part that is refused or malformed is read to its end all the same, for its usage.
	if err := x.draft.Add(x.guard.pass(text)); err != nil && !errors.Is(err, merge.ErrDoubtful) && !errors.Is(err, merge.ErrMalformed) {
		return err
	}
	if x.out.text == nil {
		return nil
	}
	if committed := x.draft.Text(); len(committed) > len(x.out.sent) {
		if !x.joined {
			x.joined = true
			x.sendSeams()
		}
		x.out.sendText(committed)
	}
	return x.out.err
}

func (x *exchange) onEvent() func(string, []byte) error {
	if x.out.event == nil {
		return nil
	}
	return func(kind string, data []byte) error {
		x.out.note(x.out.event(kind, data))
		return x.out.err
	}
}

// describe fills in what the provider says of the attempt.
func (x *exchange) describe(reply *responses.Reply, err error) {
	x.FinishReason = responses.FinishError
	if e, ok := errors.AsType[*responses.Error](err); ok {
		x.RequestID = e.RequestID
	}
	x.price(reply)
	if reply == nil {
		return
	}
	x.reply = reply
	x.ResponseID, x.RequestID, x.Model, x.ServiceTier = reply.ID, cmp.Or(reply.RequestID, x.RequestID), reply.Model, reply.ServiceTier
	x.FinishReason, x.CutInferred, x.IncompleteDetails = reply.FinishReason, reply.CutInferred, reply.IncompleteDetails
	x.text, x.Size = reply.Text, len(reply.Text)
	if !x.opts.TrustCompleted && filledContext(reply) {
		x.FinishReason, x.CutInferred = responses.FinishLength, true
	}
}

// productive reports whether the attempt brought the wanted records so much nearer that it does not count
// against the default limit. A cut part did all that its cap allowed; a model that stops by itself must do more.
func (x *exchange) productive() bool {
	wanted := x.task.merging.Records
	if wanted == 0 || x.task.maxAttempts > 0 || !x.Kept || x.Problem != "" {
		return false
	}
	before, distinct := x.trouble.distinct, x.distinct(x.draft.Partial())
	x.trouble.distinct = distinct
	enough := min((wanted+99)/100, 10)
	if x.end.cut() {
		enough = 1
	}
	return before < wanted && distinct-before >= enough
}

// distinct counts the records of doc that repeat no other.
func (g *generation) distinct(doc merge.Document) int {
	if g.task.merging.DropDuplicates {
		return doc.Records
	}
	return doc.Records - doc.Duplicates
}
