package continuation

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/unabridged-go/unabridged/internal/backend"
	"github.com/unabridged-go/unabridged/internal/repeat"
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
	maxPause   = 2 * time.Minute        // a server that fails and asks for more is not waited for
	limitPause = time.Second            // for a rate limit that names no wait
)

var (
	errNothingNew = errors.New("the reply added nothing")
	errLooping    = errors.New("the reply ends in a loop")
	errNoText     = errors.New("the token cap was used up before any new text")
	errCutCall    = errors.New("the token cap was used up inside a tool call")
	errIgnored    = fmt.Errorf("%w: the server ignored previous_response_id", responses.ErrHistoryUnavailable)
	errTooPoor    = errors.New("what is left is too little for a useful attempt")
)

// A recovery changes the course of a generation by what has come of an attempt.
type recovery struct {
	task *task
	*state
	part     *part
	restored int // attempts that come from an earlier call
}

// react reports whether the attempt is free: it does not count against any limit on attempts.
func (r recovery) react(a answer, o outcome) (free bool) {
	p := r.part
	if a.err == nil {
		r.learn(a.reply, o)
	}
	switch {
	case o.corrupt:
		r.giveUp(ErrCorrupt, responses.ErrStreamCorrupt)
	case a.err != nil:
		return r.failed(a)
	case r.endedByServer(a.reply):
	case o.historyLost:
		r.lostHistory()
	case o.doubt != nil:
		r.doubted(o.doubt)
	case p.Restores, p.Confirms:
	case p.End == endCallCut:
		r.cutCall(a.reply)
	case !p.Kept:
		r.addedNothing(a.reply, o.declined)
	case (p.End.cut() || repeat.EndsBlank(p.text)) && repeat.Loops(p.text) && !p.ContinuesCall:
		r.looped()
	default:
		r.Trouble = trouble{}
	}
	return false
}

// learn notes what a whole reply shows of the model and the server.
func (r recovery) learn(reply *responses.Reply, o outcome) {
	switch p := r.part; {
	case r.Ignored >= ignoredForGood || p.ContinuesCall:
	case p.ignoredAnchor(o), o.doubt != nil && r.Ignored > 0:
		r.Ignored++
	case p.seam != nil:
		r.Ignored = 0
	}
	switch p := r.part; {
	case !p.Kept:
	case p.History == HistoryChain && reply.Stored != nil && !*reply.Stored:
		r.Plan.fallBack(r.task, HistoryReplay)
	case p.historyTruncated():
		r.Plan.fallBack(r.task, HistoryWindow)
	}
}

func (r recovery) problem(err error) { r.part.Problem, r.Trouble.last = err.Error(), err }

func (r recovery) giveUp(kind, cause error) {
	r.problem(cmp.Or(cause, kind))
	r.Trouble.GaveUp = newGiveUp(kind, cause)
}

// endedByServer gives up on a reply that asking again would not mend, if it is one.
func (r recovery) endedByServer(reply *responses.Reply) bool {
	switch {
	case reply.Refusal != "":
		r.giveUp(ErrRefusal, nil)
	case reply.FinishReason == responses.FinishContentFilter:
		r.giveUp(ErrContentFilter, nil)
	case reply.FinishReason == responses.FinishIncomplete:
		r.giveUp(ErrEndedEarly, fmt.Errorf("status %.40q, reason %.80q", reply.Status, reply.IncompleteReason))
	default:
		return false
	}
	return true
}

// failed handles an error from the provider, and reports whether the attempt is free.
func (r recovery) failed(a answer) (free bool) {
	err := a.err
	r.problem(err)
	if r.part.Kept {
		r.Trouble.Faults, r.Trouble.Waited = 0, 0
	}
	if r.part.End == endCallCut {
		r.continueCall(a.reply)
	}
	switch {
	case a.abandoned:
		return true
	case r.part.draft.failed != nil: // it ends the call by itself
	case errors.Is(err, merge.ErrTooLarge):
		r.giveUp(ErrTooLarge, errEndless)
	case errors.Is(err, responses.ErrRateLimited):
		if a.reply == nil || !r.waitOut(err) { // the driver has waited for one that came as an HTTP status
			r.giveUp(ErrProvider, err)
		}
		return true
	case errors.Is(err, backend.ErrUnclearJoin):
		r.Plan.TrimPrefill = !r.Plan.TrimPrefill
		r.doubted(fmt.Errorf("%w: %w", merge.ErrDoubtful, err))
	case r.adapt(err):
	case (errors.Is(err, responses.ErrInterrupted) || errors.Is(err, responses.ErrTransient)) && r.retry(err):
	default:
		r.giveUp(ErrProvider, err)
	}
	return false
}

