package continuation_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/internal/tinymodel"
)

func TestRealServers(t *testing.T) {
	for name, variable := range map[string]string{"llama.cpp": "UNABRIDGED_LLAMACPP_URL", "Ollama": "UNABRIDGED_OLLAMA_URL"} {
		t.Run(name, func(t *testing.T) {
			url := os.Getenv(variable)
			if url == "" {
				t.Skipf("%s is not set; bash .ci/servers COMMAND starts %s and sets it", variable, name)
			}
			for _, w := range []*way{{T: t}, {T: t, streamed: true}, {T: t, opts: continuation.Options{NoStream: true}}} {
				for maxTokens := int64(4); maxTokens <= 20; maxTokens++ {
					for _, f := range []format.Format{format.Auto, format.CSV} {
						req := continuation.Request{Model: "tiny", Prompt: "List some.", Format: f, MaxOutputTokens: maxTokens}
						res, err := w.generate(url, req)
						require.NoError(t, err, "cap %d, format %v", maxTokens, f)
						require.Equal(t, tinymodel.Document, res.Text, "cap %d, format %v", maxTokens, f)
						assert.GreaterOrEqual(t, res.Usage.OutputTokens, int64(tinymodel.OutputTokens))
					}
				}
			}

			w := &way{T: t}
			req := continuation.Request{Model: "tiny", Prompt: "List some.", MaxOutputTokens: 6}
			req.Resume = stored(t, w.interrupted(url, req, 1).Checkpoint)
			w.whole(url, req, tinymodel.Document)
		})
	}
}
