package scan

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestIndexAgreesWithTheStandardSearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		text := make([]byte, 300+random.IntN(600))
		for i := range text {
			text[i] = "aaaaaab\xe1"[random.IntN(8)]
		}
		size := 1 + random.IntN(256)
		needle := bytes.Clone(text[random.IntN(len(text)-size):][:size])
		if random.IntN(2) == 0 {
			needle[random.IntN(size)] = 'b'
		}
		require.Equal(t, bytes.Index(text, needle), Index(text, needle))
	}
}
