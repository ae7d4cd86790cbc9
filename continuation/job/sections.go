package job

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/continuation/internal/batch"
	"github.com/unabridged-go/unabridged/format"
)

// Sections writes one Markdown document, its sections side by side. The Request's prompt describes the whole.
// An entry of the outline is a title, which may be followed by lines that say what the section covers.
// With no outline, the model is asked for one first.
//
// An item's Input is the entry and its Output the section, which ends in a line end. [Result.Text] is all
// outputs, with a blank line between them. Each section sees the outline, but not the others' text. It is continued
// when it is cut, and asked for again unless it begins with its own title as a heading and holds no other section.
// A one-line remark before that heading, and a code fence around the section, are left out and logged.
func Sections(ctx context.Context, loop *continuation.Loop, outline []string, opts Options) *Stream[string, string] {
	s := &Stream[string, string]{}
	s.run = func(yield func(Item[string, string]) bool) (*Result, error) {
		p := plan{kind: kindSections}
		if req := opts.Request; req.Schema != nil || req.Format != format.Auto && req.Format != format.Markdown {
			p.err = batch.BadRequest(errors.New("sections are Markdown: leave out Request.Schema and Request.Format"))
		} else if i := slices.IndexFunc(outline, blank); i >= 0 {
			p.err = batch.BadRequest(fmt.Errorf("the outline's entry at index %d is blank", i))
		}
		opts.Batch, opts.Request.Format = 1, format.Markdown
		var text string
		res, err := perform(ctx, loop, opts, p, func(r *run) { text = (&book{run: r, outline: outline}).write(s, yield) })
		res.Text = text
		return res, err
	}
	return s
}

// A book is a run of Sections.
type book struct {
	*run
	outline []string
	shared  string   // the part of the prompt that shows the outline
	partial []string // the text that there is of each section whose request failed
}

const outlineQuestion = `Do not write that document yet. List its sections in order, so that each can be written on its own.
Each item is one section: its title, then a line end, then a sentence on what it covers and the others do not.`

// write returns the document.
func (b *book) write(s *Stream[string, string], yield func(Item[string, string]) bool) string {
	if len(b.outline) == 0 && !b.stopped() {
		var fault *batch.Fault
		if b.outline, fault = b.askList("outline", outlineQuestion); fault != nil {
			b.abort(fault.Recast(ErrStopped, errors.New("asking for an outline")))
		}
	}
	if len(b.outline) == 0 { // so that a reader of the items alone learns of it
		yield(Item[string, string]{Err: b.enter(0, b.queue.Stop)})
		return ""
	}
	var shared, text strings.Builder
	shared.WriteString("The document is written in sections, each on its own. This is its outline, with each entry as a JSON string:\n")
	for i, entry := range b.outline {
		fmt.Fprintf(&shared, "%d. %s\n", i+1, batch.Quote(entry))
	}
	b.shared, b.partial, b.progress.Total = shared.String(), make([]string, len(b.outline)), len(b.outline)
	b.keys = sectionKeys(b.outline)

	inOrder(b.run, s, slices.Values(b.outline), len(b.outline), b.sender, func(item Item[string, string]) bool {
		if item.Err != nil {
			item.Output = b.partial[item.Index]
		}
		if text.Len() > 0 && item.Output != "" {
			text.WriteByte('\n')
		}
		text.WriteString(item.Output)
		return yield(item)
	})
	return text.String()
}

// sectionKeys tells an entry that comes again, such as "Exercises", by what it follows: its text belongs there.
func sectionKeys(outline []string) []key {
	keys, seen := make([]key, len(outline)), map[string]bool{}
	for i, entry := range outline {
		name := []byte(batch.Quote(entry))
		if seen[entry] {
			name = append(name, keys[i-1][:]...)
		}
		keys[i], seen[entry] = digest(name), true
	}
	return keys
}

// deadEnds are the failures after which a section starts afresh, since going on would end the same way.
var deadEnds = []error{
	ErrInvalid, ErrRefused, continuation.ErrNoProgress, continuation.ErrDoubtful, continuation.ErrCorrupt, continuation.ErrBadCheckpoint,
}

func (b *book) sender(number int32, one batch.Batch) func() batch.Reply {
	index := one.Asks[0].Index
	message := b.shared + fmt.Sprintf("\nWrite section %d, in full, and no other. Begin with its title as a heading, in the form \"## Title\", "+
		"and use deeper headings inside it. Add no remark before or after it. Its title is: %s", index+1, batch.Quote(title(b.outline[index])))
	if why := one.Asks[0].Why; why != "" {
		message += "\nIt was asked for before, and this went wrong: " + batch.Quote(why)
	}
	req := b.task.Request(message)
	one.Adjust(&req)

	// A draft outlasts a kill, or a request that failed, so that no text is paid for twice.
	name := digest(fmt.Append(nil, b.loop.Options().ChatCompletions, message))
	d := b.books.draft(name)
	d.save = func(step []byte) error { return b.books.write(entry{Request: number, Draft: name, Step: step}) }
	req.Journal = d

	return func() batch.Reply {
		res, err := b.loop.Generate(b.ctx, req)
		text, before, after := unwrap(res.Text)
		if before != "" {
			b.loop.Options().Logger.InfoContext(b.ctx, "Text around a section is left out", "index", index, "before", before, "after", after)
		}
		report, output := batch.NewReport(1, res, err), json.RawMessage(batch.Quote(text))
		fault := report.Err
		if fault == nil {
			if err = cmp.Or(err, checkSection(b.outline, index, text)); err == nil {
				err = one.Accept(0, output)
			}
			if err != nil {
				fault, text = batch.NewFault(ErrInvalid, err), ""
			}
		}
		if fault != nil && slices.ContainsFunc(deadEnds, func(kind error) bool { return errors.Is(fault, kind) }) {
			d.steps = nil
			b.books.note(entry{Request: number, Draft: name})
		}
		b.partial[index], report.Faults = text, []*batch.Fault{fault}
		return batch.Reply{Report: report, Outputs: []json.RawMessage{output}}
	}
}
