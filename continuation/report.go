package continuation

import (
	"cmp"
	"context"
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
	r.Complete, r.Proven, r.JSON, r.Error = false, false, nil, e.Error()
	e.Result = r
	return r, e
}

// result gives the front the rest of the text, and builds what the call returns. A step may have no verdict yet.
func (d *driver) result(ctx context.Context, v *verdict) (*Result, error) {
	e, over := d.engine, v != nil
	if !over {
		v = e.partial(nil)
	}
	if d.out.text != nil {
		d.out.deliver(v)
	}
	if v.err == nil && d.out.err != nil {
		v.err = newError(ErrStopped, d.out.err)
	}
	res := e.describe(v.doc)
	res.Reply = d.reply
	if (v.err != nil || !over || len(v.calls) > 0) && !v.finished && res.Text == e.doc.Partial().Text {
		res.Fragment = e.doc.fragment()
	}
	if v.err != nil && len(v.calls) == 0 || !over {
		if res.CutCall = e.unfinishedCall(); res.CutCall != nil && over {
			v.err = v.err.leaving(res.CutCall)
		}
	}
	res.sequel = e.sequel(d.req, v, res.Text+res.Fragment)
	switch {
	case v.err != nil:
		return res.fail(v.err)
	case over:
		res.ToolCalls, res.Complete, res.Proven = v.calls, len(v.calls) == 0, e.proven() && !v.guessed
	}
	if res.Complete && d.req.ExtractJSON {
		res.extractJSON(ctx, e.task.merging.MaxSize)
	}
	return res, nil
}

func (r *Result) extractJSON(ctx context.Context, maxSize int) {
	found, err := extract.JSON(ctx, extract.Answer(r.Text), &extract.Options{MaxSize: maxSize})
	if err != nil {
		r.Warnings = append(r.Warnings, merge.Warning{Kind: WarnNoJSON, Place: "document", Message: err.Error()})
		return
	}
	r.JSON = found.JSON
}

// deliver sends the end of the document, and makes the verdict agree with what the front has taken.
func (o *outlet) deliver(v *verdict) {
	if strings.HasPrefix(v.doc.Text, o.sent) {
		o.sendText(v.doc.Text)
	} else if v.err == nil {
		v.err = mergeError(errors.New("the merger took back text that it had committed"))
	}
	if len(o.sent) != len(v.doc.Text) || v.err != nil && o.sent != v.doc.Text {
		v.doc.Text, v.doc.Closing = o.sent, ""
	}
}

// describe returns the Result for a document, as far as it is the same for every verdict.
func (e *engine) describe(doc merge.Document) *Result {
	told := e.tell(doc, 0)
	res := &Result{
		Text: doc.Text, Closing: doc.Closing, Format: doc.Format, Merger: string(doc.Format),
		Records: doc.Records, Duplicates: told.Duplicates, LeadIn: told.LeadIn, SignOff: told.SignOff, Seams: told.Seams,
		Warnings: slices.Concat(doc.Warnings, e.warnings), Continued: len(e.doc.turns) > 1 || len(told.Seams) > 0 || e.call != nil,
		History: e.Plan.history(e.task), Checkpoint: e.checkpoint(),
	}
	if e.task.opts.NewMerger != nil {
		res.Merger = reflect.TypeOf(e.doc.inner()).String()
	}
	for _, s := range e.steps {
		if s.Usage != nil {
			s.Usage = new(*s.Usage) // the checkpoint shares the original
		}
		res.Attempts = append(res.Attempts, s.Attempt)
		if s.text != "" {
			res.Parts = append(res.Parts, Part{Attempt: s.Number, Text: s.text, Kept: s.Kept && !s.ContinuesCall})
		}
	}
	if last := lastOf(e.steps); last != nil {
		res.FinishReason, res.History, res.Usage, res.Cost = last.FinishReason, last.History, last.TotalUsage, last.TotalCost
		res.Refusal = last.Refusal
	}
	if last := e.writing().last(); last != nil {
		res.ResponseID = last.ResponseID
	}
	return res
}

// tell returns doc as a Result or a checkpoint tells of it, with its seams from the given one on.
// That includes what was done before the draft was rebased.
func (e *engine) tell(doc merge.Document, fromSeam int) snapshot {
	s := snapshot{text: doc.Text, Seams: e.doc.seams(doc, fromSeam), LeadIn: doc.LeadIn, SignOff: doc.SignOff, Duplicates: doc.Duplicates}
	if base := e.doc.base; base != nil {
		s.LeadIn, s.SignOff = cmp.Or(base.LeadIn, s.LeadIn), cmp.Or(s.SignOff, base.SignOff)
		if e.task.merging.DropDuplicates {
			s.Duplicates += base.Duplicates
		}
	}
	return s
}
