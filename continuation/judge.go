package continuation

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/merge"
)

// A verdict is how a generation ends.
type verdict struct {
	doc merge.Document
	err *Error
}

func (g *generation) partial(err *Error) verdict { return verdict{g.draft.Partial(), err} }

// judge says whether the kept parts make an end. If they do not, it notes why more is to be asked for.
func (g *generation) judge() (v verdict, done bool) {
	last := lastOf(g.turns)
	g.next.reason, g.next.missing = ReasonCut, nil
	switch failed := g.draft.failed; {
	case errors.Is(failed, merge.ErrMalformed):
		doc, _ := g.draft.Finish()
		return verdict{doc, mergeError(failed)}, true
	case failed != nil:
		return g.partial(mergeError(failed)), true
	case last == nil:
		return v, false
	case last.end == endCalls:
		return g.beforeCalls(last), true
	case last.end == endStop:
		return g.judgeStop()
	case last.end == endCallCut:
		g.next.reason = ReasonToolCall
		return v, false
	}
	if e := g.trouble.giveUp; e != nil && !errors.Is(e.Kind, ErrNoProgress) {
		return v, false // a filter or a failure is reported, however whole the text looks
	}
	return g.judgeCut(last)
}

// beforeCalls is the text that goes with tool calls, which need not be a whole document.
func (g *generation) beforeCalls(last *step) verdict {
	if last.text == "" {
		return g.partial(nil)
	}
	doc, _ := g.draft.Finish()
	return verdict{doc: doc}
}

// judgeStop judges a document that the model calls finished.
func (g *generation) judgeStop() (v verdict, done bool) {
	doc, err := g.draft.Finish()
	switch {
	case errors.Is(err, merge.ErrIncomplete) || err == nil && blank(doc.Text):
		g.next.reason, g.next.missing = ReasonUnfinished, err
		if doc.Records < g.task.merging.Records {
			g.next.reason = ReasonTooFew
		}
		return v, false
	case err != nil:
		return verdict{doc, mergeError(err)}, true
	case !g.checked(doc):
		return v, false
	}
	return verdict{doc, g.validate(doc)}, true
}

// judgeCut judges a document whose last part was cut. It is whole if its JSON is closed or it has the wanted records.
func (g *generation) judgeCut(last *step) (v verdict, done bool) {
	if doc, closed := g.closedValue(); closed && !g.mayBeLines(doc.Text) && g.checked(doc) {
		return verdict{doc, g.validate(doc)}, true
	}
	if g.task.merging.Records == 0 || loops(last.keptText()) {
		return v, false
	}
	doc := g.draft.Partial()
	if doc.Records < g.task.merging.Records || g.insideRecord(doc) {
		return v, false
	}
	doc.Text, doc.Closing = doc.Text+doc.Closing, ""
	if g.validate(doc) != nil || !g.checked(doc) {
		return v, false
	}
	ragged := slices.IndexFunc(doc.Warnings, func(w merge.Warning) bool { return w.Kind == merge.WarnRaggedRow })
	if ragged < 0 {
		return verdict{doc: doc}, true
	}
	if _, err := g.draft.Finish(); errors.Is(err, merge.ErrDoubtful) { // the ragged row holds a seam
		return verdict{doc, mergeError(err)}, true
	}
	if w := doc.Warnings[ragged]; g.task.format == format.CSV {
		return verdict{doc, mergeError(fmt.Errorf("%w: %s: %s", merge.ErrMalformed, w.Place, w.Message))}, true
	}
	return verdict{doc: doc}, true
}

// insideRecord reports whether the committed JSON ends inside an element of its outermost array,
// so that closing it would pass off a piece of a record as a whole one.
func (g *generation) insideRecord(doc merge.Document) bool {
	if doc.Format != format.JSON {
		return false
	}
	outermost := strings.LastIndexByte(doc.Closing, ']')
	return strings.ContainsAny(doc.Closing[:max(outermost, 0)], "]}")
}

// closedValue returns the finished document if it is one JSON array or object that no more text could extend.
func (g *generation) closedValue() (merge.Document, bool) {
	if f := g.task.format; f != format.JSON && (f != format.Auto || g.draft.Partial().Format != format.JSON) {
		return merge.Document{}, false
	}
	doc, err := g.draft.Finish()
	if err != nil {
		return doc, false
	}
	value := strings.TrimSpace(doc.Text)
	return doc, value != "" && (value[0] == '[' || value[0] == '{') && gjson.Valid(value)
}

// mayBeLines reports whether one closed value could be the first record of JSON Lines.
func (g *generation) mayBeLines(text string) bool {
	value := strings.TrimSpace(text)
	if g.task.constrained() || strings.Contains(value, "\n") {
		return false
	}
	holdsList := value[0] == '['
	for _, member := range gjson.Parse(value).ForEach {
		if holdsList = holdsList || member.IsArray(); holdsList {
			break
		}
	}
	return !holdsList || strings.HasSuffix(text, "\n")
}

// checked reports whether the caller's Check, if any, takes doc as whole.
func (g *generation) checked(doc merge.Document) bool {
	if g.req.Check == nil {
		return true
	}
	if err := g.req.Check(doc); err != nil {
		g.next.reason, g.next.missing = ReasonCheck, err
		return false
	}
	return true
}

func (g *generation) validate(doc merge.Document) *Error {
	if g.task.schema == nil {
		return nil
	}
	if err := g.task.schema.Validate([]byte(doc.Text)); err != nil {
		return schemaError(err)
	}
	return nil
}
