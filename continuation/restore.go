package continuation

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// restore takes up a checkpoint by merging its parts again.
func (g *generation) restore(c *Checkpoint) error {
	if c.empty() {
		return errEmptyCheckpoint
	}
	was := c.digested()
	if names := differences(was.Request, g.task.fingerprint()); len(names) > 0 {
		return fmt.Errorf("it is for another request, which differs in: %s", strings.Join(names, ", "))
	}
	g.warnings = slices.Clone(c.warnings)
	if c.fallback != "" {
		g.fallBack(c.fallback, false)
	}
	for steps := c.steps; ; {
		g.steps, g.turns, g.parts, g.charged = nil, nil, 0, 0
		for _, s := range steps {
			g.record(s)
		}
		d, taken, err := g.newDraft(g.turns)
		if err != nil {
			return err
		}
		if g.draft = d; taken == len(g.turns) {
			break
		}
		steps = discardFrom(steps, g.turns[taken].Number)
	}
	g.next.restored = len(g.turns)
	doc := g.draft.Partial()
	g.trouble.distinct = g.distinct(doc)
	if len(doc.Text) < was.TextSize || digest([]byte(doc.Text[:was.TextSize])) != was.Text {
		g.warn(WarnRemerged, "checkpoint", "its parts now merge to another text; replace any copy of the earlier one, and do not append to it")
	}
	return nil
}

// discardFrom discards the given attempt, which today's merger refuses, and those that went on from it.
func discardFrom(steps []step, number int) []step {
	steps = slices.Clone(steps)
	for i := number - 1; i < len(steps); i++ {
		if s := &steps[i]; s.Kept || s.confirms {
			s.Kept, s.confirms, s.Problem = false, false, "discarded when the checkpoint was merged again"
		}
	}
	return steps
}

func differences(a, b map[string]string) []string {
	both := maps.Clone(a)
	maps.Copy(both, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(name string) bool { return a[name] == b[name] })
}
