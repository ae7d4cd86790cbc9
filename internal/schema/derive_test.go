package schema

import (
	"encoding/json"
	"fmt"
	"math/big"
	"net/netip"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

type (
	stamp struct {
		ID   int `json:"id"`
		Name int // hidden by everything.Name
	}
	everything struct {
		Name string `jsonschema:"Full name"`
		stamp
		Note   string        `json:"note,omitempty"`
		Next   *stamp        `json:"next"`
		When   time.Time     `json:"when"`
		Wait   time.Duration `json:"wait" jsonschema_description:"Delay"`
		Host   *netip.Addr   `json:"host"`
		Big    big.Int       `json:"big"`
		Exact  json.Number   `json:"exact"`
		Small  int8          `json:"small"`
		Count  uint64        `json:"count"`
		Quoted int64         `json:"quoted,string"`
		Pair   [2]*bool      `json:"pair"`
		Blob   []byte        `json:"blob"`
		Skip   chan int      `json:"-"`
	}
	tree struct {
		Children []tree `jsonschema:"Below"`
		Parent   *tree
	}
	forest struct {
		First  tree `jsonschema:"The oldest"`
		Others []tree
	}
	nest    []nest
	endless *endless
)

func TestDerive(t *testing.T) {
	d, err := Derive(reflect.TypeFor[*everything]())
	require.NoError(t, err)
	assert.Empty(t, d.Wrapper)
	const order = `["Name","id","note","next","when","wait","host","big","exact","small","count","quoted","pair","blob"]`
	assert.JSONEq(t, order, gjson.GetBytes(d.Schema, "properties.@keys").Raw)
	assert.JSONEq(t, order, gjson.GetBytes(d.Schema, "required").Raw)
	assert.JSONEq(t, `{
		"Name":{"type":"string","description":"Full name"}, "id":{"type":"integer"}, "note":{"type":["string","null"]},
		"next":{"anyOf":[{"type":"object","properties":{"id":{"type":"integer"},"Name":{"type":"integer"}},
			"required":["id","Name"],"additionalProperties":false},{"type":"null"}]},
		"when":{"type":"string","format":"date-time"}, "wait":{"type":"integer","description":"Delay (In nanoseconds.)"},
		"host":{"type":["string","null"]}, "big":{"type":"integer"}, "exact":{"type":"number"},
		"small":{"type":"integer","minimum":-128,"maximum":127}, "count":{"type":"integer","minimum":0},
		"quoted":{"type":"string","description":"A JSON integer, written inside a string."},
		"pair":{"type":"array","items":{"type":["boolean","null"]},"minItems":2,"maxItems":2},
		"blob":{"type":"string","description":"In base64."}}`, gjson.GetBytes(d.Schema, "properties").Raw)
}

// Stored checkpoints hold the digest of a derived schema, so not a byte of one may change.
func TestDerivedSchemasAreStable(t *testing.T) {
	stored, err := os.ReadFile("testdata/derived.jsonl")
	require.NoError(t, err)
	lines := strings.Split(strings.TrimSpace(string(stored)), "\n")
	for i, typ := range []reflect.Type{
		reflect.TypeFor[everything](), reflect.TypeFor[tree](), reflect.TypeFor[forest](),
		reflect.TypeFor[[]tree](), reflect.TypeFor[nest](), reflect.TypeFor[uint8](),
	} {
		d, err := Derive(typ)
		require.NoError(t, err)
		assert.Equal(t, strings.TrimSpace(lines[i]), string(d.Schema))
	}
}

// roundTrip checks that what Go writes for a value passes the derived schema and decodes to the value.
func roundTrip[T any](t *testing.T, value T, wrapper string) {
	t.Helper()
	d, err := Derive(reflect.TypeFor[T]())
	require.NoError(t, err)
	require.Equal(t, wrapper, d.Wrapper)
	document, err := json.Marshal(&value)
	require.Nil(t, Filled(reflect.TypeFor[T](), document))
	require.NoError(t, err)
	if wrapper != "" {
		document = fmt.Appendf(nil, `{%q:%s}`, wrapper, document)
	}
	s, err := Compile(d.Schema)
	require.NoError(t, err)
	require.NoError(t, s.Validate(document))
	got, v := Decode[T](document, wrapper)
	require.Nil(t, v)
	assert.Equal(t, value, got)
}

func TestRoundTrip(t *testing.T) {
	leaf := tree{Children: []tree{}}
	huge, _ := new(big.Int).SetString("123456789012345678901234567890", 10)
	roundTrip(t, everything{Note: "n", Big: *huge, Exact: "1.10", Count: 1<<64 - 1, Quoted: 7, Blob: []byte{1}, Host: new(netip.IPv6Loopback())}, "")
	roundTrip(t, tree{Children: []tree{leaf}, Parent: &leaf}, "")
	roundTrip(t, forest{leaf, []tree{{Children: []tree{leaf}}}}, "")
	roundTrip(t, []tree{leaf}, "items")
	roundTrip(t, nest{{}, {{}}}, "value")
	roundTrip(t, int64(1<<53+1), "value")
	roundTrip(t, time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC), "value")
}

