package continuation_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	oai "github.com/openai/openai-go/v3/responses"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/internal/think"
	"github.com/unabridged-go/unabridged/merge"
	sim "github.com/unabridged-go/unabridged/responses/responsestest"
)

// checkProperty runs a property on fixed cases. With -rapid.seed or -rapid.checks it tries others.
func checkProperty(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "1"))
	}
	require.NoError(t, flag.Set("rapid.nofailfile", "true"))
	rapid.Check(t, property)
}

// harmless are the habits that leave all of the document to be recovered. A space dropped inside a value does not.
var harmless = []sim.Habit{
	sim.Exact, sim.Obedient, sim.RestartRecord, sim.RestartWord, sim.RepeatPhrase, sim.RepeatRecords, sim.RewordRecord,
	sim.RestartDocument, sim.DropNewline, sim.Ellipsis, sim.Preamble, sim.SignOff, sim.ReopenFence,
	sim.RepeatHeader, sim.ContinuedHeading, sim.FreshJSON, sim.Chatty,
}

// A trial is a document, and a model and request to get it from.
type trial struct {
	document string
	server   sim.Options
	req      continuation.Request
}

func drawTrial(t *rapid.T, habits []sim.Habit) trial {
	f := rapid.SampledFrom([]format.Format{format.CSV, format.JSON, format.Markdown}).Draw(t, "format")
	c := trial{document: documents[f], req: ask(f, rapid.Int64Range(30, 200).Draw(t, "cap")), server: sim.Options{
		Habits:    rapid.SliceOfN(rapid.SampledFrom(habits), 1, 4).Draw(t, "habits"),
		DeltaSize: rapid.IntRange(1, 64).Draw(t, "delta"),
	}}
	c.req.History = rapid.SampledFrom([]continuation.History{chain, replay, window}).Draw(t, "history")
	return c
}

func TestStreamedEqualsPlain(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		c := drawTrial(t, append([]sim.Habit{sim.DropSpace, sim.SkipRecord, sim.EchoTail, sim.StopEarly, sim.EndlessLoop}, harmless...))
		if rapid.Bool().Draw(t, "detect") {
			c.req.Format = format.Auto
		}
		server := sim.NewServer(c.document, &c.server)
		defer server.Close()

		var out strings.Builder
		streamed, streamedErr := continuation.New(serviceAt(server.URL), nil).GenerateTo(t.Context(), &out, c.req)
		require.Equal(t, streamed.Text, out.String())
		require.Equal(t, server.Billed(), streamed.Usage)

		plain, plainErr := continuation.New(serviceAt(server.URL), &continuation.Options{NoStream: true}).Generate(t.Context(), c.req)
		require.Equal(t, plain.Text, streamed.Text)
		require.Equal(t, plain.Seams, streamed.Seams)
		require.Equal(t, fmt.Sprint(plainErr), fmt.Sprint(streamedErr))
	})
}

// copying are the habits of a model that begins with the anchor.
var copying = []sim.Habit{sim.Copy, sim.CopyAfterRemark, sim.CopyAfterThinking, sim.CopyInFence, sim.CopyFromEarlier, sim.ContinuedMarker}

// undecidable are the habits that can leave a seam which looks just like a true one.
var undecidable = []sim.Behavior{sim.DropSpace, sim.DropNewline, sim.SkipRecord, sim.EndlessLoop}

