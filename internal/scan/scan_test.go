package scan_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unabridged-go/unabridged/internal/scan"
)

// validJSON scans text in pieces of a size.
func validJSON(text []byte, size int) bool {
	var s scan.JSON
	for s.Pos < len(text) {
		if _, event := s.Scan(text[s.Pos:min(s.Pos+size, len(text))]); event > scan.Value {
			return false
		}
	}
	return s.Finished() || len(s.Stack) == 0 && s.InNumber()
}

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0.5e+3,true,null],"b":{"c":"long enough for words \u00e9\n"}}`, `[1,]`, `01`, `1e`, `"a` + "\t" + `b"`, `{"a" 1}`, `1 ,`, "\"\xe6\xb8\xaf\x7f      !\"",
	} {
		f.Add([]byte(seed), uint8(3))
	}
	f.Fuzz(func(t *testing.T, text []byte, size uint8) {
		require.Equal(t, json.Valid(text), validJSON(text, len(text)))
		require.Equal(t, json.Valid(text), validJSON(text, int(size)+1))
	})
}

func FuzzCSV(f *testing.F) {
	for _, seed := range []string{"a,\"b,\"\"c\"\"\n\",d\r\nnext", " \"a\" ,b\"c\n", "\"a\"b,\n", "a,,\"open"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		whole, sliced := scan.CSV{Delimiter: ','}, scan.CSV{Delimiter: ','}
		n, ended := whole.Scan(text)
		at := 0
		for done := false; !done && at < len(text); at++ {
			_, done = sliced.Scan(text[at : at+1])
		}
		require.Equal(t, n, at)
		require.Equal(t, whole, sliced)
		require.Len(t, scan.Cells(text, ','), whole.Fields())

		reader := csv.NewReader(bytes.NewReader(text))
		if fields, err := reader.Read(); err == nil && ended && !scan.Blank(text[:n]) {
			require.Len(t, fields, whole.Fields())
			require.EqualValues(t, n, reader.InputOffset())
		}
	})
}

func TestPointerAndClosers(t *testing.T) {
	text := []byte(`{"a/b":[0,{"c~":[1,2,`)
	var s scan.JSON
	_, event := s.Skim(text)
	require.Equal(t, scan.More, event)
	assert.Equal(t, "/a~1b/1/c~0/2", s.Pointer(text, 9))
	assert.Equal(t, "]}]}", s.Closers())
}

func TestChatterIsKnownByShape(t *testing.T) {
	for line, want := range map[string]bool{
		"Hier ist der Rest:": true, "以下是其余部分：": true, "¡Listo! 🎉": true, "*(and so on)*": true, "… 40 more": true,
		"4,Emden,12": false, "the end of a sentence.": false, `{"a":1}`: false, "(a) and (b)": false, strings.Repeat("Long. ", 99): false,
	} {
		assert.Equal(t, want, scan.Chatter([]byte(line)), line)
	}
}
