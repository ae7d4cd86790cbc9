package main

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"log/slog"
	"os"
	"time"

	"github.com/tidwall/gjson"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/responses/responsestest"
)

// simulate points the program at a simulated server, whose model slips in every batch.
func simulate(log *slog.Logger, req *continuation.Request) (stop func()) {
	log.Warn("Using the simulated server: the outputs are made up, and nothing is charged")
	req.Instructions = "This run is simulated." // so that a real run never takes these outputs from a journal
	schema := gjson.ParseBytes(req.Schema)
	server := responsestest.NewServer("", &responsestest.Options{
		Answer: responsestest.Map(func(in json.RawMessage) any { return madeUp(schema, int(crc32.ChecksumIEEE(in)%1000)) },
			responsestest.Skips, responsestest.Reorders),
		Latency: 200 * time.Millisecond, DeltaSize: 256, Unrecorded: true,
	})
	os.Setenv("OPENAI_BASE_URL", server.URL)
	os.Setenv("OPENAI_API_KEY", "simulated")
	return server.Close
}

// madeUp returns a value that fits a plain schema: one with no references, patterns or bounds.
func madeUp(schema gjson.Result, n int) any {
	if choices := schema.Get("enum").Array(); len(choices) > 0 {
		return json.RawMessage(choices[n%len(choices)].Raw)
	}
	switch schema.Get("type").Str {
	case "object":
		members := map[string]any{}
		for name, member := range schema.Get("properties").ForEach {
			members[name.Str] = madeUp(member, n)
		}
		return members
	case "array":
		return []any{madeUp(schema.Get("items"), n)}
	case "integer", "number":
		return n
	case "boolean":
		return n%2 == 0
	}
	return fmt.Sprint("simulated ", n)
}
