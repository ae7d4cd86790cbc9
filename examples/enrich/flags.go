package main

import (
	"errors"
	"flag"
	"fmt"
	"io"

	"github.com/unabridged-go/unabridged/continuation/job"
	"github.com/unabridged-go/unabridged/examples/internal/cli"
	"github.com/unabridged-go/unabridged/examples/internal/service"
)

const help = `Gives each input one output, and prints {"input":…,"output":…} or {"input":…,"error":"…"} for each, in order.
Reads OPENAI_API_KEY and OPENAI_BASE_URL. To try it with no key, add -simulate.
Exit status: 0 every input has an output, 3 some have failed, 1 nothing to give, 2 wrong usage.`

// config is the command line.
type config struct {
	service   service.Flags
	options   job.Options
	simulated bool
	paths     struct{ input, schema, output, report string }
}

// parseFlags has already reported any error that it returns.
func parseFlags(args []string, stderr io.Writer) (*config, error) {
	c := &config{}
	instruction, err := cli.ParseOne(c.flagSet(), "INSTRUCTION", help, args, stderr)
	if err == nil && c.paths.input == "" {
		err = errors.New("-input is missing: name a file, or - for standard input")
		fmt.Fprintln(stderr, err)
	}
	c.options.Request.Model, c.options.Request.Prompt = c.service.Model, instruction
	return c, err
}

func (c *config) flagSet() *flag.FlagSet {
	flags := flag.NewFlagSet("enrich", flag.ContinueOnError)
	o := &c.options
	c.service.Register(flags)
	flags.StringVar(&c.paths.input, "input", "", "the `FILE` of inputs: JSON Lines, or CSV with a header; - is standard input")
	flags.Func("schema", "a JSON Schema `FILE` that each output must satisfy (default: a string)", cli.Into(&c.paths.schema, cli.Path))
	flags.Func("workers", fmt.Sprintf("send `N` requests side by side (default %d)", job.DefaultWorkers), cli.Into(&o.Workers, cli.AtLeast(1)))
	flags.Func("batch", "put `N` inputs into each request (default: from 20, adapting)", cli.Into(&o.Batch, cli.AtLeast(0)))
	flags.Func("max-output-tokens", "cap each reply at `N` tokens (default: the server's limit)", cli.Into(&o.Request.MaxOutputTokens, cli.AtLeast[int64](0)))
	flags.Func("max-cost", "spend at most `DOLLARS`, earlier runs of the journal included", cli.Into(&o.Request.MaxCost, cli.Cap))
	flags.Func("journal", "record the job in `FILE`, and go on from it if it exists", cli.Into(&o.Journal, cli.Path))
	flags.BoolVar(&o.RetryFailed, "retry-failed", false, "ask again for the inputs that the model failed on in the journal's earlier runs")
	flags.Func("o", "write the lines to `FILE`, which is replaced when the job ends", cli.Into(&c.paths.output, cli.PathOrStream))
	flags.Func("report", "write the bill and the ledger as JSON to `FILE`, on failure too", cli.Into(&c.paths.report, cli.Path))
	flags.BoolVar(&c.simulated, "simulate", false, "use a simulated server, which makes up its outputs and charges nothing")
	return flags
}
