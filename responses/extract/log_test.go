package extract_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unabridged-go/unabridged/responses/extract"
)

type traceKey struct{}

// recorder keeps each record as its attributes, with its level and the context's trace.
type recorder struct {
	records *[]map[string]string
	attrs   []slog.Attr
}

func (recorder) Enabled(context.Context, slog.Level) bool { return true }
func (r recorder) WithGroup(string) slog.Handler          { return r }

func (r recorder) WithAttrs(attrs []slog.Attr) slog.Handler { return recorder{r.records, attrs} }

func (r recorder) Handle(ctx context.Context, rec slog.Record) error {
	fields := map[string]string{"level": rec.Level.String(), "trace": ctx.Value(traceKey{}).(string)}
	rec.AddAttrs(r.attrs...)
	for a := range rec.Attrs {
		fields[a.Key] = a.Value.String()
	}
	*r.records = append(*r.records, fields)
	return nil
}

func logged(t *testing.T, input any) (debug, others []map[string]string, err error) {
	t.Helper()
	var records []map[string]string
	log := slog.New(recorder{records: &records}).With("agent", "writer", "request_id", "r1")
	_, err = extract.Text(context.WithValue(t.Context(), traceKey{}, "t1"), input, &extract.Options{Logger: log})
	for _, r := range records {
		for key, want := range map[string]string{"agent": "writer", "request_id": "r1", "trace": "t1"} {
			assert.Equal(t, want, r[key])
			delete(r, key)
		}
		if r["level"] == "DEBUG" {
			debug = append(debug, r)
		} else {
			others = append(others, r)
		}
	}
	return debug, others, err
}

func TestSuccessLog(t *testing.T) {
	debug, others, err := logged(t, 12345)
	require.NoError(t, err)
	assert.Equal(t, []map[string]string{{"level": "INFO", "extractor": "json", "length": "5"}}, others)
	var tried []string
	for _, r := range debug {
		tried = append(tried, r["extractor"])
	}
	assert.Equal(t, "batch responses anthropic gemini gemini-interactions ollama bedrock cohere claude-code opencode codex gemini-cli error "+
		"completion response choices method field key fenced-json string json", strings.Join(tried, " "))
}

func TestFailureLog(t *testing.T) {
	const head = `{"error":"`
	_, others, err := logged(t, []byte(head+strings.Repeat("é", 2000)+`"}`))
	require.Error(t, err)
	assert.Equal(t, []map[string]string{{
		"level": "WARN", "code": "failed", "input_type": "[]uint8", "preview": head + strings.Repeat("é", 1000-len(head)),
	}}, others)
	assert.Less(t, utf8.RuneCountInString(err.Error()), 1100)
}

func TestServerTextStaysText(t *testing.T) {
	key := "sk-" + strings.Repeat("a1", 20)
	_, others, err := logged(t, "{\n"+`"error":"bad key `+key+`\u001b[2J\n"}`)
	require.EqualError(t, err, "extract: error: the server reported: bad key [key] [2J ")
	assert.Contains(t, others[0]["preview"], `{ "error":"bad key [key]\u001b[2J\n"`)
}

func TestPanicIsLoggedAndSkipped(t *testing.T) {
	_, others, err := logged(t, withPanic{"ok"})
	require.NoError(t, err)
	assert.Equal(t, []map[string]string{
		{"level": "WARN", "extractor": "method", "panic": "boom"},
		{"level": "INFO", "extractor": "key", "length": "2"},
	}, others)
}
