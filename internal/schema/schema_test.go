package schema

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	valid  = "valid"
	old    = `"$schema":"http://json-schema.org/draft-07/schema",`
	person = `{"type":"object","properties":{"age":{"type":"integer","minimum":0}},"required":["age"],"additionalProperties":false}`
	people = `{"properties":{"items":{"items":` + person + `}}}`
)

func TestValidate(t *testing.T) {
	for _, c := range []struct{ schema, document, pointer, message string }{
		{people, `{"items":[{"age":1},{"age":2.0}]}`, valid, ""},
		{people, `{"items":[` + strings.Repeat(`{"age":1},`, 17) + `{"age":"x"},{"age":-1}]}`, "/items/17/age", "want integer"},
		{people, `{"items":[{"age":null}]}`, "/items/0/age", "got null"},
		{people, `{"items":[{"age":1},{}]}`, "/items/1", "age"},
		{people, `{"items":[{"age":1,"a/b~":1}]}`, "/items/0/a~1b~0", "allows no value"},
		{people, `{"items":[`, "", "not JSON"},
		{people, `{} {}`, "", "text follows"},
		{people, ` `, "", "blank"},
		{"\ufeff" + person, `[]`, "", "want object"},
		{`true`, `1`, valid, ""},
		{`false`, `1`, "", "no value"},
		{`{"properties":{"a b/%é":{"type":"string"}}}`, `{"a b/%é":1}`, "/a b~1%é", "type"},
		{`{"properties":{"":{"type":"string"}}}`, `{"":1}`, "/", "type"},
		{`{"items":{"$ref":"#/$defs/p"},"$defs":{"p":` + person + `}}`, `[{"age":1},{"age":-1}]`, "/1/age", "minimum"},
		{`{"$id":"https://example.com/s","items":{"$ref":"s#p"},"$defs":{"p":{"$anchor":"p","items":{"type":"null"}}}}`, `[[null,1]]`, "/0/1", "type"},
		{`{"properties":{"n":{"type":"integer"},"next":{"anyOf":[{"type":"null"},{"$ref":"#"}]}}}`, `{"next":{"next":{"n":"x"}}}`, "/next/next/n", "type"},
		{`{"items":{"anyOf":[{"type":"null"},{"type":"string"}]}}`, `["a",1]`, "/1", "no alternative"},
		{`{"oneOf":[{"type":"null"},` + person + `]}`, `{"age":-1}`, "/age", "minimum"},
		{`{"oneOf":[{},{}]}`, `1`, "", "subschemas 0, 1 matched"},
		{`{"allOf":[{},` + person + `]}`, `{"age":1.5}`, "/age", "type"},
		{`{"if":{"required":["age"]},"then":` + person + `}`, `{"age":-1}`, "/age", "minimum"},
		{`{"if":{"required":["x"]},"else":` + person + `}`, `{"age":-1}`, "/age", "minimum"},
		{`{"patternProperties":{"^n":{"type":"number"}},"additionalProperties":{"type":"string"}}`, `{"n1":1,"s":2}`, "/s", "type"},
		{`{"prefixItems":[{"type":"string"}],"items":{"type":"number"}}`, `["a",1,"b"]`, "/2", "type"},
		{`{` + old + `"items":[{"type":"string"}],"additionalItems":{"type":"number"}}`, `["a",1,"b"]`, "/2", "type"},
		{`{` + old + `"items":{"$ref":"#/definitions/n","multipleOf":7},"definitions":{"n":{"type":"number"}}}`, `[1,"a"]`, "/1", "type"},
		{`{"properties":{"a":{"uniqueItems":true}}}`, `{"a":[1,1.0]}`, "/a", "uniqueItems"},
		{`{` + old + `"items":[{}],"additionalItems":false}`, `[1,2]`, "/1", "no value"},
		{`{"items":[{"type":"string"}]}`, `[1]`, "/0", "type"},
		{`{` + old + `"items":{"format":"email"}}`, `["nobody"]`, valid, ""},
		{`{"$schema":"https://json-schema.org/draft-07/schema","type":"null"}`, `1`, "", "type"},
		{`{"items":{"type":"null"},"maxItems":1}`, `[null,null,2,null,null,null,null,null,null,null,10]`, "/2", "type"},
		{`{"additionalProperties":false}`, `{"c":1,"a":1,"b":1}`, "/a", "no value"},
		{`{"items":{"propertyNames":{"maxLength":1}}}`, `[{"long":1,"longer":1},{},{}]`, "/0", "long"},
		{`{"items":{"contains":{"type":"null"}}}`, `[[1]]`, "/0", "contains"},

		{`{"maximum":1e999999999}`, `1e-999999999`, valid, ""},
		{`{"type":"integer"}`, `123456789012345678901234567890`, valid, ""},
		{`{"type":"number","minimum":0}`, `1e999999999`, valid, ""},
		{`{"uniqueItems":true}`, `[9007199254740992,9007199254740993,18446744073709551614,18446744073709551615]`, valid, ""},
		{`{"enum":[9007199254740993]}`, `9007199254740993`, valid, ""},
		{`{"const":9007199254740993}`, `9007199254740992`, "", "const"},
		{`{"maximum":9223372036854775807}`, `9223372036854775807`, valid, ""},
		{`{"items":{"maximum":9223372036854775807}}`, `[1,9223372036854775808]`, "/1", "is greater than 9223372036854775807"},
		{`{"minimum":9007199254740993}`, `9007199254740992`, "", "less"},
		{`{"exclusiveMinimum":1e30}`, `1000000000000000000000000000001`, valid, ""},
		{`{"exclusiveMinimum":1e30}`, `1e30`, "", "not greater"},
		{`{"exclusiveMaximum":1e30}`, `1e30`, "", "not less"},
		{`{"minimum":0.1,"maximum":0.1}`, `0.1`, valid, ""},
		{`{"multipleOf":2}`, `9007199254740993`, "", "multiple"},
		{`{"items":{"anyOf":[{"multipleOf":0.01,"type":"number"},{"type":"null"}]}}`, `[19.99,null,0.07]`, valid, ""},
		{`{"items":{"anyOf":[{"multipleOf":0.01,"type":"number"},{"type":"null"}]}}`, `[19.99,0.075]`, "/1", "multiple"},
		{`{"not":{"$ref":"#/$defs/even"},"$defs":{"even":{"multipleOf":2}}}`, `3`, valid, ""},
	} {
		t.Run(shorten(c.schema+c.document), func(t *testing.T) {
			s, err := Compile([]byte(c.schema))
			require.NoError(t, err)
			err = s.Validate([]byte(c.document))
			if c.pointer == valid {
				require.NoError(t, err)
				return
			}
			var v *Violation
			require.ErrorAs(t, err, &v)
			assert.Equal(t, c.pointer, v.Pointer)
			assert.Contains(t, v.Error(), c.message)
		})
	}
}

