package continuation

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/unabridged-go/unabridged/merge"
)

// A snapshot is the merged document as a checkpoint holds it.
type snapshot struct {
	text            string
	finished        bool // the model had stopped, and text runs to the document's end
	seams           []merge.Seam
	leadIn, signOff string
	duplicates      int
}

func (g *generation) snapshot() snapshot {
	doc, finished := g.draft.Partial(), false
	if last := lastOf(g.turns); last != nil && !last.end.cut() && last.text != "" {
		if whole, err := g.draft.Finish(); err == nil {
			doc, finished = whole, true
		}
	}
	doc = g.reported(doc)
	return snapshot{doc.Text, finished, doc.Seams, doc.LeadIn, doc.SignOff, doc.Duplicates}
}

// restore takes up a checkpoint. Merging its parts again brings back the unfinished record too, and lets the
// chain go on. But the stored text is what the caller was given, so it wins if today's merger makes another.
func (g *generation) restore(c *Checkpoint) error {
	if c.empty() {
		return errEmptyCheckpoint
	}
	if names := differences(c.fingerprint(), g.task.fingerprint()); len(names) > 0 {
		return fmt.Errorf("it is for another request, which differs in: %s", strings.Join(names, ", "))
	}
	g.warnings = slices.Clone(c.warnings)
	if c.fallback != "" {
		g.fallBack(c.fallback, false)
	}
	for _, s := range c.steps {
		g.record(s)
	}
	d, taken, err := g.newDraft(g.turns)
	if err != nil {
		return err
	}
	g.draft = d
	was, now := c.document, g.snapshot()
	same := now.text == was.text || !was.finished && strings.HasPrefix(now.text, was.text)
	if len(g.turns) > 0 && (taken < len(g.turns) || !same) {
		if err := g.rebase(was); err != nil {
			return err
		}
	}
	g.next.restored = len(g.turns)
	g.trouble.distinct = g.distinct(g.draft.Partial())
	return nil
}

// rebase goes on from a stored text as if it had been one reply, which no server holds.
func (g *generation) rebase(base snapshot) (err error) {
	last := lastOf(g.turns)
	turn := step{Attempt: last.Attempt, text: base.text, part: last.part, end: last.end, calls: last.calls, maxInput: last.maxInput, rebased: true}
	if !base.finished && (turn.end == endStop || turn.end == endMaybeCut) {
		turn.end = endCut
	}
	g.base, g.turns = base, []step{turn}
	if g.draft, _, err = g.newDraft(g.turns); err != nil {
		return err
	}
	if !strings.HasPrefix(base.text, g.draft.Text()) {
		return errors.New("the merger does not take its text as it stands")
	}
	return nil
}

func differences(a, b map[string]string) []string {
	both := maps.Clone(a)
	maps.Copy(both, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(name string) bool { return a[name] == b[name] })
}
