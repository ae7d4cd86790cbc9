package textfile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func encode(t *testing.T, w wide, text string) []byte {
	t.Helper()
	data, err := w.enc.NewEncoder().Bytes([]byte(text))
	require.NoError(t, err)
	return data
}

func TestWideEncodings(t *testing.T) {
	texts := []string{"7", "id,name\r\n1,Zoë 🙂\r\n", "Привет, мир\n", "東京都の天気は晴れです。\n明日は一日中雨でしょう。\n週末は曇りです。\n"}
	for _, want := range texts {
		inputs := [][]byte{encode(t, utf16LE, want), encode(t, utf16BE, want)}
		for _, w := range []wide{utf16LE, utf16BE, utf32LE, utf32BE} {
			inputs = append(inputs, encode(t, w, BOM+want))
		}
		for _, data := range inputs {
			text, bom, err := Decode(data)
			require.NoError(t, err)
			assert.Equal(t, want, string(text))
			assert.False(t, bom)
		}
	}
}

func TestUTF8IsLeftAlone(t *testing.T) {
	for _, want := range []string{"", "a", "Zoë\r\n", "cut \xc3", "a stray \x00 in a log", "padded\x00\x00\x00\x00\x00\x00\x00\x00"} {
		for _, mark := range []string{"", BOM} {
			text, bom, err := Decode([]byte(mark + want))
			require.NoError(t, err)
			assert.Equal(t, want, string(text))
			assert.Equal(t, mark != "", bom)
		}
	}
}

func TestCutInsideACharacter(t *testing.T) {
	for _, w := range []wide{utf16LE, utf16BE, utf32LE} {
		data := encode(t, w, BOM+"ok🙂")
		for lost := 1; lost < 4; lost++ {
			text, _, err := Decode(data[:len(data)-lost])
			require.ErrorIs(t, err, ErrCut)
			assert.Equal(t, "ok", string(text))
		}
	}
}
