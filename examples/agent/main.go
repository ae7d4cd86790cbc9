// Agent runs a model's tool calls around the Loop, and then gets its long answer whole.
//
// With OPENAI_API_KEY set it calls the API. Without, it uses the simulated server.
package main

import (
	"context"
	"io"
	"log/slog"
	"os"
	"os/signal"

	"github.com/openai/openai-go/v3"
	oai "github.com/openai/openai-go/v3/responses"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/examples/internal/cli"
	"github.com/unabridged-go/unabridged/examples/internal/demo"
	"github.com/unabridged-go/unabridged/examples/internal/summary"
	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/responses/responsestest"
)

const maxTurns = 5

func main() { os.Exit(run(context.Background(), os.Stdout, os.Stderr)) }

func run(ctx context.Context, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	log := cli.Logger(stderr, false)
	client, stopServer := demo.Client(log, factorTable(), &responsestest.Options{
		ToolCalls: []responsestest.ToolCall{{Name: toolName, Arguments: `{"from":1000,"to":1099}`}},
		Habits:    []responsestest.Habit{responsestest.Obedient},
	})
	defer stopServer()

	res, total := converse(ctx, continuation.New(&client.Responses, nil), log)
	if _, err := io.WriteString(cli.Document(stdout), res.Text); err != nil {
		log.Error(err.Error())
		return cli.ExitNothing
	}
	status := summary.Log(log, res)
	log.Info("All turns", "cost", total.String())
	return status
}

// converse answers tool calls until the model stops asking. It returns the last turn, and the cost of them all.
func converse(ctx context.Context, loop *continuation.Loop, log *slog.Logger) (res *continuation.Result, total cost.Cost) {
	req := continuation.Request{
		Model: "gpt-4o-mini", Format: format.Markdown, MaxOutputTokens: 300,
		Params: oai.ResponseNewParams{
			Input: oai.ResponseNewParamsInputUnion{
				OfString: openai.String("Make a Markdown table of the prime factors of each number from 1000 to 1099."),
			},
			Tools: []oai.ToolUnionParam{factorTool},
		},
	}
	for turn := 1; ; turn++ {
		var err error
		res, err = loop.Generate(ctx, req)
		total = total.Add(res.Cost)
		// A nil error with tool calls is the one case in which the document is not yet whole.
		if err != nil || len(res.ToolCalls) == 0 || turn == maxTurns {
			return res, total
		}

		var outputs oai.ResponseInputParam
		for _, call := range res.ToolCalls {
			log.Info("Running a tool", "name", call.Name, "arguments", call.Arguments)
			output, err := callTool(call)
			if err != nil {
				output = "Error: " + err.Error() // the model can correct its call
			}
			outputs = append(outputs, oai.ResponseInputItemParamOfFunctionCallOutput(call.CallID, output))
		}
		req.Params.PreviousResponseID = openai.String(res.ResponseID)
		req.Params.Input = oai.ResponseNewParamsInputUnion{OfInputItemList: outputs}
	}
}
