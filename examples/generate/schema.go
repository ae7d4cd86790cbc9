package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/tidwall/gjson"

	"github.com/unabridged-go/unabridged/internal/schema"
	"github.com/unabridged-go/unabridged/internal/textfile"
)

// wrapperKeys lead to the schema in a request, a response format or a tool, which is how OpenAI's pages show one.
var wrapperKeys = []string{"response_format", "text", "format", "json_schema", "schema", "function", "parameters", "input_schema"}

// readSchema reads a schema file, and takes off any wrapper: read as a schema, that would allow every document.
func readSchema(path string) (json.RawMessage, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if data, _, err = textfile.Decode(data); err == nil {
		if gjson.ValidBytes(data) {
			data = []byte(unwrap(gjson.ParseBytes(data)).Raw)
		}
		_, err = schema.Compile(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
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
