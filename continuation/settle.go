package continuation

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/unabridged-go/unabridged/merge"
	"github.com/unabridged-go/unabridged/responses"
)

var (
	errNothingNew = errors.New("the reply added nothing")
	errLooping    = errors.New("the reply ends in a loop")
	errNoText     = errors.New("the token cap was used up before any text")
	errCutCall    = errors.New("the token cap was used up inside a tool call")
	errIgnored    = fmt.Errorf("%w: the server ignored previous_response_id", responses.ErrHistoryUnavailable)
	errRerun      = fmt.Errorf("%w: two replies differ in how often a record is repeated", merge.ErrDoubtful)
	errUnproven   = fmt.Errorf("%w: the conversation may hold text that the document lacks, and the reply proves no join", merge.ErrDoubtful)
)

// settle decides whether a reply is kept, and what follows from it.
func (x *exchange) settle(reply *responses.Reply, err error) {
	x.trouble.last, x.trouble.pause = nil, 0
	if reply == nil {
		x.draft.withdraw()
		x.failed(err)
		return
	}
	ignored := (err == nil || x.held) && x.ignored(reply)
	x.end = x.ending(reply)
	if ignored && !x.held {
		x.end = endCut
	}
	var doubt error
	switch {
	case ignored && x.held:
		x.draft.withdraw()
	case x.rerun():
		x.draft.withdraw()
		doubt = x.weighRerun()
	default:
		doubt = x.merge(ignored)
	}
	if x.Kept {
		x.keep(reply, err == nil && !ignored)
	}

	switch {
	case err != nil:
		x.failed(err)
	case x.endedByServer(reply):
	case ignored:
		x.lostHistory()
	case doubt != nil:
		x.doubted(doubt)
	case x.restores:
	case x.end == endCallCut:
		x.starved(errCutCall, reply)
	case !x.Kept:
		x.addedNothing(reply)
	case (x.end.cut() || endsBlank(x.text)) && loops(x.text):
		x.looped()
	default:
		x.trouble = trouble{distinct: x.trouble.distinct}
	}
}

func (x *exchange) ending(reply *responses.Reply) ending {
	switch reason := x.FinishReason; {
	case reply.Refusal != "":
		return endCut
	case reason == responses.FinishToolCalls && len(reply.ToolCalls) > 0:
		return endCalls
	case reason == responses.FinishStop || reason == responses.FinishNone || reason == responses.FinishToolCalls:
		return endStop
	case reason != responses.FinishLength:
		return endCut
	case reply.CutToolCall || len(reply.ToolCalls) > 0:
		return endCallCut
	case x.CutInferred:
		return endMaybeCut
	}
	return endCut
}

// merge ends the part, and keeps it if it moved the document on. Otherwise the draft is left as it was before.
// A suspect part is kept only if it is too late to take it back.
func (x *exchange) merge(suspect bool) (doubt error) {
	if x.end == endCut || x.end == endMaybeCut {
		if x.trimmed = looping(x.before, x.text); x.trimmed > 0 {
			x.end = endCut
		}
	}
	x.draft.add(x.keptText()[min(x.guard.passed, len(x.keptText())):])
	doubt = x.draft.end(x.end)
	grew := len(x.draft.Text()) > x.committed
	switch {
	case doubt != nil && grew:
		x.draft.failed = doubt // the merger broke its word, and the text cannot be taken back
		return nil
	case doubt != nil:
		return doubt
	case x.held && x.mustProve() && x.text != "" && !x.verified():
		doubt = errUnproven
	case x.end == endCalls || x.draft.failed != nil || x.trimmed > 0:
		x.Kept = true
	case x.end == endCallCut || suspect:
		x.Kept = grew
	default:
		x.Kept = x.movedOn(grew)
	}
	if !x.Kept {
		x.redraft()
	}
	return doubt
}

// movedOn reports whether the part added text to the document, committed or not.
func (x *exchange) movedOn(grew bool) bool {
	switch {
	case x.text == "":
		return false
	case blank(x.text) && !x.end.cut() && blank(x.fragment) && (x.before == "" || strings.HasSuffix(x.before, "\n")):
		// White space may end the last line, but it does not show that a model has finished.
		// What was committed of it must stay, so it takes over the ending of the part before.
		if x.end = endCut; len(x.turns) > 0 && lastOf(x.turns).end == endMaybeCut {
			x.end = endMaybeCut
		}
		return grew
	case grew || len(x.turns) == 0:
		return true
	}
	return !strings.HasPrefix(x.fragment, x.draft.Resume().Fragment) || x.finishes()
}

