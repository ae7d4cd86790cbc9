// Package readme_test checks the README against the code.
package readme_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	// The test cache then notices a change to the API.
	_ "github.com/unabridged-go/unabridged/continuation"
)

const root = "../../.."

// fragment is the program that a snippet stands in, if it is not one itself.
const fragment = `package main

import (
	"context"
	"fmt"
	"os"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/cost"
)

var (
	ctx    context.Context
	client openai.Client
	loop   *continuation.Loop
	req    continuation.Request
	res    *continuation.Result
	err    error
	_      = []any{fmt.Println, os.Stdout, option.WithMiddleware, cost.Cent}
)

func main() {
%s}
`

func TestGoCodeCompiles(t *testing.T) {
	readme, err := os.ReadFile(filepath.Join(root, "README.md"))
	require.NoError(t, err)
	snippets := regexp.MustCompile("(?ms)^```go\\s*\n(.*?)^```").FindAllStringSubmatch(string(readme), -1)
	require.NotEmpty(t, snippets)
	for _, snippet := range snippets {
		code := snippet[1]
		if !strings.HasPrefix(code, "package ") {
			code = fmt.Sprintf(fragment, code)
		}
		path := filepath.Join(t.TempDir(), "main.go")
		require.NoError(t, os.WriteFile(path, []byte(code), 0o600))
		vet := exec.CommandContext(t.Context(), "go", "vet", path)
		vet.Dir = root
		output, err := vet.CombinedOutput()
		require.NoError(t, err, "%s\n%s", output, code)
	}
}
