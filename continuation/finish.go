package continuation

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/unabridged-go/unabridged/merge"
	"github.com/unabridged-go/unabridged/responses/extract"
)

// refused is the outcome of a call that sent nothing.
func refused(req *Request, e *Error) (*Result, error) {
	return (&Result{Format: req.Format}).fail(e)
}

// fail marks r as the Result that comes with e.
func (r *Result) fail(e *Error) (*Result, error) {
	r.Complete, r.JSON, r.Error = false, nil, e.Error()
	e.Result = r
	return r, e
}

// result gives the front the rest of the text, and builds what the call returns.
func (g *generation) result(v verdict) (*Result, error) {
	if g.out.text != nil {
		v = g.deliver(v)
	}
	if v.err == nil && g.out.err != nil {
		v.err = newError(ErrStopped, g.out.err)
	}
	res := g.describe(g.reported(v.doc))
	if v.err != nil {
		return res.fail(v.err)
	}
	if last := lastOf(g.turns); last.end == endCalls {
		res.ToolCalls = slices.Clone(last.calls)
		return res, nil
	}
	if g.req.ExtractJSON {
		found, err := extract.JSON(g.ctx, extract.Answer(res.Text), &extract.Options{MaxSize: g.task.merging.MaxSize})
		if err != nil {
			res.Warnings = append(res.Warnings, merge.Warning{Kind: WarnNoJSON, Place: "document", Message: err.Error()})
		} else {
			res.JSON = found.JSON
		}
	}
	res.Complete = true
	return res, nil
}

// deliver sends the end of the document, and makes the verdict agree with what the front has taken.
func (g *generation) deliver(v verdict) verdict {
	if strings.HasPrefix(v.doc.Text, g.out.sent) {
		g.out.sendText(v.doc.Text)
	} else if v.err == nil {
		v.err = mergeError(errors.New("the merger took back text that it had committed"))
	}
	if len(g.out.sent) != len(v.doc.Text) || v.err != nil && g.out.sent != v.doc.Text {
		v.doc.Text, v.doc.Closing = g.out.sent, ""
	}
	return v
}

func (g *generation) describe(doc merge.Document) *Result {
	res := &Result{
		Text: doc.Text, closing: doc.Closing, Format: doc.Format, Merger: string(doc.Format),
		Records: doc.Records, Duplicates: doc.Duplicates, LeadIn: doc.LeadIn, SignOff: doc.SignOff,
		Warnings: slices.Concat(doc.Warnings, g.warnings), Continued: len(g.turns) > 1 || len(doc.Seams) > 0, Seams: doc.Seams,
		History: g.next.history, Reply: g.reply, Checkpoint: g.checkpoint(),
	}
	if g.opts.NewMerger != nil {
		res.Merger = reflect.TypeOf(g.draft.Merger).String()
	}
	for _, s := range g.steps {
		if s.Usage != nil {
			s.Usage = new(*s.Usage) // the checkpoint shares the original
		}
		res.Attempts = append(res.Attempts, s.Attempt)
		if s.text != "" {
			res.Parts = append(res.Parts, Part{Attempt: s.Number, Text: s.text, Kept: s.Kept})
		}
	}
	if last := lastOf(g.steps); last != nil {
		res.FinishReason, res.History, res.Usage, res.Cost = last.FinishReason, last.History, last.TotalUsage, last.TotalCost
	}
	if last := lastOf(g.turns); last != nil {
		res.ResponseID = last.ResponseID
	}
	if g.reply != nil {
		res.Refusal = g.reply.Refusal
	}
	return res
}
