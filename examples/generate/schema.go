package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"

	"github.com/tidwall/gjson"

	"github.com/unabridged-go/unabridged/internal/schema"
	"github.com/unabridged-go/unabridged/internal/textfile"
)

// wrapperKeys lead to the schema in a request, a response format or a tool, which is how OpenAI's pages show one.
var wrapperKeys = []string{"response_format", "text", "format", "json_schema", "schema", "function", "parameters", "input_schema"}

// fenced matches a file that was pasted with its code fence.
var fenced = regexp.MustCompile("(?is)^```(?:json)?(.*)```\\s*$")

// readSchema reads a schema file, and takes off any wrapper: read as a schema, that would allow every document.
func readSchema(path string) (json.RawMessage, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if data, err = bareSchema(data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

func bareSchema(saved []byte) ([]byte, error) {
	text, _, err := textfile.Decode(saved)
	if err != nil {
		return nil, err
	}
	if m := fenced.FindSubmatch(text); m != nil {
		text = m[1]
	}
	if gjson.ValidBytes(text) {
		text = []byte(unwrap(gjson.ParseBytes(text)).Raw)
	}
	_, err = schema.Compile(text)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("line %d: %w", 1+bytes.Count(text[:min(int(syntax.Offset), len(text))], []byte("\n")), err)
	}
	return text, err
}

func unwrap(value gjson.Result) gjson.Result {
	kind := value.Get("type")
	if kind.Exists() && kind.Str != "json_schema" && kind.Str != "function" || value.Get("properties").Exists() {
		return value
	}
	for _, key := range wrapperKeys {
		if inner := value.Get(key); inner.IsObject() {
			return unwrap(inner)
		}
	}
	return value
}
