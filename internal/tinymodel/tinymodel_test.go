package tinymodel

import (
	"encoding/binary"
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPiecesSpellTheDocument(t *testing.T) {
	assert.Equal(t, Document, strings.Join(pieces(), ""))
	assert.Len(t, pieces(), OutputTokens-1)
	for _, piece := range pieces() {
		assert.Equal(t, 1, strings.Count(Document, piece), "%q", piece)
	}
	rows, err := csv.NewReader(strings.NewReader(Document)).ReadAll()
	require.NoError(t, err)
	assert.Len(t, rows, 7)
}

func recite(memory Memory, prompt ...string) string {
	tokens, _ := vocabulary()
	model := map[string]tensor{}
	for _, w := range weights(len(tokens), memory) {
		model[w.name] = w
	}
	var context []int
	for _, text := range prompt {
		context = append(context, slices.Index(tokens, text))
	}
	var out strings.Builder
	for range OutputTokens {
		next := predict(model, context)
		if next == endOfText {
			break
		}
		context = append(context, next)
		out.WriteString(tokens[next])
	}
	return out.String()
}

func TestWeightsResume(t *testing.T) {
	assert.Equal(t, Document, recite(WholeContext, "<|im_start|>", "<0x41>"))
	for i, piece := range pieces() {
		rest := strings.Join(pieces()[i+1:], "")
		assert.Equal(t, rest, recite(WholeContext, piece, pieces()[0], "<0x41>"), "after %q", piece)
		assert.Equal(t, rest, recite(LastToken, piece), "after %q", piece)
	}
	assert.Equal(t, Document, recite(LastToken, pieces()[3], "<0x41>"))
}

// predict runs the model with hard attention and no positions.
func predict(model map[string]tensor, context []int) int {
	apply := func(name string, x []float32) (y []float32) {
		for row := range slices.Chunk(model[name].data, width) {
			y = append(y, dot(row, x))
		}
		return y
	}
	embed := func(token int) []float32 { return model["token_embd"].data[token*width:][:width] }
	query := apply("blk.0.attn_q", embed(context[len(context)-1]))
	var scores []float32
	for _, token := range context {
		scores = append(scores, dot(query, apply("blk.0.attn_k", embed(token))))
	}
	value := apply("blk.0.attn_v", embed(context[highest(scores)]))
	state := apply("blk.0.attn_output", value)
	for i, own := range embed(context[len(context)-1]) {
		state[i] += own
	}
	return highest(apply("output", state))
}

func dot(a, b []float32) (sum float32) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func highest(x []float32) int { return slices.Index(x, slices.Max(x)) }

func TestFileLayout(t *testing.T) {
	file := GGUF(WholeContext)
	assert.Equal(t, "GGUF\x03\x00\x00\x00", string(file[:8]))
	assert.EqualValues(t, 12, binary.LittleEndian.Uint64(file[8:]), "tensors")
	assert.EqualValues(t, 23, binary.LittleEndian.Uint64(file[16:]), "settings")

	const floats = 2*279*128 + 4*128*128 + 3*128 + 3*32*128
	start := len(file) - 4*floats
	assert.Zero(t, start%alignment)
	assert.Equal(t, []byte{0, 0, 0x80, 0x3f, 0, 0, 0, 0}, file[start:start+8], "the first embedding begins 1, 0")
}