// adapt changes what the server refused, and reports whether it could. Where the server does not say what that was,
// each thing that the loop has added to the task is taken back in turn.
func (r recovery) adapt(err error) bool {
	is := func(kind error) bool { return errors.Is(err, kind) }
	switch p := r.part; {
	case is(responses.ErrStreamUnsupported) && p.stream:
		r.Plan.Plain = true
		return true
	case is(responses.ErrHistoryUnavailable):
		return r.unchain()
	case is(responses.ErrContextFull), is(responses.ErrRequestTooLarge):
		return r.lowerCap(false) || r.narrow()
	case is(responses.ErrCapTooLarge):
		return r.lowerCap(true)
	case is(responses.ErrEffortRefused):
		return r.restoreEffort()
	}
	return rejected(err) && (r.restoreEffort() || r.lowerCap(false) || r.dropItems() || r.unchain())
}

// rejected reports whether the server found fault with a request's body.
func rejected(err error) bool {
	e, ok := errors.AsType[*responses.Error](err)
	return ok && (e.StatusCode == http.StatusBadRequest || e.StatusCode == http.StatusUnprocessableEntity) &&
		!errors.Is(err, responses.ErrQuota) && !errors.Is(err, responses.ErrAuth)
}

// lowerCap goes back to the highest token cap that the server has taken. If it is sure that the cap is at fault,
// it also halves one that the loop chose to keep a money cap.
func (r recovery) lowerCap(sure bool) bool {
	sent, taken := r.part.MaxOutputTokens, int64(-1)
	for i := range r.steps {
		if s := &r.steps[i]; s.accepted() {
			if taken = max(taken, s.MaxOutputTokens); s.MaxOutputTokens == 0 && s.Usage != nil {
				taken = max(taken, s.Usage.OutputTokens)
			}
		}
	}
	switch {
	case sent <= taken || sent <= r.task.MaxTokens:
		return false
	case taken > 0:
		r.Plan.Ceiling, r.Plan.RaisedTo = taken, min(r.Plan.RaisedTo, taken)
	case sure && sent/2 >= minTokens:
		r.Plan.Ceiling, r.Plan.RaisedTo = sent/2, 0
	default:
		return false
	}
	// The rise was for a call that the last reply has begun.
	if i := len(r.steps) - 1; i >= 0 && r.Call == 0 && r.steps[i].CutCall != nil {
		r.Call, r.Trouble.Starved = i+1, 0
	}
	return true
}

func (r recovery) restoreEffort() bool {
	taken := slices.ContainsFunc(r.steps, func(s step) bool { return s.LowEffort && s.accepted() })
	if !r.part.LowEffort || taken {
		return false
	}
	r.Plan.FixedEffort = true
	return true
}

// dropItems replays text alone, since a server may refuse items such as reasoning that was sealed for another account.
func (r recovery) dropItems() bool {
	r.Plan.TextOnly = r.Plan.TextOnly || r.part.Itemized
	return r.part.Itemized
}

// unchain gives up a chain that the server cannot follow. The caller's own history is never given up.
func (r recovery) unchain() bool {
	p := r.part
	if p.Parent == "" || p.Parent == r.task.Parent && !r.task.Replayable {
		return false
	}
	if r.Plan.fallBack(r.task, HistoryReplay) {
		return true
	}
	// A checkpoint must outlive the chain that it names. One replay starts a new chain.
	if p.link == nil || p.link.Number > r.restored {
		return false
	}
	r.Plan.Unlinked = r.restored
	return true
}

// narrow makes the next request smaller, unless it is the task itself, and reports whether it could.
func (r recovery) narrow() bool { return r.part.ask.Continues() && r.Plan.narrow(r.task) }

// makeRoom narrows the history if a reply was cut before its cap, as it is when the context window fills.
func (r recovery) makeRoom() {
	if p := r.part; p.Usage != nil && (p.MaxOutputTokens <= 0 || p.Usage.OutputTokens < p.MaxOutputTokens/2) {
		r.narrow()
	}
}

// retry plans the pause before a failed attempt is made again, and reports whether it will be.
func (r recovery) retry(err error) bool {
	t := &r.Trouble
	if !r.part.Kept {
		t.Pause = firstPause << (2 * min(t.Faults, maxFaults))
		t.Faults++
	}
	t.Pause = cmp.Or(retryAfter(err), t.Pause)
	if r.part.Kept && repeat.Loops(r.part.text) && !r.part.ContinuesCall {
		r.looped()
	}
	return t.Faults <= maxFaults && t.Pause <= maxPause
}

