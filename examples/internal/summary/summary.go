// Package summary tells a person how a generation ended.
package summary

import (
	"log/slog"
	"strings"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/examples/internal/cli"
)

// maxWarnings keeps the outcome on the screen. The Result has the rest.
const maxWarnings = 5

// Log logs the warnings, the outcome and the bill of a generation, and returns its exit status.
func Log(log *slog.Logger, res *continuation.Result) int {
	for _, w := range res.Warnings[:min(len(res.Warnings), maxWarnings)] {
		log.Warn(w.Message, "kind", w.Kind, "place", w.Place)
	}
	if more := len(res.Warnings) - maxWarnings; more > 0 {
		log.Warn("More warnings are not shown", "count", more)
	}
	if res.Error != "" {
		log.Error(strings.Join(strings.Fields(res.Error), " ")) // a server's line break must not start a log line
	}
	if res.Refusal != "" {
		log.Error("The model said", "refusal", res.Refusal)
	}
	if len(res.ToolCalls) > 0 {
		log.Error("The model waits for a tool call", "name", res.ToolCalls[0].Name)
	}

	figures := []any{
		"format", res.Format, "records", res.Records, "attempts", len(res.Attempts),
		"input_tokens", res.Usage.InputTokens, "output_tokens", res.Usage.OutputTokens, "cost", res.Cost.String(),
	}
	if res.Cost.Certainty != cost.Exact {
		figures = append(figures, "because", res.Cost.Reason)
	}
	switch {
	case res.Complete:
		log.Info("Whole", append(figures, "proven", res.Proven)...)
		return cli.ExitWhole
	case res.Text != "":
		log.Warn("Not whole", figures...)
		return cli.ExitPartial
	case len(res.Attempts) > 0:
		log.Warn("No document", figures...)
	}
	return cli.ExitNothing
}
