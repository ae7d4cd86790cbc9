package summary_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/examples/internal/cli"
	"github.com/unabridged-go/unabridged/examples/internal/summary"
	"github.com/unabridged-go/unabridged/merge"
	"github.com/unabridged-go/unabridged/responses"
)

func TestLog(t *testing.T) {
	tests := map[string]struct {
		res    continuation.Result
		status int
		log    string
	}{
		"whole":    {continuation.Result{Text: "a", Complete: true, Cost: cost.Cost{Amount: 5 * cost.Dollar}}, 0, "cost=$5.00"},
		"unpriced": {continuation.Result{Text: "a", Complete: true, Cost: cost.Cost{Certainty: cost.Unknown, Reason: "new"}}, 0, "cost=unknown because=new"},
		"proven":   {continuation.Result{Text: "a", Complete: true, Proven: true}, 0, "proven=true"},
		"guessed":  {continuation.Result{Text: "a", Complete: true}, 0, "proven=false"},
		"partial":  {continuation.Result{Text: "a", Error: "busy\n00:00:00 INF Whole"}, 3, "ERR busy 00:00:00 INF Whole\n"},
		"nothing":  {continuation.Result{Error: "busy", Attempts: make([]continuation.Attempt, 2)}, 1, "attempts=2"},
		"a call":   {continuation.Result{Text: "a", ToolCalls: []responses.ToolCall{{Name: "f"}}}, 3, "tool call name=f"},
		"warnings": {continuation.Result{Text: "a", Complete: true, Warnings: make([]merge.Warning, 8)}, 0, "not shown count=3"},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			var log strings.Builder
			assert.Equal(t, tt.status, summary.Log(cli.Logger(&log, false), &tt.res))
			assert.Contains(t, log.String(), tt.log)
		})
	}
}