// waitOut plans the pause for a rate limit inside a reply, and reports whether it is within bounds.
func (r recovery) waitOut(err error) bool {
	t := &r.Trouble
	t.Pause = cmp.Or(retryAfter(err), max(limitPause, t.Waited))
	t.Waited += t.Pause
	return t.Waited <= r.task.maxRateWait
}

func retryAfter(err error) time.Duration {
	if e, ok := errors.AsType[*responses.Error](err); ok {
		return e.RetryAfter
	}
	return 0
}

func (r recovery) lostHistory() {
	r.problem(errIgnored)
	if r.part.Kept {
		r.warn(WarnHistoryLost, fmt.Sprintf("part %d", r.part.number), "the input tokens show that the model wrote this part without the history")
	}
	if !r.unchain() {
		r.giveUp(ErrProvider, errIgnored)
	}
}

func (r recovery) doubted(doubt error) {
	r.problem(doubt)
	r.Trouble.Reason = ReasonDoubtful
	if r.Trouble.Doubts++; r.Trouble.Doubts > maxDoubts {
		r.giveUp(ErrDoubtful, doubt)
	}
}

func (r recovery) stalled(reason Reason, how error) {
	r.problem(how)
	r.Trouble.Reason = reason
	if r.Trouble.Stalls++; r.Trouble.Stalls > maxStalls {
		r.giveUp(ErrNoProgress, how)
	}
}

func (r recovery) looped() {
	message := "the part ends in many exact repeats, which may be a loop"
	if r.part.Trimmed > 0 {
		message = fmt.Sprintf("the part was cut in what may be a loop, so its last %d bytes were set aside and asked for again", r.part.Trimmed)
	}
	r.warn(merge.WarnRepetitive, fmt.Sprintf("part %d", r.part.number), message)
	r.stalled(ReasonLoop, errLooping)
}

// addedNothing handles a sound reply that was not kept.
func (r recovery) addedNothing(reply *responses.Reply, declined bool) {
	p := r.part
	switch {
	case declined && r.task.merging.Records > 0:
		r.giveUp(ErrNoProgress, ErrNoMoreRecords)
	case p.stopped():
		r.stalled(ReasonNoProgress, errNothingNew)
	case p.text == "" || !blank(p.text) && (p.seam == nil || p.seam.Anchored && p.afterAnchor() == ""):
		r.starved(errNoText, reply)
	case p.lowered:
		r.giveUp(ErrMaxCost, errTooPoor)
	default:
		r.makeRoom()
		r.stalled(ReasonNoProgress, errNothingNew)
	}
}

// starved handles a cap that went on reasoning, the anchor or a tool call: it is raised, and then the effort is lowered.
func (r recovery) starved(how error, reply *responses.Reply) {
	r.problem(how)
	switch r.Trouble.Starved++; {
	case r.part.lowered:
		r.giveUp(ErrMaxCost, errTooPoor)
	case r.Trouble.Starved > maxStarved:
		r.giveUp(ErrNoProgress, fmt.Errorf("%w, %d times; raise MaxOutputTokens", how, r.Trouble.Starved))
	case !r.raise() || r.Trouble.Starved > 1:
		r.makeRoom()
		if u := reply.Usage; u == nil && len(reply.Output) > 0 || u != nil && u.ReasoningTokens > 0 {
			r.Plan.LowEffort = true
		}
	}
}

func (r recovery) raise() bool {
	used := r.part.MaxOutputTokens
	if u := r.part.Usage; u != nil {
		used = max(used, u.OutputTokens)
	}
	return !r.part.lowered && r.Plan.raise(r.task, used)
}

// cutCall handles a reply that was cut in or after a tool call. By default the call gets one chance under a higher cap.
func (r recovery) cutCall(reply *responses.Reply) {
	p := r.part
	if p.CutCall = continuable(r.task, reply); p.CutCall != nil {
		p.Calls = reply.ToolCalls
	}
	switch {
	case !r.task.continueCalls && r.Trouble.Starved == 0 && r.raise():
		r.problem(errCutCall)
		r.Trouble.Starved++
	case r.continueCall(reply):
		r.Trouble = trouble{}
	case len(reply.ToolCalls) > 0 && !r.task.Conversation:
		// The whole calls stand, and the model can make any other in its next turn.
		p.End, p.Calls = endCalls, reply.ToolCalls
		if !p.Kept {
			p.Kept, p.text = true, ""
		}
	default:
		r.starved(errCutCall, reply)
	}
}

// continueCall has the next requests ask for the rest of the reply's cut call, and reports whether they can.
func (r recovery) continueCall(reply *responses.Reply) bool {
	p := r.part
	if p.CutCall = continuable(r.task, reply); p.CutCall == nil {
		return false
	}
	p.Calls, r.Call = reply.ToolCalls, p.Number
	p.Kept = p.Kept || p.text == ""
	return true
}
