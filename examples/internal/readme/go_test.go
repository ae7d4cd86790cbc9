package readme_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A Go snippet is a whole program, or lines that stand in that order in one file of the repository.
func TestGoSnippetsCompile(t *testing.T) {
	var sources [][]string
	for _, path := range files(t, ".go") {
		sources = append(sources, codeLines(read(t, path)))
	}
	for _, s := range snippets(t, "go") {
		if strings.HasPrefix(s.code, "package ") {
			path := filepath.Join(t.TempDir(), "main.go")
			require.NoError(t, os.WriteFile(path, []byte(s.code), 0o600))
			goCommand(t, "vet", path)
			continue
		}
		want := codeLines(s.code)
		assert.True(t, slices.ContainsFunc(sources, func(source []string) bool { return holds(source, want) }),
			"%s: no Go file has these lines:\n%s", s.page, s.code)
	}
}

func goCommand(t *testing.T, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = root
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// codeLines leaves out comments and layout, which a page may have its own way.
func codeLines(code string) (lines []string) {
	for line := range strings.Lines(code) {
		line, _, _ = strings.Cut(" "+strings.Join(strings.Fields(line), " "), " //")
		if line != "" && line != " " {
			lines = append(lines, line)
		}
	}
	return lines
}

func holds(source, lines []string) bool {
	for _, line := range lines {
		i := slices.Index(source, line)
		if i < 0 {
			return false
		}
		source = source[i+1:]
	}
	return true
}
