// Example runs generations and jobs on Temporal.
//
//	example worker [flags]                    serves until it is interrupted; run as many as you like
//	example start [flags] PROMPT              prints one document
//	example start [flags] PROMPT INPUT...     prints a line of JSON for each input
//
// A worker calls the API if OPENAI_API_KEY is set, and otherwise the simulated server.
// Interrupting start leaves the workflow running.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/lmittmann/tint"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/continuation/temporal"
	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/responses/responsestest"
)

const taskQueue = "unabridged"

// Exit statuses, as those of the other examples.
const (
	exitWhole = iota
	exitNothing
	exitUsage
	exitPartial
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

// A program holds what the workers and the starter share.
type program struct {
	log      *slog.Logger
	client   client.Client
	document temporal.Generation
	answers  temporal.Map[string, string]
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	if len(args) == 0 || args[0] != "worker" && args[0] != "start" {
		fmt.Fprintln(stderr, "usage: example worker [flags]\n       example start [flags] PROMPT [INPUT...]")
		return exitUsage
	}
	serving := args[0] == "worker"
	flags := flag.NewFlagSet(args[0], flag.ContinueOnError)
	flags.SetOutput(stderr)
	address := flags.String("address", "127.0.0.1:7233", "Temporal's `host:port`")
	location := flags.String("store", "unabridged-store", "the `folder` that all workers reach")
	opts, req := client.StartWorkflowOptions{TaskQueue: taskQueue}, continuation.Request{MaxAttempts: 100}
	if !serving {
		flags.StringVar(&opts.ID, "id", "", "the workflow's ID; give one that has ended to go on from it")
		flags.StringVar(&req.Model, "model", "gpt-6-luna", "the model")
		flags.Int64Var(&req.MaxOutputTokens, "max-output-tokens", 4000, "the cap on each reply")
		flags.TextVar(&req.MaxCost, "max-cost", cost.Dollar, "the cap on the whole, in `dollars`")
	}
	if err := flags.Parse(args[1:]); errors.Is(err, flag.ErrHelp) {
		return exitWhole
	} else if err != nil {
		return exitUsage
	}
	if serving != (flags.NArg() == 0) {
		fmt.Fprintln(stderr, "start needs a prompt, and worker takes none")
		return exitUsage
	}

	log := slog.New(tint.NewTextHandler(stderr, &tint.Options{TimeFormat: time.TimeOnly, NoColor: !isTerminal(stderr)}))
	store, err := temporal.OpenStore(ctx, *location)
	if err != nil {
		log.Error(err.Error())
		return exitNothing
	}
	defer store.Close()
	c, err := client.DialContext(ctx, client.Options{HostPort: *address, Logger: log})
	if err != nil {
		log.Error("Temporal does not answer; start it with: temporal server start-dev", "error", err)
		return exitNothing
	}
	defer c.Close()

	var options []option.RequestOption
	if serving && os.Getenv("OPENAI_API_KEY") == "" {
		log.Info("OPENAI_API_KEY is not set: using the simulated server, which charges nothing")
		server := responsestest.NewServer("", &responsestest.Options{Answer: simulate})
		defer server.Close()
		options = append(options, option.WithBaseURL(server.URL), option.WithAPIKey("simulated"))
	}
	api := openai.NewClient(options...)
	loop := continuation.New(&api.Responses, &continuation.Options{Logger: log})
	p := program{
		log: log, client: c,
		document: temporal.Generation{Name: "document", Loop: loop, Store: store},
		answers:  temporal.Map[string, string]{Name: "answers", Loop: loop, Store: store},
	}
	switch req.Prompt = flags.Arg(0); {
	case serving:
		return p.serve(ctx)
	case flags.NArg() == 1:
		return p.generate(ctx, opts, req, stdout)
	}
	return p.answer(ctx, opts, req, flags.Args()[1:], stdout)
}

func (p program) serve(ctx context.Context) int {
	w := worker.New(p.client, taskQueue, worker.Options{MaxHeartbeatThrottleInterval: time.Second, WorkerStopTimeout: 10 * time.Second})
	p.document.Register(w)
	p.answers.Register(w)
	if err := w.Start(); err != nil {
		p.log.Error(err.Error())
		return exitNothing
	}
	<-ctx.Done()
	w.Stop()
	return exitWhole
}