func TestDeriveRefuses(t *testing.T) {
	type Left struct{ X int }
	type Right struct{ X int }
	type book struct {
		Chapters []struct{ Notes map[string]int }
	}
	deep := reflect.TypeFor[int]()
	for range 11 {
		deep = reflect.StructOf([]reflect.StructField{{Name: "A", Type: deep}})
	}
	for typ, message := range map[reflect.Type]string{
		reflect.TypeFor[book]():                        "book.Chapters[].Notes: map[string]int has keys",
		reflect.TypeFor[any]():                         "T: interface {} has no fixed",
		reflect.TypeFor[struct{ F []*func() }]():       "T.F[]: func()",
		reflect.TypeFor[struct{ C complex64 }]():       "T.C: complex64",
		reflect.TypeFor[struct{ R json.RawMessage }](): "T.R: json.RawMessage has its own UnmarshalJSON",
		reflect.TypeFor[struct{ E struct{} }]():        "T.E: struct {} has no exported field",
		reflect.TypeFor[struct{ *stamp }]():            "T.stamp.ID: it lies behind",
		reflect.TypeFor[struct{ E endless }]():         "T.E: schema.endless",
		deep:                                           "nested more than 10 deep",
		reflect.TypeFor[struct {
			Left
			Right
		}](): `T.Left.X: another field is also named "X"`,
		reflect.TypeFor[struct {
			A string `jsonschema:"enum=a,enum=b"`
		}](): "T.A: the jsonschema tag",
	} {
		_, err := Derive(typ)
		var refused *TypeError
		require.ErrorAs(t, err, &refused, typ)
		assert.Contains(t, refused.Error(), message)
	}
}

func TestDecodeNamesThePointer(t *testing.T) {
	for document, pointer := range map[string]string{
		`{"items":[{},{"when":"yesterday"}]}`:          "/items/1/when",
		`{"items":[{"ID":9223372036854775808}]}`:       "/items/0/ID",
		`{"items":[{"quoted":"1","next":{"id":1.5}}]}`: "/items/0/next/id",
		`{"items":[{"quoted":"x"}]}`:                   "/items/0/quoted",
		`{"items":[{"pair":[true,1]}]}`:                "/items/0/pair/1",
		`{"items":{}}`:                                 "/items",
		`{}`:                                           "/items",
	} {
		got, v := Decode[[]everything]([]byte(document), "items")
		require.NotNil(t, v, document)
		assert.Equal(t, pointer, v.Pointer)
		require.Error(t, v.Unwrap())
		assert.Nil(t, got)
	}
	got, v := Decode[map[string]any]([]byte(`{"n":9007199254740993}`), "")
	require.Nil(t, v)
	assert.Equal(t, json.Number("9007199254740993"), got["n"])
}

func TestFilled(t *testing.T) {
	type row struct {
		N    int
		Note string `json:",omitempty"`
		In   *stamp
		Pair *[2]int
	}
	for document, pointer := range map[string]string{
		`{"n":1}`: valid, `{"N":1,"Note":null,"In":null,"other":1}`: valid,
		`{}`: "/N", `{"N":null}`: "/N", `null`: "", `{"N":1,"In":{"id":1}}`: "/In/Name",
		`{"N":1,"Pair":[1]}`: "/Pair", `{"N":1,"Pair":[]}`: "/Pair",
	} {
		v := Filled(reflect.TypeFor[row](), []byte(document))
		if pointer == valid {
			assert.Nil(t, v, document)
		} else if assert.NotNil(t, v, document) {
			assert.Equal(t, pointer, v.Pointer)
		}
	}
}

func ExampleSchema_Validate() {
	s, _ := Compile([]byte(people))
	fmt.Println(s.Validate([]byte(`{"items":[{"age":3},{"age":"four"}]}`)))
	// Output: at "/items/1/age": type: got string, want integer
}
