// Package schema validates JSON against a JSON Schema, derives a schema for OpenAI's strict mode
// from a Go type, and decodes into that type. Every failure names its place in the document.
//
// The verdict is that of google/jsonschema-go. This package adds what that lacks: the pointer of
// the offending value, exact numbers, and a refusal of schemas that would recurse without end.
package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/unabridged-go/unabridged/internal/textfile"
)

// Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	root *node
	json []byte
	// exact says that some keyword was taken from the library, to be judged without floats.
	exact bool
}

// Violation is a value that its schema, or the Go type that it is decoded into, does not allow.
type Violation struct {
	// Pointer is the JSON pointer of the value, such as /items/17/age. That of the whole document is empty.
	Pointer string
	Message string
	// Err is the decoder's error, if it was the decoder that refused.
	Err error
}

func (v *Violation) Error() string {
	if v.Pointer == "" {
		return "at the top level: " + v.Message
	}
	return fmt.Sprintf("at %q: %s", v.Pointer, v.Message)
}

// Unwrap returns Err.
func (v *Violation) Unwrap() error { return v.Err }

// under moves a violation, which may be nil, below a member or index.
func (v *Violation) under(token string) *Violation {
	if v != nil {
		v.Pointer = "/" + escape(token) + v.Pointer
	}
	return v
}

var escape = strings.NewReplacer("~", "~0", "/", "~1").Replace

// Compile reads a schema of draft-07 or 2020-12; one that names no draft is read as 2020-12.
// It may be saved with a byte-order mark or as UTF-16, and may stand in a response format or a tool.
// A $ref to another document is refused, never fetched.
func Compile(raw []byte) (*Schema, error) {
	text, tree, err := read(raw)
	if err != nil {
		return nil, err
	}
	if _, isBool := tree.(bool); !isBool && !isObject(tree) {
		return nil, errors.New("a schema must be a JSON object")
	}
	root := new(jsonschema.Schema)
	if err := json.Unmarshal(text, root); err != nil {
		return nil, fmt.Errorf("invalid schema: %w", err)
	}
	if root.Schema, err = draft(root.Schema); err != nil {
		return nil, err
	}
	g, err := newGraph(root, tree)
	if err != nil {
		return nil, fmt.Errorf("invalid schema: %w", err)
	}
	return &Schema{root: g.nodes[0], json: text, exact: g.makeExact()}, nil
}

// JSON returns the schema as it was given, in UTF-8 and without a byte-order mark or wrapper.
func (s *Schema) JSON() []byte { return s.json }

// Validate returns nil if the document is valid, and otherwise a [*Violation].
func (s *Schema) Validate(document []byte) error {
	var value any
	if err := unmarshal(document, &value); err != nil {
		return &Violation{Message: "not JSON: " + err.Error(), Err: err}
	}
	if v := s.find(s.root, instance{value, forLibrary(value)}); v != nil {
		return v
	}
	return nil
}

func read(raw []byte) (text []byte, tree any, err error) {
	text = textfile.Decode(raw)
	if err = textfile.Check(text); err == nil {
		text = unwrapped(text)
		err = unmarshal(text, &tree)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("the schema is not JSON: %w", err)
	}
	return text, tree, nil
}

// unmarshal is json.Unmarshal, except that a number in an interface keeps its digits.
func unmarshal(data []byte, into any) error {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	if err := d.Decode(into); errors.Is(err, io.EOF) {
		return errors.New("the text is blank")
	} else if err != nil {
		return err
	}
	if len(bytes.TrimSpace(data[d.InputOffset():])) > 0 {
		return errors.New("text follows the value")
	}
	return nil
}

const (
	draft7    = "http://json-schema.org/draft-07/schema#"
	draft2020 = "https://json-schema.org/draft/2020-12/schema"
)

// draft returns the one spelling of a draft's address that the library knows.
func draft(address string) (string, error) {
	_, rest, _ := strings.Cut(strings.TrimSuffix(address, "#"), "://")
	switch {
	case address == "", rest == "json-schema.org/draft/2020-12/schema", rest == "json-schema.org/schema":
		return draft2020, nil
	case rest == "json-schema.org/draft-07/schema":
		return draft7, nil
	}
	return "", fmt.Errorf("$schema is %q: only draft-07 and 2020-12 are supported", address)
}

func isObject(v any) bool {
	_, ok := v.(map[string]any)
	return ok
}
