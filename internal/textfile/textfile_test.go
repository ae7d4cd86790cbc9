package textfile

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDecode(t *testing.T) {
	for saved, want := range map[string]string{
		"":                                   "",
		"Zoë\r\n":                            "Zoë\r\n",
		BOM + "Zoë":                          "Zoë",
		"cut \xc3":                           "cut \xc3",
		BOM + "\xab rest":                    "\xab rest",
		"\xff\xfeZ\x00\xeb\x00=\xd8\x42\xde": "Zë🙂",
		"\xfe\xff\x00Z\x00\xeb":              "Zë",
		"\xff\xfeZ\x00\xeb":                  "Z\ufffd",
	} {
		assert.Equal(t, want, string(Decode([]byte(saved))), "%q", saved)
		text, err := io.ReadAll(NewReader(iotest.OneByteReader(strings.NewReader(saved))))
		require.NoError(t, err)
		assert.Equal(t, want, string(text), "%q", saved)
	}
}

func TestCheck(t *testing.T) {
	require.NoError(t, Check([]byte("Zoë\t🙂\r\n\x1b[0m")))
	for text, line := range map[string]string{"a\nZo\xeb\n": "line 2", "a\x00b\x00": "line 1", "\x89PNG\r\n": "line 1"} {
		err := Check([]byte(text))
		require.ErrorIs(t, err, ErrNotText)
		assert.ErrorContains(t, err, line)
	}
}
