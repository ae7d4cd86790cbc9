package continuation

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/unabridged-go/unabridged/merge"
	"github.com/unabridged-go/unabridged/responses"
)

// How often each kind of trouble is borne before a part moves the document on.
const (
	maxDoubts  = 2
	maxStalls  = 1
	maxFaults  = 3
	maxStarved = 3

	firstPause = 100 * time.Millisecond // four times as long for each further fault
	maxPause   = 2 * time.Minute        // a server that asks for more is not waited for
)

// trouble is what has gone wrong since a part last moved the document on.
type trouble struct {
	doubts, stalls, faults, starved int

	last     error // of the latest attempt
	pause    time.Duration
	giveUp   *Error // ends the call, unless the document turns out whole
	distinct int    // records, as of the last productive attempt
}

// A plan is how the next request is to be sent.
type plan struct {
	history   History // never HistoryAuto
	window    int     // bytes of the tail in a window
	stream    bool
	textOnly  bool // the server refused a replay of output items, such as reasoning sealed for another account
	maxTokens int64
	effort    string
	reason    Reason
	missing   error // what Request.Check said
	restored  int   // turns that come from a checkpoint
}

func (g *generation) firstPlan() plan {
	t := g.task
	p := plan{history: t.history, window: windowTail, maxTokens: t.maxTokens, effort: t.effort}
	if t.history == HistoryAuto {
		p.history = HistoryChain
		if t.unstored && !t.conversation {
			p.history = HistoryReplay
		}
	}
	// A background response outlives its connection, so it is streamed only for a reader.
	p.stream = !g.opts.NoStream && (!t.background || g.out.text != nil && t.call.CompletionWindow == "")
	return p
}

// fallBack changes to a kind of history that needs less of the server, and reports whether it could.
func (g *generation) fallBack(to History, announce bool) bool {
	if g.task.history != HistoryAuto || g.task.conversation || g.next.history == to || g.next.history == HistoryWindow {
		return false
	}
	if announce {
		g.log(slog.LevelInfo, "History falls back", slog.String("from", string(g.next.history)), slog.String("to", string(to)))
	}
	g.next.history = to
	return true
}

func (x *exchange) problem(err error) {
	x.Problem, x.trouble.last = err.Error(), err
}

func (x *exchange) giveUp(kind, cause error) {
	x.problem(cmp.Or(cause, kind))
	x.trouble.giveUp = newError(kind, cause)
}

// failed handles an error from the provider.
func (x *exchange) failed(err error) {
	x.problem(err)
	if x.Kept {
		x.trouble.faults = 0
	}
	switch {
	case x.out.err != nil || x.ctx.Err() != nil || x.draft.failed != nil: // each ends the call by itself
	case errors.Is(err, responses.ErrStreamUnsupported) && x.next.stream:
		x.next.stream = false
	case errors.Is(err, responses.ErrHistoryUnavailable) && x.unchain():
	case errors.Is(err, responses.ErrContextFull) && x.narrow():
	case x.itemized && rejected(err):
		x.next.textOnly = true
	case (errors.Is(err, responses.ErrInterrupted) || errors.Is(err, responses.ErrTransient)) && x.retry(err):
	default:
		x.giveUp(ErrProvider, err)
	}
}

// rejected reports whether the server found fault with a request's body, and did not say of what kind.
func rejected(err error) bool {
	e, ok := errors.AsType[*responses.Error](err)
	return ok && e.StatusCode == http.StatusBadRequest &&
		!slices.ContainsFunc([]error{responses.ErrQuota, responses.ErrAuth, responses.ErrContextFull, responses.ErrHistoryUnavailable},
			func(kind error) bool { return errors.Is(err, kind) })
}

// retry plans the pause before a failed attempt is made again, and reports whether it will be.
func (x *exchange) retry(err error) bool {
	t := &x.trouble
	if !x.Kept {
		t.pause = firstPause << (2 * t.faults)
		t.faults++
	}
	if e, ok := errors.AsType[*responses.Error](err); ok && e.RetryAfter > 0 {
		t.pause = e.RetryAfter
	}
	if x.Kept && loops(x.text) {
		x.looped()
	}
	return t.faults <= maxFaults && t.pause <= maxPause
}

// unchain gives up a chain that the server cannot follow. The caller's own history is never given up.
func (x *exchange) unchain() bool {
	if x.parent == "" || x.parent == x.task.parent {
		return false
	}
	if x.fallBack(HistoryReplay, true) {
		return true
	}
	// A checkpoint must outlive the chain that it names. One replay starts a new chain.
	if x.link >= x.next.restored {
		return false
	}
	for i := range x.next.restored {
		x.turns[i].linked = false
	}
	return true
}

