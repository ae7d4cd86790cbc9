package main

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/openai/openai-go/v3"
	oai "github.com/openai/openai-go/v3/responses"

	"github.com/unabridged-go/unabridged/responses"
)

const toolName = "write_file"

var writeFileTool = oai.ToolUnionParam{OfFunction: &oai.FunctionToolParam{
	Name:        toolName,
	Description: openai.String("Writes a whole file into the working folder."),
	Strict:      openai.Bool(true),
	Parameters: map[string]any{
		"type":                 "object",
		"properties":           json.RawMessage(`{"name":{"type":"string"},"content":{"type":"string"}}`),
		"required":             []string{"name", "content"},
		"additionalProperties": false,
	},
}}

// A file is the tool's arguments.
type file struct {
	Name    string `json:"name"`
	Content string `json:"content"`
}

// A workspace is the one folder that the model may write in.
type workspace struct {
	folder string
	log    *slog.Logger
}

// run returns the output of a call. That of a failure lets the model correct its call.
func (w *workspace) run(call responses.ToolCall) string {
	f, err := w.write(call)
	if err != nil {
		w.log.Warn("A call failed", "error", err)
		return "Error: " + err.Error()
	}
	w.log.Info("Wrote a file", "path", filepath.Join(w.folder, f.Name), "bytes", len(f.Content))
	return fmt.Sprintf("Wrote %d bytes.", len(f.Content))
}

func (w *workspace) write(call responses.ToolCall) (f file, err error) {
	if call.Name != toolName {
		return f, fmt.Errorf("there is no tool %q", call.Name)
	}
	if err := json.Unmarshal([]byte(call.Arguments), &f); err != nil {
		return f, err
	}
	root, err := os.OpenRoot(w.folder) // the model chose the name, which must not lead out of the folder
	if err != nil {
		return f, err
	}
	defer root.Close()
	return f, root.WriteFile(f.Name, []byte(f.Content), 0o644)
}
