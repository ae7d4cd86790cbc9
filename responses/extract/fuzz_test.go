package extract_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/unabridged-go/unabridged/responses/extract"
)

// watched returns options, and a check that no panic was swallowed under them.
func watched(t *testing.T) (*extract.Options, func()) {
	var log strings.Builder
	opts := &extract.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}
	return opts, func() { require.NotContains(t, log.String(), `WARN msg="Extractor panicked"`) }
}

func FuzzText(f *testing.F) {
	for _, s := range samples() {
		f.Add([]byte(s))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		opts, check := watched(t)
		defer check()
		if res, err := extract.Text(t.Context(), data, opts); err != nil {
			require.ErrorIs(t, err, extract.ErrInvalidResponse)
		} else {
			require.NotEmpty(t, strings.TrimSpace(res.Text))
		}
	})
}

func FuzzJSON(f *testing.F) {
	for _, pair := range answers {
		f.Add(ticks(pair[0]))
	}
	f.Fuzz(func(t *testing.T, answer string) {
		res, err := extract.JSON(t.Context(), extract.Answer(answer), nil)
		if err != nil {
			require.ErrorIs(t, err, extract.ErrInvalidResponse)
			require.False(t, json.Valid([]byte(answer)), "%v", err)
			return
		}
		require.True(t, json.Valid(res.JSON), "%q", res.JSON)
		require.Contains(t, with(res.Text, "\r", ""), with(string(res.JSON), "\r", ""))
	})
}

func FuzzParseRun(f *testing.F) {
	for _, s := range successes {
		f.Add([]byte(s))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		opts, check := watched(t)
		defer check()
		for _, opts.Agent = range extract.Agents() {
			run, err := extract.ParseRun(t.Context(), data, opts)
			require.Equal(t, run.Success, err == nil)
			require.False(t, run.Success && (run.Cut || run.Error != ""))
		}
	})
}

// BenchmarkJSON shows by its MB/s that time is linear, also on input that invites rescanning.
func BenchmarkJSON(b *testing.B) {
	shapes := []struct{ name, head, unit, tail string }{
		{"block", "```json\n[", `{"id":12345,"note":"a row of the answer"},`, "0]\n```"},
		{"ollama", "", ollamaChunk + "\n", ollamaLast},
		{"claude", "", claudeSays("a", "", "one more ") + "\n", claudeEnd("")},
		{"brackets", "", "[x ", ""},
		{"nests", "", strings.Repeat("[\n", 5000) + "x\n", ""},
		{"fences", "", "```a\n", ""},
	}
	for _, s := range shapes {
		for _, size := range []int{1, 10} {
			b.Run(fmt.Sprintf("%s/%dMB", s.name, size), func(b *testing.B) {
				input := []byte(s.head + strings.Repeat(s.unit, size<<20/len(s.unit)) + s.tail)
				b.SetBytes(int64(len(input)))
				for b.Loop() {
					_, _ = extract.JSON(b.Context(), input, nil)
				}
			})
		}
	}
}