func (x *exchange) lostHistory() {
	x.problem(errIgnored)
	if x.Kept {
		x.warn(WarnHistoryLost, fmt.Sprintf("part %d", x.parts+1), "the input tokens show that the model wrote this part without the history")
	}
	if !x.unchain() {
		x.giveUp(ErrProvider, errIgnored)
	}
}

// narrow makes the next request smaller, and reports whether it could.
func (x *exchange) narrow() bool {
	switch {
	case len(x.turns) == 0: // the task itself is too large
		return false
	case x.next.history != HistoryWindow:
		return x.fallBack(HistoryWindow, true)
	case x.next.window == 0:
		return false
	}
	if x.next.window /= 4; x.next.window < smallestTail {
		x.next.window = 0
	}
	return true
}

// makeRoom narrows the history if a reply was cut before its cap, as it is when the context window fills.
func (x *exchange) makeRoom(reply *responses.Reply) {
	if u := reply.Usage; u != nil && (x.MaxOutputTokens <= 0 || u.OutputTokens < x.MaxOutputTokens/2) {
		x.narrow()
	}
}

func (x *exchange) doubted(doubt error) {
	x.problem(doubt)
	if x.trouble.doubts++; x.trouble.doubts > maxDoubts {
		x.giveUp(ErrDoubtful, doubt)
	}
}

func (x *exchange) stalled(how error) {
	x.problem(how)
	if x.trouble.stalls++; x.trouble.stalls > maxStalls {
		x.giveUp(ErrNoProgress, how)
	}
}

func (x *exchange) looped() {
	message := "the part ends in many exact repeats, which may be a loop"
	if x.trimmed > 0 {
		message = fmt.Sprintf("the part was cut in what may be a loop, so its last %d bytes were set aside and asked for again", x.trimmed)
	}
	x.warn(merge.WarnRepetitive, fmt.Sprintf("part %d", x.parts+1), message)
	x.stalled(errLooping)
}

// afterLoop returns the last kept part if repeats were trimmed from it.
func (g *generation) afterLoop() *step {
	if last := lastOf(g.turns); last != nil && last.trimmed > 0 {
		return last
	}
	return nil
}

// rerun reports whether the reply has the trimmed repeats again, and gets past them.
// It cannot be joined, since nothing tells whether the first of them is an echo.
func (x *exchange) rerun() bool {
	last := x.afterLoop()
	if last == nil || !x.held || x.end.cut() && loops(x.text) {
		return false
	}
	twice := last.text[len(last.text)-2*loopUnit(last.text):]
	return !blank(twice) && strings.Contains(x.text, twice)
}

// weighRerun puts the trimmed repeats back if the model has written them all twice, which shows that it means them.
func (x *exchange) weighRerun() (doubt error) {
	last := x.afterLoop()
	if !strings.Contains(x.text, last.text[len(last.keptText()):]) {
		return errRerun
	}
	x.restores, last.trimmed = true, 0
	x.redraft()
	return nil
}

// starved handles a cap that went on reasoning or a tool call: it is raised, and then the effort is lowered.
func (x *exchange) starved(how error, reply *responses.Reply) {
	x.problem(how)
	switch x.trouble.starved++; {
	case x.lowered:
		x.giveUp(ErrMaxCost, x.leftOver())
		return
	case x.trouble.starved > maxStarved:
		x.giveUp(ErrNoProgress, fmt.Errorf("%w, %d times; raise MaxOutputTokens", how, x.trouble.starved))
		return
	}
	used, reasoned := x.MaxOutputTokens, reply.Usage == nil && len(reply.Output) > 0
	if u := reply.Usage; u != nil {
		used, reasoned = max(used, u.OutputTokens), u.ReasoningTokens > 0
	}
	x.next.maxTokens = max(2*used, x.next.maxTokens)
	if most := x.opts.Prices.MaxOutputTokens(x.task.call.Model); most > 0 {
		x.next.maxTokens = min(x.next.maxTokens, max(most, used))
	}
	if x.trouble.starved == 1 {
		return
	}
	x.makeRoom(reply)
	// Every model that reasons takes "low"; which of "minimal" and "none" it takes varies.
	if reasoned && x.next.effort != "minimal" && x.next.effort != "none" {
		x.next.effort = "low"
	}
}

// explain adds to an error of no progress what the document still lacks.
func (g *generation) explain(e *Error) *Error {
	if !errors.Is(e.Kind, ErrNoProgress) {
		return e
	}
	if have, want := g.draft.Partial().Records, g.task.merging.Records; have < want {
		return newError(e.Kind, fmt.Errorf("%w: %w: %d of %d", e.Cause, ErrTooFewRecords, have, want))
	}
	if g.next.missing != nil {
		return newError(e.Kind, fmt.Errorf("%w: %w", e.Cause, g.next.missing))
	}
	return e
}
