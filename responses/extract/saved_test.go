package extract_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/unabridged-go/unabridged/merge"
	"github.com/unabridged-go/unabridged/responses/extract"
)

func samples() []string {
	all := slices.Sorted(maps.Values(successes))
	for _, e := range envelopes {
		all = append(all, e.input)
	}
	return all
}

func utf16(t *testing.T, s string, order unicode.Endianness, bom unicode.BOMPolicy) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, bom).NewEncoder().String(s)
	require.NoError(t, err)
	return encoded
}

// indented prints each JSON line over many, as jq does.
func indented(s string) string {
	var out bytes.Buffer
	for line := range strings.Lines(s) {
		if json.Indent(&out, []byte(line), "", "  ") != nil {
			out.WriteString(line)
		}
	}
	return out.String()
}

// decorated puts a prefix before each event that is one line.
func decorated(s, prefix string) string {
	var out strings.Builder
	for line := range strings.Lines(s) {
		if json.Valid([]byte(strings.TrimPrefix(line, "data:"))) {
			out.WriteString(prefix)
		}
		out.WriteString(line)
	}
	return out.String()
}

func TestSavedFormsReadAlike(t *testing.T) {
	const noise = "[12:00:01] starting\n{not json\n{\"level\":\"error\",\"error\":\"slow disk\"}\n\x1b[33mwarn\x1b[0m {\n"
	for _, clean := range samples() {
		want, err := extract.Text(t.Context(), clean, nil)
		require.NoError(t, err)
		crlf := with(clean, "\n", "\r\n")
		forms := map[string]string{
			"BOM":            "\ufeff" + clean,
			"CR":             with(clean, "\n", "\r"),
			"progress meter": " 50%\r100%\r" + clean,
			"fenced":         "```json\n" + clean + "\n```\n",
			"colour codes":   decorated(clean, "\x1b[0m\x1b[?25h"),
			"timestamps":     decorated(clean, "2026-01-02T03:04:05.6789012Z "),
			"CRLF":           crlf,
			"UTF-16LE":       utf16(t, crlf, unicode.LittleEndian, unicode.UseBOM),
			"UTF-16BE":       utf16(t, clean, unicode.BigEndian, unicode.UseBOM),
			"indented":       indented(clean),
			"log lines":      noise + with(clean+"\n", "}\n", "}\n"+noise),
			"cut last line":  clean + "\n" + `{"type":"sys`,
			"no blank lines": with(clean, "\n\n", "\n"),
		}
		for name, form := range forms {
			got, err := extract.Text(t.Context(), []byte(form), nil)
			require.NoError(t, err, "%s: %s", name, clean)
			assert.Equal(t, want, got, "%s: %s", name, clean)
		}
	}
}

func TestCutFileNeverPassesForWhole(t *testing.T) {
	for _, whole := range samples() {
		if whole == successes["claude-code/two turns"] {
			continue // its first turn is a whole run
		}
		want, err := extract.Text(t.Context(), whole, nil)
		require.NoError(t, err)
		for n := strings.Index(whole, "{") + 1; n < len(whole); n++ {
			if got, err := extract.Text(t.Context(), whole[:n], nil); err == nil && !got.Cut {
				require.Equal(t, want.Text, got.Text, whole[:n])
			}
		}
	}
	half := utf16(t, "plain", unicode.LittleEndian, unicode.UseBOM)
	res, err := extract.Text(t.Context(), half[:len(half)-1], nil)
	require.NoError(t, err)
	assert.Equal(t, "plai", res.Text)
	assert.True(t, res.Cut)
}

func TestFiftyMegabyteBlock(t *testing.T) {
	const row = `{"id":12345,"note":"a row of the long answer, which goes on for a while: é"},`
	block := "[" + strings.Repeat(row, 50<<20/len(row)) + "null]"
	output := with(claudeEnd("@"), "@", "Here:\\n```json\\n"+with(block, `"`, `\"`)+"\\n```")
	res, err := extract.JSON(t.Context(), output, nil)
	require.NoError(t, err)
	assert.Zero(t, strings.Compare(block, string(res.JSON)))
}

func TestLimits(t *testing.T) {
	for _, input := range []any{"eleven long", []string{"nine long"}} {
		_, err := extract.Text(t.Context(), input, &extract.Options{MaxSize: 10})
		require.ErrorIs(t, err, merge.ErrTooLarge)
		requireCode(t, err, extract.CodeTooLarge)
	}

	nested := func(depth int) string { return strings.Repeat("[", depth) + "1" + strings.Repeat("]", depth) }
	res, err := extract.JSON(t.Context(), nested(merge.MaxDepth), nil)
	require.NoError(t, err)
	assert.Len(t, res.JSON, 2*merge.MaxDepth+1)

	deep := nested(merge.MaxDepth + 1)
	for _, input := range []any{deep, extract.Answer(deep), "See " + deep, "```json\n" + deep + "\n```", strings.Repeat(`{"a":`, 1<<20)} {
		_, err = extract.JSON(t.Context(), input, nil)
		require.ErrorIs(t, err, merge.ErrTooDeep)
		requireCode(t, err, extract.CodeTooDeep)
	}
	_, err = extract.Text(t.Context(), "```json\n"+deep+"\n```", nil)
	require.ErrorIs(t, err, merge.ErrTooDeep)
}
