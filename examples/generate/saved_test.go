package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"

	sim "github.com/unabridged-go/unabridged/responses/responsestest"
)

// savedForms returns a JSON text as editors and shells save it.
func savedForms(t *testing.T, text string) map[string]string {
	var indented bytes.Buffer
	require.NoError(t, json.Indent(&indented, []byte(text), "", "\t"))
	crlf := strings.ReplaceAll(indented.String(), "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	return map[string]string{"as it is": text, "CRLF": crlf, "BOM": "\ufeff" + crlf, "UTF-16": utf16}
}

func TestSchemaFiles(t *testing.T) {
	const schema = `{"type":"object","properties":{"parcels":{"type":"array","items":{"properties":{"parcel":{"maximum":40}}}}}}`
	for _, wrapper := range []string{
		`%s`,
		`{"name":"depot","strict":true,"schema":%s}`,
		`{"type":"json_schema","json_schema":{"name":"depot","schema":%s}}`,
		`{"text":{"format":{"type":"json_schema","name":"depot","schema":%s}}}`,
		`{"type":"function","name":"store","parameters":%s}`,
	} {
		for name, form := range savedForms(t, fmt.Sprintf(wrapper, schema)) {
			t.Run(name+" "+wrapper, func(t *testing.T) {
				server := serve(t, list, sim.Options{})
				write(t, "schema.json", form)
				stdout, _ := generate(t, 0, usual+"-schema schema.json")
				assert.Equal(t, list, stdout)
				assert.JSONEq(t, schema, gjson.GetBytes(server.Requests()[0].Body, "text.format.schema").Raw)
			})
		}
	}

	serve(t, list, sim.Options{})
	write(t, "schema.json", "```json\n"+`{"name":"depot","schema":`+strings.Replace(schema, "40", "39", 1)+"}\n```\n")
	stdout, stderr := generate(t, 3, usual+"-schema schema.json")
	assert.Equal(t, list, stdout)
	assert.Contains(t, stderr, "/parcels/39/parcel")
}

const resumable = usual + "-format csv -checkpoint state.json "

func TestCheckpointResumes(t *testing.T) {
	server := serve(t, table, sim.Options{})
	stdout, stderr := generate(t, 3, resumable+"-max-attempts 2")
	requirePartOf(t, stdout)
	assert.Contains(t, stderr, "same command again")

	server.Forget()
	generate(t, 0, resumable+"-report report.json -o out.csv")
	assert.Equal(t, table, read(t, "out.csv"))
	assert.Equal(t, server.Billed().OutputTokens, report(t).Get("usage.output_tokens").Int())

	sent := len(server.Requests())
	stdout, _ = generate(t, 0, resumable+"-stream")
	assert.Equal(t, table, stdout)
	assert.Len(t, server.Requests(), sent, "a finished checkpoint gives its document for nothing")
}

func TestCheckpointFiles(t *testing.T) {
	server := serve(t, table, sim.Options{})
	generate(t, 3, resumable+"-max-attempts 2")
	good := read(t, "state.json")
	for name, form := range savedForms(t, good) {
		write(t, "state.json", form)
		sent := len(server.Requests())
		stdout, _ := generate(t, 0, resumable)
		assert.Equal(t, table, stdout, name)
		assert.NotContains(t, server.Requests()[sent].Text, "parcel,grams", name)
	}

	sent := len(server.Requests())
	for _, tt := range []struct{ content, flags, message string }{
		{good[:len(good)/2], "", "damaged"},
		{strings.Replace(good, "shelf 900", "shelf 901", 1), "", "checksum"},
		{strings.Replace(good, `checkpoint":1`, `checkpoint":99`, 1), "", "newer"},
		{good, "-model gpt-6-sol", "another request"},
		{table, "", "not a checkpoint"},
		{"", "", "empty"},
	} {
		write(t, "state.json", tt.content)
		stdout, stderr := generate(t, 1, resumable+"-report report.json "+tt.flags)
		assert.Empty(t, stdout)
		assert.Contains(t, stderr, tt.message)
		assert.Contains(t, report(t).Get("error").Str, tt.message)
		assert.Equal(t, tt.content, read(t, "state.json"))
	}
	assert.Len(t, server.Requests(), sent)
}

func TestRejectedRequestLeavesNoCheckpointInTheWay(t *testing.T) {
	serve(t, table, at(1, sim.BadKey))
	generate(t, 1, resumable+"-model gpt-6-sol")
	generate(t, 0, resumable)
	assert.Equal(t, []string{"state.json"}, files(t))
}
