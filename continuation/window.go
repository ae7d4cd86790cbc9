package continuation

import (
	"strings"

	"github.com/unabridged-go/unabridged/merge"
)

// The bytes of a window's tail. Its head and its outline each get a third as much.
const (
	windowTail   = 3000
	smallestTail = 128
)

// window shows the model a document that it has no memory of. It stands before the prompt,
// which is given only so that the window's quotations are not mistaken for its.
func window(committed string, at merge.Point, size int, prompt string) string {
	const opening = "You have begun your reply to the above, and only excerpts of it are shown here.\n"
	tail := lastText(committed, at, max(size, quotedTail))
	if size == 0 && strings.Contains(prompt, tail) {
		return opening
	}
	head := prefix(committed[:len(committed)-len(suffix(committed, size))], size/3)
	if at.MidRecord {
		head = prefix(committed, size/3)
	}
	outline := suffix(strings.Join(at.Outline, "\n"), size/3)
	q := newQuoter(head, outline, tail, prompt)

	var b strings.Builder
	b.WriteString(opening)
	if head != "" {
		b.WriteString("Its start: " + q.quote(head) + "\n")
	}
	if outline != "" {
		b.WriteString("Its headings or keys so far: " + q.quote(outline) + "\n")
	}
	b.WriteString("Its latest text: " + q.quote(tail) + "\n\n")
	return b.String()
}
