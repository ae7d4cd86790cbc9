package continuation_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/format"
	sim "github.com/unabridged-go/unabridged/responses/responsestest"
)

// journalSize returns the size of a document's journal, which is all that was written, since a journal only grows.
func journalSize(tb testing.TB, document string, req continuation.Request) (size, attempts int) {
	server := sim.NewServer(document, &sim.Options{DeltaSize: 64, Unrecorded: true})
	defer server.Close()
	path := filepath.Join(tb.TempDir(), "journal")
	file, err := continuation.OpenJournal(path)
	require.NoError(tb, err)
	req.Journal, req.MaxAttempts = file, 10_000
	res, err := continuation.New(serviceAt(server.URL), nil).Generate(tb.Context(), req)
	require.NoError(tb, err)
	require.NoError(tb, file.Close())
	require.True(tb, document == res.Text) //nolint:testifylint // a diff of megabytes helps nobody
	info, err := os.Stat(path)
	require.NoError(tb, err)
	return int(info.Size()), len(res.Attempts)
}

func BenchmarkJournalBytes(b *testing.B) {
	for _, rows := range []int{5_000, 50_000} {
		b.Run(fmt.Sprint(rows, " rows"), func(b *testing.B) {
			document := table(rows)
			for b.Loop() {
				size, attempts := journalSize(b, document, ask(format.CSV, 2000))
				b.ReportMetric(float64(len(document)), "document-B")
				b.ReportMetric(float64(size), "journal-B")
				b.ReportMetric(float64(attempts), "attempts")
				b.ReportMetric(float64(size)/float64(len(document)), "x-document")
			}
		})
	}
}

func TestJournalBytesAreLinear(t *testing.T) {
	const perAttempt = 2000
	for f, document := range map[format.Format]func(int) string{format.CSV: table, format.JSON: catalogue, format.Markdown: essay} {
		for _, history := range []continuation.History{continuation.HistoryChain, continuation.HistoryReplay} {
			req := ask(f, 1000)
			req.History = history
			small, _ := journalSize(t, document(100), req)
			large, attempts := journalSize(t, document(1000), req)
			assert.Less(t, large, 4*len(document(1000))+perAttempt*attempts, "%s, %s", f, history)
			assert.Less(t, large, 12*small, "%s, %s", f, history)
		}
	}
}