// finishes reports whether a part that stopped adds to the finished document, though the merger holds it all back.
func (x *exchange) finishes() bool {
	if x.end.cut() {
		return false
	}
	after, err := x.draft.Finish()
	if err != nil {
		return false
	}
	before, _, err := x.newDraft(x.turns)
	if err != nil {
		return false
	}
	was, _ := before.Finish()
	if len(strings.TrimSpace(after.SignOff)) > len(strings.TrimSpace(was.SignOff)) {
		return true // the cut fell after the data
	}
	return len(strings.TrimSpace(after.Text)) > max(len(strings.TrimSpace(was.Text)), len(strings.TrimSpace(before.Text()+x.fragment)))
}

// verified reports whether overlap proves the seam of the part that was just merged.
func (x *exchange) verified() bool {
	seams := x.draft.Partial().Seams
	return len(seams) > 0 && seams[len(seams)-1].Part == len(x.draft.parts) && seams[len(seams)-1].Verdict == merge.Verified
}

// keep notes what a later request needs of a kept reply. Sound says that the server holds the reply as it came.
func (x *exchange) keep(reply *responses.Reply, sound bool) {
	if x.end == endCalls {
		x.calls = reply.ToolCalls
	}
	if !sound || x.end == endCallCut || reply.Refusal != "" || reply.FinishReason == responses.FinishContentFilter {
		return
	}
	x.output, x.linked = reply.Output, reply.ID != ""
	switch {
	case x.next.history == HistoryChain && reply.Stored != nil && !*reply.Stored && x.end != endCalls:
		x.fallBack(HistoryReplay, x.end.cut())
	case x.truncated(reply):
		x.fallBack(HistoryWindow, true)
	}
}

// endedByServer gives up on a reply that asking again would not mend, if it is one.
func (x *exchange) endedByServer(reply *responses.Reply) bool {
	switch {
	case reply.Refusal != "":
		x.giveUp(ErrRefusal, nil)
	case reply.FinishReason == responses.FinishContentFilter:
		x.giveUp(ErrContentFilter, nil)
	case reply.FinishReason == responses.FinishIncomplete:
		x.giveUp(ErrEndedEarly, fmt.Errorf("status %.40q, reason %.80q", reply.Status, reply.IncompleteReason))
	default:
		return false
	}
	return true
}

// addedNothing handles a sound reply that was not kept.
func (x *exchange) addedNothing(reply *responses.Reply) {
	// Where the end of text is billed, a cap of one token makes even an empty reply look cut.
	stopped := !x.end.cut() || blank(x.text) && x.FinishReason != responses.FinishLength ||
		x.CutInferred && x.text == "" && reply.Usage.OutputTokens == 1
	switch {
	case stopped && x.confirm():
	case !stopped && x.text == "":
		x.starved(errNoText, reply)
	case !stopped && x.lowered:
		x.giveUp(ErrMaxCost, x.leftOver())
	default:
		if !stopped {
			x.makeRoom(reply)
		}
		x.stalled(errNothingNew)
	}
}

// confirm takes a follow-up that adds nothing as proof that the last part was whole, where that is safe:
// if the cut was only inferred and the follow-up is empty, or if the one JSON value is closed.
func (x *exchange) confirm() bool {
	last := lastOf(x.turns)
	if last == nil || !last.end.cut() || last.end == endCallCut {
		return false
	}
	_, closed := x.closedValue()
	if !closed && (last.end != endMaybeCut || !blank(x.text) || loops(last.keptText())) {
		return false
	}
	was := last.end
	last.end = endStop
	x.redraft()
	if _, err := x.draft.Finish(); errors.Is(err, merge.ErrIncomplete) {
		last.end = was
		x.redraft()
		return false
	}
	x.confirms = true
	return true
}

// filledContext reports whether a reply that says it is complete may have run into the end of the context window.
// llama.cpp gives no sign of that but a total that equals the window's size, which is a round number.
// Unlike OpenAI, it never sends the key "incomplete_details".
func filledContext(reply *responses.Reply) bool {
	if reply.FinishReason != responses.FinishStop || reply.Usage == nil || reply.Text == "" || reply.Refusal != "" {
		return false
	}
	total := reply.Usage.TotalTokens()
	return total > 0 && (total%256 == 0 || total%1000 == 0) && !gjson.GetBytes(reply.Raw, "incomplete_details").Exists()
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }
