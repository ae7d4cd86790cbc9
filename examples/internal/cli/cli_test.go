package cli

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParse(t *testing.T) {
	tests := []struct {
		args, positional, name string
		verbose                bool
		status                 int // -1 when the arguments parse
	}{
		{"-v a", "a", "", true, -1},
		{"a -name x b --v", "a b", "x", true, -1},
		{"a -name=x -", "a -", "x", false, -1},
		{"a -- -v b", "a -v b", "", false, -1},
		{"-name -- a -v", "a", "--", true, -1},
		{"a -name", "a", "", false, ExitUsage},
		{"a -nope", "a", "", false, ExitUsage},
		{"a -h", "a", "", false, ExitWhole},
	}
	for _, tt := range tests {
		t.Run(tt.args, func(t *testing.T) {
			flags := flag.NewFlagSet("test", flag.ContinueOnError)
			flags.SetOutput(io.Discard)
			verbose, name := flags.Bool("v", false, ""), flags.String("name", "", "")
			positional, err := Parse(flags, strings.Fields(tt.args))
			if tt.status >= 0 {
				require.Error(t, err)
				assert.Equal(t, tt.status, UsageStatus(err))
				return
			}
			require.NoError(t, err)
			assert.Equal(t, strings.Fields(tt.positional), positional)
			assert.Equal(t, tt.name, *name)
			assert.Equal(t, tt.verbose, *verbose)
		})
	}
}

const (
	hostile = "a\tb\r\né🙂\x1b[2J\rx\u009b\x9b\a\n"
	spelled = "a\tb\r\né🙂" + `\x1b[2J\x0dx\x9b\x9b\x07` + "\n"
)

func TestTerminalGetsNoControlCharacters(t *testing.T) {
	assert.Equal(t, spelled, Clean(hostile))
	for cut := range len(hostile) {
		var out bytes.Buffer
		w := &terminalWriter{w: &out}
		for _, piece := range []string{hostile[:cut], hostile[cut:]} {
			n, err := io.WriteString(w, piece)
			require.NoError(t, err)
			assert.Equal(t, len(piece), n)
		}
		assert.Equal(t, spelled, out.String(), "cut at %d", cut)
	}
}

func TestFileGetsTheBytes(t *testing.T) {
	f, err := os.Create(filepath.Join(t.TempDir(), "out"))
	require.NoError(t, err)
	defer f.Close()
	_, err = io.WriteString(Document(f), hostile)
	require.NoError(t, err)
	got, err := os.ReadFile(f.Name())
	require.NoError(t, err)
	assert.Equal(t, hostile, string(got))
	assert.False(t, Color(f))
}

func TestLogger(t *testing.T) {
	var out bytes.Buffer
	Logger(&out, false).Debug("hidden")
	assert.Empty(t, out.String())

	Logger(&out, true).Debug("shown\x1b[2J", "text", "\x1b]0;title\a", "error", errors.New("\x1b[31m"), "n", 3)
	assert.Contains(t, out.String(), `DBG shown\x1b[2J`)
	assert.Contains(t, out.String(), "n=3")
	assert.NotContains(t, out.String(), "\x1b")
}