func TestMessageIsShort(t *testing.T) {
	s, err := Compile([]byte("\ufeff" + `{"type":"object"}`))
	require.NoError(t, err)
	assert.JSONEq(t, `{"type":"object"}`, string(s.JSON()))
	err = s.Validate([]byte(`"` + strings.Repeat("é", 10000) + `"`))
	require.ErrorContains(t, err, "want object")
	assert.Less(t, len(err.Error()), 300)
}

func TestCompileRefuses(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a $ref was fetched") }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "other.json")
	require.NoError(t, os.WriteFile(file, []byte(person), 0o600))
	for schema, message := range map[string]string{
		``:                                 "blank",
		`{`:                                "not JSON",
		`null`:                             "object",
		`[]`:                               "object",
		`{"type":"int"}`:                   `at "/type"`,
		`{"required":"a"}`:                 "required",
		`{"pattern":"(?=a)"}`:              "pattern",
		`{"properties":{"a":null}}`:        "invalid schema",
		`{"$ref":"#/$defs/a"}`:             "invalid schema",
		`{"$ref":"#/not"}`:                 "invalid schema",
		`{"$ref":"#"}`:                     "without end",
		`{"anyOf":[{"$ref":"#"}]}`:         "without end",
		`{"$ref":"other.json"}`:            "not fetched",
		`{"$ref":"` + server.URL + `"}`:    "not fetched",
		`{"$schema":"` + server.URL + `"}`: "not fetched",
		`{"$ref":"file://` + filepath.ToSlash(file) + `"}`:       "not fetched",
		`{"properties":{"a":{"not":{"$ref":"#/properties/a"}}}}`: "without end",
		`{"properties":{"n":{"maximum":"1000"}}}`:                `invalid schema: at "/properties/n/maximum": type: got string, want number`,
		"{\x00}\x00": "not text",
	} {
		_, err := Compile([]byte(schema))
		assert.ErrorContains(t, err, message, schema)
	}
}

func TestIsStrict(t *testing.T) {
	accepted := func(raw string) bool {
		s, err := Compile([]byte(raw))
		return err == nil && s.IsStrict()
	}
	holding := func(property string) string {
		return `{"type":"object","properties":{"a":` + property + `},"required":["a"],"additionalProperties":false}`
	}
	nested := func(depth int) string {
		s := `{"type":"string"}`
		for range depth {
			s = holding(s)
		}
		return s
	}
	enum := func(n, width int) string {
		values := make([]string, n)
		for i := range values {
			values[i] = fmt.Sprintf(`"%0*d"`, width, i)
		}
		return holding(`{"type":"string","enum":[` + strings.Join(values, ",") + `]}`)
	}
	for _, s := range []string{
		person, "\ufeff" + person, nested(10), enum(1000, 4),
		holding(`{"type":["string","null"],"format":"date"}`),
		holding(`{"anyOf":[{"$ref":"#"},{"type":"null"}]}`),
		holding(`{"type":"array","items":` + person + `}`),
	} {
		assert.True(t, accepted(s), shorten(s))
	}
	for _, s := range []string{
		`{`, `true`, people, nested(11), enum(1001, 4), enum(251, 60), `{"type":"array","items":` + person + `}`,
		strings.Replace(person, `["age"]`, `[]`, 1), strings.Replace(person, `["age"]`, `["x"]`, 1), strings.Replace(person, `false`, `true`, 1),
		holding(`{}`), holding(`true`), holding(`{"type":"object"}`), holding(`{"type":"array"}`),
		holding(`{"type":"string","format":"uri"}`), holding(`{"type":"string","not":{}}`),
		holding(`{"oneOf":[{"type":"string"}]}`), holding(`{"$ref":"#","description":"x"}`),
		holding(`{"type":"string","enum":["a","5\" disk"]}`), holding(`{"type":"string","const":"two\nlines"}`),
	} {
		assert.False(t, accepted(s), shorten(s))
	}
}
