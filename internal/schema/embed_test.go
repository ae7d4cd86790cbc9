package schema

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const envelope = `{"type":"object","properties":{"list":{"type":"array","items":{}}},"required":["list"],"additionalProperties":false}`

func TestEmbedKeepsMeaning(t *testing.T) {
	const (
		chain = `"type":"object","properties":{"next":{"anyOf":[{"$ref":"#"},{"type":"null"}]}},"required":["next"],"additionalProperties":false`
		list  = `"type":"array","items":{"$ref":"#/$defs/p"},"$defs":{"p":` + person + `}`
	)
	for name, c := range map[string]struct {
		schema, good, bad string
		strict            bool
	}{
		"plain":                 {person, `{"age":1}`, `{"age":-1}`, true},
		"definitions":           {`{` + list + `}`, `[{"age":1}]`, `[{}]`, true},
		"an unused $id":         {`{"$id":"urn:people",` + list + `}`, `[{"age":1}]`, `[{}]`, true},
		"itself":                {`{` + chain + `}`, `{"next":{"next":null}}`, `{"next":{"list":[]}}`, true},
		"the name root is used": {`{` + chain + `,"$defs":{"root":{"type":"null"}}}`, `{"next":{"next":null}}`, `{"next":1}`, true},
		"a root that is a $ref": {`{"$ref":"#/$defs/p","$defs":{"p":` + person + `}}`, `{"age":1}`, `{}`, true},
		"draft-07":              {`{` + old + `"items":[{"$ref":"#/definitions/n"}],"definitions":{"n":{"type":"null"}}}`, `[null,1]`, `[1]`, false},
		"a sibling":             {`{"properties":{"enum":{"$ref":"#/properties/a"},"a":{"type":"null"}}}`, `{"enum":null}`, `{"enum":1}`, false},
		"an unknown keyword":    {`{"$ref":"#/x/a","x":{"a":{"items":{"$ref":"#/x/b"}},"b":{"type":"null"}}}`, `[null]`, `[1]`, false},
		"data like a $ref":      {`{"const":{"$ref":"#"}}`, `{"$ref":"#"}`, `{}`, false},
		"an anchor":             {`{"items":{"$ref":"#p"},"$defs":{"p":{"$anchor":"p","type":"null"}}}`, `[null]`, `[1]`, false},
		"a used $id":            {`{"$id":"urn:s","items":{"$ref":"urn:s#/$defs/p"},"$defs":{"p":{"type":"null"}}}`, `[null]`, `[1]`, false},
		"an inner $id":          {`{"items":{"$id":"urn:in","type":"array","items":{"$ref":"#"}}}`, `[[[]]]`, `[[1]]`, false},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := Compile([]byte(" " + c.schema + "\n"))
			require.NoError(t, err)
			outer, err := s.Embed([]byte(envelope), "properties.list.items")
			require.NoError(t, err)
			assert.Equal(t, c.strict, outer.IsStrict())
			require.NoError(t, outer.Validate([]byte(`{"list":[`+c.good+`]}`)))
			var alone, inside *Violation
			require.ErrorAs(t, s.Validate([]byte(c.bad)), &alone)
			require.ErrorAs(t, outer.Validate([]byte(`{"list":[`+c.bad+`]}`)), &inside)
			assert.Equal(t, "/list/0"+alone.Pointer, inside.Pointer)
		})
	}
}

func TestForServer(t *testing.T) {
	wrapped := func(name, schema string) string {
		return `{"type":"object","properties":{"` + name + `":` + schema + `},"required":["` + name + `"],"additionalProperties":false}`
	}
	const list, quoted = `{"type":"array","items":` + person + `}`, `{"type":"string","enum":["\""]}`
	for _, c := range []struct {
		schema, sent, wrapper string
		strict                bool
	}{
		{strings.ReplaceAll(person, ",", ",\n"), person, "", true},
		{people, people, "", false},
		{list, wrapped("items", list), "items", true},
		{`{"type":"integer"}`, wrapped("value", `{"type":"integer"}`), "value", true},
		{quoted, wrapped("value", quoted), "value", false},
		{`true`, wrapped("value", "true"), "value", false},
	} {
		s, err := Compile([]byte(c.schema))
		require.NoError(t, err)
		sent, wrapper, strict := s.ForServer()
		assert.Equal(t, c.sent, string(sent))
		assert.Equal(t, c.wrapper, wrapper)
		assert.Equal(t, c.strict, strict, c.schema)
	}
}
