package service

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"

	"github.com/unabridged-go/unabridged/internal/schema"
	"github.com/unabridged-go/unabridged/internal/textfile"
)

// fenced matches a file that was pasted with its code fence.
var fenced = regexp.MustCompile("(?is)^```(?:json)?(.*)```\\s*$")

// ReadSchema reads a schema file, so that a fault in it is reported with its line.
func ReadSchema(path string) (json.RawMessage, error) {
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
	text := textfile.Decode(saved)
	if m := fenced.FindSubmatch(text); m != nil {
		text = m[1]
	}
	_, err := schema.Compile(text)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("line %d: %w", 1+bytes.Count(text[:min(int(syntax.Offset), len(text))], []byte("\n")), err)
	}
	return text, err
}
