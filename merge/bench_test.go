package merge_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/merge"
)

// A shape is a kind of document that can be written at any size.
type shape struct {
	format            format.Format
	head, record, end string
}

var shapes = map[string]shape{
	"csv":      {format.CSV, "id,port,ships,note\n", "%[1]d,Port %[1]d,%[2]d,\"calls at pier %[2]d, then sails\"\n", ""},
	"json":     {format.JSON, "[\n", `  {"id": %[1]d, "port": "Port %[1]d", "ships": %[2]d, "note": "calls at pier %[2]d, then sails"},` + "\n", "  {}\n]\n"},
	"markdown": {format.Markdown, "# Ports\n\n", "- Port %[1]d has %[2]d ships. It calls at pier %[2]d, then sails.\n", ""},
	"text":     {format.Text, "", "Port %[1]d has %[2]d ships. It calls at pier %[2]d, then sails.\n", ""},

	"equal rows":   {format.CSV, "v,n\n", "yes,1\n", ""},
	"endless row":  {format.CSV, "a,b\n1,2\n3,", "%[1]d ", "\n"},
	"endless json": {format.JSON, `["`, "%[1]d ", `"]`},
	"paragraph":    {format.Text, "", "Harbour number %[1]d shelters about %[2]d vessels from the northern storms. ", ""},
	"endless line": {format.Auto, "", "w%[1]d ", ""},
}

// write returns about size bytes in parts of 10,000. Each begins with the line that was cut, if that is short.
func (s shape) write(size int) (text string, parts []string) {
	var b strings.Builder
	b.WriteString(s.head)
	for i := 1; b.Len() < size; i++ {
		if !strings.Contains(s.record, "%") {
			b.WriteString(s.record)
		} else {
			fmt.Fprintf(&b, s.record, i, i*7919%1000)
		}
	}
	text = b.String() + s.end
	for from, end := 0, 0; end < len(text); {
		end = min(end+10_000, len(text))
		parts = append(parts, text[from:end])
		from = end
		if i := strings.LastIndexByte(text[end-min(end, 200):end], '\n'); i >= 0 {
			from = end - min(end, 200) + i + 1
		}
	}
	return text, parts
}

// mergeParts goes through a Merger, as a stream does, so that it gains nothing from knowing the size.
func mergeParts(t require.TestingT, f format.Format, parts [][]byte) string {
	m, err := merge.For(f, &merge.Options{Guided: true})
	require.NoError(t, err)
	for i, part := range parts {
		_ = m.Add(part) // EndPart repeats the error
		require.NoError(t, m.EndPart(i < len(parts)-1))
	}
	doc, err := m.Finish()
	require.NoError(t, err)
	return doc.Text
}

func asBytes(parts []string) (data [][]byte) {
	for _, part := range parts {
		data = append(data, []byte(part))
	}
	return data
}

func (s shape) bench(size int) func(*testing.B) {
	return func(b *testing.B) {
		text, parts := s.write(size)
		data, got := asBytes(parts), ""
		b.SetBytes(int64(len(text)))
		b.ReportAllocs()
		for b.Loop() {
			got = mergeParts(b, s.format, data)
		}
		require.True(b, got == text) //nolint:testifylint // a diff of megabytes would help nobody
	}
}

func BenchmarkMergeCSV(b *testing.B) {
	text, _ := shapes["csv"].write(10e6)
	b.Run("ours", shapes["csv"].bench(10e6))
	b.Run("baseline", func(b *testing.B) {
		for b.Loop() {
			var err error
			for r := csv.NewReader(strings.NewReader(text)); err == nil; {
				_, err = r.Read()
			}
			require.ErrorIs(b, err, io.EOF)
		}
	})
}

func BenchmarkMergeJSON(b *testing.B) {
	text, _ := shapes["json"].write(10e6)
	data := []byte(text)
	b.Run("ours", shapes["json"].bench(10e6))
	b.Run("baseline", func(b *testing.B) {
		for b.Loop() {
			require.True(b, json.Valid(data))
		}
	})
}

func BenchmarkScale(b *testing.B) {
	for name, s := range shapes {
		b.Run(name+"/1MB", s.bench(1e6))
		b.Run(name+"/10MB", s.bench(10e6))
	}
	b.Run("csv/1000 rows", shapes["csv"].bench(45e3))
}

// Join knows the size. A Merger has to guess, and doubles its buffer, which alone takes two to four times the document.
func TestMergingAllocatesAtMostFourTimesTheDocument(t *testing.T) {
	if testing.Short() {
		t.Skip("it merges 18 MB")
	}
	for name, s := range shapes {
		text, parts := s.write(1e6)
		data := asBytes(parts)
		for _, mergeAll := range []func() string{
			func() string { return mergeParts(t, s.format, data) },
			func() string {
				doc, err := merge.Join(s.format, parts, &merge.Options{Guided: true})
				require.NoError(t, err)
				return doc.Text
			},
		} {
			var got string
			size := allocated(func() { got = mergeAll() })
			assert.True(t, got == text, name) //nolint:testifylint // a diff of megabytes would help nobody
			assert.LessOrEqual(t, size/float64(len(text)), 4.0, name)
		}
	}
}
