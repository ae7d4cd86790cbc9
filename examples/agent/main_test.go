package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/examples/internal/cli"
	"github.com/unabridged-go/unabridged/responses/responsestest"
)

// runAgent runs the program against a server, or with no key if that is nil, and lists the files that it wrote.
func runAgent(t *testing.T, server *responsestest.Server) (status int, stdout, stderr string, files []string) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	t.Setenv("TMP", temp)
	t.Setenv("OPENAI_API_KEY", "")
	if server != nil {
		t.Cleanup(server.Close)
		t.Setenv("OPENAI_BASE_URL", server.URL)
		t.Setenv("OPENAI_API_KEY", "test")
	}
	var out, log strings.Builder
	status = run(t.Context(), &out, &log)
	require.NoError(t, filepath.WalkDir(temp, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	}))
	return status, out.String(), log.String(), files
}

func TestALongFileAndThenAnotherTurn(t *testing.T) {
	status, stdout, stderr, files := runAgent(t, nil)
	assert.Equal(t, cli.ExitWhole, status, stderr)
	assert.Equal(t, simulatedAnswer, stdout)
	assert.Regexp(t, `calls=1 attempts=[3-9]`, stderr)
	require.Len(t, files, 1)
	written, err := os.ReadFile(files[0])
	require.NoError(t, err)
	assert.Equal(t, factorTable(), string(written))
}

func TestEveryCallIsAnsweredAndEveryTurnBilled(t *testing.T) {
	server := responsestest.NewServer("Done.\n", &responsestest.Options{ToolCalls: []responsestest.ToolCall{
		{Name: toolName, Arguments: `{"name":"a.txt","content":"abc"}`},
		{Name: toolName, Arguments: `{"name":"../outside.txt","content":""}`},
		{Name: toolName, Arguments: `{"name":2}`},
		{Name: "invented", Arguments: `{}`},
	}})
	status, _, stderr, files := runAgent(t, server)
	require.Equal(t, cli.ExitWhole, status, stderr)
	assert.Len(t, files, 1)
	requests := server.Requests()
	require.Len(t, requests, 2)
	assert.Equal(t, requests[0].ResponseID, requests[1].PreviousResponseID)
	outputs := gjson.GetBytes(requests[1].Body, "input.#.output").Array()
	require.Len(t, outputs, 4)
	assert.Equal(t, "Wrote 3 bytes.", outputs[0].Str)
	for _, output := range outputs[1:] {
		assert.Contains(t, output.Str, "Error: ")
	}
	bill := cost.DefaultPrices().Price(cost.Call{Model: requests[0].Model, Usage: new(server.Billed())})
	assert.Contains(t, stderr, "All turns cost="+bill.String())
}

func TestACallThatCannotBeFinishedIsNotRun(t *testing.T) {
	model := simulatedModel()
	model.Script = responsestest.Sequence(nil, nil, responsestest.Quota)
	status, _, stderr, files := runAgent(t, responsestest.NewServer(simulatedAnswer, model))
	assert.Equal(t, cli.ExitNothing, status)
	assert.Contains(t, stderr, "quota")
	assert.Empty(t, files)
}
