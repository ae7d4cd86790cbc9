package summary

import (
	"log/slog"
	"strings"

	"github.com/unabridged-go/unabridged/continuation/job"
	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/examples/internal/cli"
)

// LogJob logs the outcome and the bill of a job, and returns its exit status.
func LogJob(log *slog.Logger, res *job.Result) int {
	if res.Error != "" {
		log.Error(strings.Join(strings.Fields(res.Error), " "))
	}
	figures := []any{
		"outputs", res.Outputs, "failures", res.Failures, "requests", len(res.Requests),
		"input_tokens", res.Usage.InputTokens, "output_tokens", res.Usage.OutputTokens, "cost", res.Cost.String(),
	}
	if res.Cost.Certainty != cost.Exact {
		figures = append(figures, "because", res.Cost.Reason)
	}
	switch {
	case res.Complete:
		log.Info("Whole", figures...)
		return cli.ExitWhole
	case res.Outputs > 0 || res.Text != "":
		log.Warn("Not whole", figures...)
		return cli.ExitPartial
	case res.Usage.TotalTokens() > 0:
		log.Warn("No output", figures...)
	}
	return cli.ExitNothing
}
