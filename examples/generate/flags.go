package main

import (
	"flag"
	"fmt"
	"io"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/examples/internal/cli"
	"github.com/unabridged-go/unabridged/examples/internal/service"
	"github.com/unabridged-go/unabridged/format"
)

const help = `Prints a model's answer whole, however often it is cut. Reads OPENAI_API_KEY and OPENAI_BASE_URL.
Exit status: 0 whole, 3 partial or doubtful, 1 nothing to give, 2 wrong usage.`

// config is the command line.
type config struct {
	service service.Flags
	request continuation.Request
	stream  bool
	paths   struct{ schema, output, checkpoint, report string }
}

// parseFlags has already reported any error that it returns.
func parseFlags(args []string, stderr io.Writer) (*config, error) {
	c := &config{}
	prompt, err := cli.ParseOne(c.flagSet(), "PROMPT", help, args, stderr)
	c.request.Model, c.request.Prompt = c.service.Model, prompt
	return c, err
}

func (c *config) flagSet() *flag.FlagSet {
	flags := flag.NewFlagSet("generate", flag.ContinueOnError)
	r := &c.request
	c.service.Register(flags)
	flags.StringVar(&r.Instructions, "instructions", "", "system `TEXT`, sent with each attempt")
	flags.Func("format", "the `KIND` of document: auto (default), csv, markdown, json or text", cli.Into(&r.Format, format.Parse))
	flags.Func("history", "the `WAY` the model sees its text: auto (default), chain, replay or window", cli.Into(&r.History, continuation.ParseHistory))
	flags.Func("max-output-tokens", "cap each attempt at `N` tokens (default: the server's limit)", cli.Into(&r.MaxOutputTokens, cli.AtLeast[int64](0)))
	flags.Func("max-attempts", fmt.Sprintf("make at most `N` attempts in this run (default %d)", continuation.DefaultMaxAttempts),
		cli.Into(&r.MaxAttempts, cli.AtLeast(1)))
	flags.Func("max-cost", "spend at most `DOLLARS`, earlier runs of the checkpoint included", cli.Into(&r.MaxCost, cli.Cap))
	flags.Func("records", "go on until there are `N` records", cli.Into(&r.Records, cli.AtLeast(0)))
	flags.Func("schema", "a JSON Schema `FILE` that the document must satisfy", cli.Into(&c.paths.schema, cli.Path))
	flags.Func("o", "write the whole document to `FILE`, or a partial one to FILE.partial", cli.Into(&c.paths.output, cli.PathOrStream))
	flags.Func("checkpoint", "save to `FILE` after each attempt, and go on from it if it exists", cli.Into(&c.paths.checkpoint, cli.Path))
	flags.Func("report", "write the result as JSON to `FILE`, on failure too", cli.Into(&c.paths.report, cli.Path))
	flags.BoolVar(&c.stream, "stream", false, "print the document as it arrives")
	return flags
}
