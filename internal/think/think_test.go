package think_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/unabridged-go/unabridged/internal/think"
)

func TestSplit(t *testing.T) {
	for text, want := range map[string]string{
		"\n<think>a</think>\r\n\r\n  b": "  b", "<think></think> b": "b", "<think>a</think>\n\n\nb": "\nb", "<think>a</think>": "",
		"a <think>b</think>": "a <think>b</think>", " <thin": " <thin",
	} {
		answer, open := think.Split(text)
		assert.Equal(t, want, answer)
		assert.False(t, open)
	}
	answer, open := think.Split("<think>a</think")
	assert.Empty(t, answer)
	assert.True(t, open)
}
