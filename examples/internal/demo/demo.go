// Package demo lets an example program run with or without an API key.
package demo

import (
	"log/slog"
	"os"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	oai "github.com/openai/openai-go/v3/responses"

	"github.com/unabridged-go/unabridged/responses/responsestest"
)

// Client returns a client of the API if OPENAI_API_KEY is set. Otherwise it says so, and starts
// a simulated server that recites document. Call stop when the client is no longer needed.
func Client(log *slog.Logger, document string, opts *responsestest.Options) (client openai.Client, stop func()) {
	if os.Getenv("OPENAI_API_KEY") != "" {
		return openai.NewClient(), func() {}
	}
	log.Info("OPENAI_API_KEY is not set: using the simulated server, which charges nothing")
	server := responsestest.NewServer(document, opts)
	return openai.NewClient(option.WithBaseURL(server.URL), option.WithAPIKey("simulated")), server.Close
}

// NoReasoning returns parameters that turn reasoning off, which would use up a demo's small token cap.
func NoReasoning() oai.ResponseNewParams {
	return oai.ResponseNewParams{Reasoning: openai.ReasoningParam{Effort: openai.ReasoningEffortNone}}
}
