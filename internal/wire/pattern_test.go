package wire

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const usualDelta = `{"type":"response.output_text.delta", "sequence_number":10,"delta":"a\nb","logprobs":[],"item":null}`

// readsAlike checks that an event is read the same after another as it is alone.
func readsAlike(t *testing.T, before, data string) {
	t.Helper()
	var alone, after eventReader
	var want, got event
	_ = after.read([]byte(before), &event{})
	wantErr := alone.read([]byte(data), &want)
	require.Equal(t, wantErr, after.read([]byte(data), &got), data)
	require.Equal(t, want, got, data)
}

func TestPatternReadsAsTheDecoderDoes(t *testing.T) {
	for at := range len(usualDelta) + 1 {
		readsAlike(t, usualDelta, usualDelta[:at])
		for _, put := range []string{"", "0", "7", `"`, `\`, `\u`, `\"`, ".", "\n", " ", "}", "\xff"} {
			readsAlike(t, usualDelta, usualDelta[:at]+put+usualDelta[at:])
			readsAlike(t, usualDelta, usualDelta[:at]+put+usualDelta[min(at+1, len(usualDelta)):])
		}
		readsAlike(t, usualDelta[:at], usualDelta[:at])
	}
}

func TestOnlyAShortEventIsAPattern(t *testing.T) {
	next := []byte(strings.NewReplacer("10", "11", `a\nb`, `\"c`).Replace(usualDelta))
	for size, matches := range map[int]bool{600: true, 1200: false} {
		var r eventReader
		require.NoError(t, r.read([]byte(strings.Replace(usualDelta, `a\nb`, strings.Repeat("a", size), 1)), &event{}))
		assert.Equal(t, matches, r.last.match(next, &event{}), size)
	}
}

func FuzzPattern(f *testing.F) {
	f.Add(usualDelta, usualDelta)
	f.Add(`{"delta":1,"delta":"x"}`, `{"delta":"y","delta":null}`)
	f.Fuzz(func(t *testing.T, before, data string) { readsAlike(t, before, data) })
}
