package continuation

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"unsafe"

	"github.com/unabridged-go/unabridged/merge"
)

// An ending is how a kept part ended. The values are stored in checkpoints.
type ending string

const (
	endCut      ending = "cut"
	endMaybeCut ending = "maybe_cut" // the cut was inferred, and the text may be whole
	endCallCut  ending = "call_cut"  // the text is followed by a tool call that was cut
	endStop     ending = "stop"
	endCalls    ending = "calls"
)

func (e ending) cut() bool { return e != endStop && e != endCalls }

// A draft is the document so far: a merger that has been given the kept parts, and perhaps one on trial.
type draft struct {
	merge.Merger
	parts  []int // for each part that the merger was given, its number in Result.Parts
	failed error // the merger's final error

	finish func() (merge.Document, error) // Finish as of the last part, which may read the whole text
}

// newDraft merges turns. It stops before one that the merger refuses, and returns how many it took.
func (g *generation) newDraft(turns []step) (*draft, int, error) {
	newMerger := g.opts.NewMerger
	if newMerger == nil {
		newMerger = merge.For
	}
	m, err := newMerger(g.task.format, new(g.task.merging))
	if err != nil {
		return nil, 0, err
	}
	if m == nil {
		return nil, 0, errors.New("Options.NewMerger returned no merger")
	}
	d := &draft{Merger: m}
	for i, turn := range turns {
		d.parts = append(d.parts, turn.part)
		d.add(turn.keptText())
		if errors.Is(d.end(turn.end), merge.ErrDoubtful) {
			return d, i, nil
		}
	}
	return d, len(turns), nil
}

// add gives the merger a whole part. The error, if any, comes again at the part's end.
func (d *draft) add(text string) {
	_ = d.Add(unsafe.Slice(unsafe.StringData(text), len(text))) // a Merger neither keeps nor changes it
}

// withdraw forgets a part of which the merger was given nothing.
func (d *draft) withdraw() { d.parts = d.parts[:len(d.parts)-1] }

// end ends a part, and returns the reason if the merger refused it.
func (d *draft) end(e ending) (doubt error) {
	err := d.EndPart(e.cut())
	d.finish = nil
	if errors.Is(err, merge.ErrDoubtful) {
		return err
	}
	if d.failed == nil {
		d.failed = err
	}
	return nil
}

// Finish asks the merger once for each part.
func (d *draft) Finish() (merge.Document, error) {
	if d.finish == nil {
		d.finish = sync.OnceValues(d.Merger.Finish)
	}
	return d.finish()
}

// reported returns doc as a Result tells of it: its seams name their parts as Result.Parts does,
// and it includes what was done before the draft was rebased.
func (g *generation) reported(doc merge.Document) merge.Document {
	doc.Seams = slices.Concat(g.base.seams, doc.Seams)
	for i := len(g.base.seams); i < len(doc.Seams); i++ {
		if seam := &doc.Seams[i]; seam.Part >= 1 && seam.Part <= len(g.draft.parts) {
			seam.Part = g.draft.parts[seam.Part-1]
		}
	}
	doc.LeadIn, doc.SignOff = cmp.Or(g.base.leadIn, doc.LeadIn), cmp.Or(doc.SignOff, g.base.signOff)
	if g.task.merging.DropDuplicates {
		doc.Duplicates += g.base.duplicates
	}
	return doc
}

// redraft takes back whatever the merger was given beyond the kept parts.
func (g *generation) redraft() {
	d, taken, err := g.newDraft(g.turns)
	switch {
	case err != nil:
		g.draft.failed = err
	case taken < len(g.turns):
		g.draft.failed = errors.New("the merger refused a part that it had taken before")
	default:
		g.draft = d
	}
}
