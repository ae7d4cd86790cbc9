package merge_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/merge"
)

// fuzzFormat feeds any parts, divided by a NUL byte, whole and in slivers.
func fuzzFormat(f *testing.F, named format.Format, seeds ...string) {
	for i, seed := range seeds {
		f.Add(strings.ReplaceAll(seed, cutMark, "\x00"), uint8(i*37))
	}
	f.Fuzz(func(t *testing.T, text string, bits uint8) {
		parts := strings.Split(text, "\x00")
		opts := &merge.Options{Guided: bits&1 != 0, DropDuplicates: bits&6 == 6, Records: int(bits & 8)}
		want, wantErr := merge.Join(named, parts, opts)
		got, err := feed(t, named, opts, parts, func() int { return 1 + int(bits>>4) })
		require.Equal(t, want, got)
		require.Equal(t, fmt.Sprint(wantErr), fmt.Sprint(err))
		if err != nil {
			return
		}
		if len(parts) == 1 && !opts.DropDuplicates {
			require.Equal(t, text, got.LeadIn+got.Text+got.SignOff, "an uncut reply is kept whole")
		}
		if value := strings.TrimPrefix(got.Text, "\ufeff"); named == format.JSON && !json.Valid([]byte(value)) {
			decoder := json.NewDecoder(strings.NewReader(value))
			for range got.Records {
				require.NoError(t, decoder.Decode(new(json.RawMessage)), "it is neither one value nor lines of them")
			}
			require.Empty(t, strings.TrimSpace(value[decoder.InputOffset():]))
		}
	})
}

func FuzzCSV(f *testing.F) {
	fuzzFormat(f, format.CSV, ports+"4,\"E\n✂m\",1✂5,F,7", "Hi:\n```csv\n"+ports+"4✂```csv\n"+ports+"```\nBye.", "a\r\n\r\nb\r✂...\n(x y z)")
}

func FuzzJSON(f *testing.F) {
	fuzzFormat(f, format.JSON, "["+ships+`,{"i✂[{"id":3}]`, "Hi:\n```\n{\"a\":{\"b\":[1e✂5,\"\\u00✂e9\"]}✂,\"c\":1}\n```", "{\"a\":1}\n{\"a\"✂:1}\n✂[...]")
}

func FuzzMarkdown(f *testing.F) {
	fuzzFormat(f, format.Markdown, tides+"| D✂\n"+tableHead+"| Durban | 1 |", block+"✂```\nx✂Sorry:\n\n## Causes (cont.)\n1. a✂1. b", "a b✂```md\nc. D\n```\nBye.")
}

func FuzzDetected(f *testing.F) {
	fuzzFormat(f, format.Auto, ports+"4✂```csv\n4,E,1\n```", "Hi:\n```json\n["+ships+"✂]\n```\nBye.", intro+"✂"+intro, "{\n✂\"a\":[1,✂2]}x")
}
