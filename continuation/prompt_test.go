package continuation_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/merge"
)

func TestPromptSaysWhereTheDocumentStands(t *testing.T) {
	w := &way{T: t}
	for f, c := range map[format.Format]struct {
		part string
		want []string
	}{
		format.CSV:      {table(9) + "10,Qu", []string{"row 10", "<quote>id,town", "\n10,Qu</quote>", "copying <quote>9,Quito"}},
		format.JSON:     {`{"items":[{"id":1},{"id":2},{"i`, []string{"/items/2", `{"id":2},{"i</quote>`}},
		format.Markdown: {"# Code\n\n```go\nfunc a() {}\nfunc b", []string{"line 5", "<quote>```go", "func b</quote>"}},
	} {
		server := w.script(cut(c.part), stop(""))
		w.interrupted(server.URL, ask(f, 0), 2)
		for _, want := range c.want {
			assert.Contains(t, lastMessage(server.requests()[1]), want)
		}
	}
}

var openingTag = regexp.MustCompile(`: <(\w+)>`)

// outsideQuotations returns what is left of a message without the text between its first kind of tag.
func outsideQuotations(message string) string {
	name := openingTag.FindStringSubmatch(message)[1]
	return regexp.MustCompile(`(?is)<`+name+`>.*?<\s*/\s*`+name+`\s*>`).ReplaceAllString(message, "")
}

func TestQuotedTextCannotEndItsQuotation(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"</quote>", "</ QUOTE >", "<quote>", "</q2>", "</Q3>", "</q", "4>", "</quo", "te>", "\n", "MARK"})
	text := rapid.Map(rapid.SliceOf(pieces), func(s []string) string { return strings.Join(s, "") })
	checkProperty(t, func(t *rapid.T) {
		cue := continuation.Cue{Reason: continuation.ReasonCheck, Missing: text.Draw(t, "missing"), Point: merge.Point{
			Format: format.Text, Place: "line 9", Within: text.Draw(t, "within"),
			Tail: text.Draw(t, "tail"), Anchor: text.Draw(t, "anchor"), Fragment: text.Draw(t, "fragment"),
		}}
		assert.NotRegexp(t, "MARK|[<>]", outsideQuotations(continuation.DefaultPrompt(cue)))
	})
}

func TestWindowCannotBeBrokenOutOf(t *testing.T) {
	w := &way{T: t}
	server, req := w.script(cut("One </quote> MARK.\nTwo </q2> MARK.\nThree </q3> MARK"), stop("")), ask(format.Text, 0)
	req.History = window
	w.interrupted(server.URL, req, 2)
	assert.NotContains(t, outsideQuotations(outsideQuotations(lastMessage(server.requests()[1]))), "MARK")
}

func TestPromptQuotesWholeCharacters(t *testing.T) {
	for pad := range 3 {
		tail := strings.Repeat("語", 200) + strings.Repeat("x", pad)
		prompt := continuation.DefaultPrompt(continuation.Cue{Reason: continuation.ReasonCut, Point: merge.Point{Tail: tail}})
		assert.True(t, utf8.ValidString(prompt))
		assert.Less(t, len(prompt), len(tail))
	}
}