func TestSuccessMeansTheDocument(t *testing.T) {
	habits := slices.Concat(harmless, copying, []sim.Habit{sim.DropSpace, sim.SkipRecord, sim.EchoTail, sim.StopEarly, sim.EndlessLoop})
	faults := []sim.Behavior{nil, nil, nil, sim.Broken, sim.NoTerminalEvent, sim.RateLimit, sim.ReasoningOnly, sim.EchoTail, sim.SkipRecord, sim.NoUsage}
	runs, whole := 0, 0
	checkProperty(t, func(t *rapid.T) {
		c := drawTrial(t, rapid.SampledFrom([][]sim.Habit{copying, harmless, harmless, habits}).Draw(t, "kind"))
		script := rapid.SliceOfN(rapid.SampledFrom(faults), 0, 6).Draw(t, "script")
		c.server.Script = sim.Sequence(script...)
		for _, habit := range c.server.Habits {
			script = append(script, habit)
		}
		if slices.Contains(c.server.Habits, sim.StopEarly) { // only the caller can know that more is due
			c.req.Check = func(doc merge.Document) error {
				if len(doc.Text) < len(c.document) {
					return errors.New("more is due")
				}
				return nil
			}
		}
		server := sim.NewServer(c.document, &c.server)
		defer server.Close()

		res, err := continuation.New(serviceAt(server.URL), nil).GenerateTo(t.Context(), io.Discard, c.req)
		want := c.document
		if runs++; err == nil {
			whole++
		} else {
			want = want[:min(len(res.Text), len(want))]
		}
		if slices.Contains(c.server.Habits, sim.RewordRecord) {
			want = withDrafts(want, res.Text)
		}
		if c.req.Format == format.JSON && !res.Proven && res.Text == want+"\n" {
			want = res.Text // a cut right after the line end before a sign-off leaves it looking like the document's own
		}
		if res.Proven || !slices.ContainsFunc(script, func(b sim.Behavior) bool { return slices.Contains(undecidable, b) }) {
			require.Equal(t, want, res.Text, "%v\n%s", err, firstFault(want, res))
		}
		if !slices.ContainsFunc(script, func(b sim.Behavior) bool { h, ok := b.(sim.Habit); return ok && !slices.Contains(copying, h) }) && !barelyBegun(res) {
			require.Equal(t, err == nil, res.Proven, "%v\n%s", err, firstFault(want, res))
		}
	})
	t.Logf("%d of %d were whole", whole, runs)
	assert.Greater(t, whole, runs*8/10)
}

// withDrafts returns want with the letter or digit that RewordRecord ends a draft in, wherever got has one.
// If a retry then brings another habit, the model never rewords that draft, and it is what the model wrote.
func withDrafts(want, got string) string {
	text := []byte(want)
	for i := range min(len(want), len(got)) {
		if strings.IndexByte("xz78", got[i]) >= 0 {
			text[i] = got[i]
		}
	}
	return string(text)
}

// barelyBegun reports whether the first part ended after so few bytes that a copy of them proves nothing.
func barelyBegun(res *continuation.Result) bool {
	first := slices.IndexFunc(res.Parts, func(p continuation.Part) bool { return p.Kept })
	if first < 0 {
		return false
	}
	answer, _ := think.Split(res.Parts[first].Text)
	return len(strings.TrimSpace(answer)) < 8
}

// firstFault shows the parts at the last seam before the text goes wrong, or else at the first that is not proven.
func firstFault(want string, res *continuation.Result) (view string) {
	for _, s := range res.Seams {
		if s.Offset > len(want) || want[:s.Offset] != res.Text[:s.Offset] {
			break
		}
		view = fmt.Sprintf("%+v, in %#v", s.Reason, res.Parts[max(s.Part-3, 0):s.Part])
		if want == res.Text && !s.Proven {
			break
		}
	}
	return view
}

func TestMoneyCapIsNeverPassed(t *testing.T) {
	faults := []sim.Behavior{nil, nil, sim.NoUsage, sim.Broken, sim.FailedMidway, sim.ReasoningOnly, sim.CutToolCall, sim.EchoTail, sim.Commentary}
	checkProperty(t, func(t *rapid.T) {
		c := drawTrial(t, harmless)
		c.server.Script = sim.Sequence(rapid.SliceOfN(rapid.SampledFrom(faults), 0, 6).Draw(t, "script")...)
		c.server.ReasoningTokens, c.server.Caching = rapid.IntRange(0, 20).Draw(t, "reasoning"), sim.CacheWrites
		if rapid.Bool().Draw(t, "auto") {
			c.req.History, c.server.Dialect = continuation.HistoryAuto, rapid.SampledFrom([]sim.Dialect{sim.OpenAI, sim.LlamaCpp, sim.Ollama}).Draw(t, "dialect")
		}
		if rapid.Bool().Draw(t, "uncapped") {
			c.req.MaxOutputTokens = 0
		}
		c.req.Instructions = strings.Repeat("Be exact. ", rapid.IntRange(0, 100).Draw(t, "instructions"))
		c.req.MaxCost = cost.Amount(rapid.IntRange(1, 100).Draw(t, "money")) * cost.Cent / 1000
		c.req.MaxAttempts, c.req.Params.ServiceTier = rapid.IntRange(1, 20).Draw(t, "attempts"), oai.ResponseNewParamsServiceTierDefault
		server := sim.NewServer(c.document, &c.server)
		defer server.Close()

		loop := continuation.New(serviceAt(server.URL), nil)
		for range 3 {
			res, _ := loop.Generate(t.Context(), c.req)
			require.LessOrEqual(t, billed(server, testModel), c.req.MaxCost)
			data, err := json.Marshal(res.Checkpoint)
			require.NoError(t, err)
			require.NoError(t, json.Unmarshal(data, &c.req.Resume))
		}
	})
}
