package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/examples/internal/cli"
	"github.com/unabridged-go/unabridged/format"
)

const usage = `Usage: generate [flags] PROMPT

Prints a model's answer whole, however often it is cut. Reads OPENAI_API_KEY and OPENAI_BASE_URL.
Exit status: 0 whole, 3 partial or doubtful, 1 nothing to give, 2 wrong usage.

`

// config is the command line.
type config struct {
	request         continuation.Request
	stream, verbose bool
	paths           struct{ schema, prices, output, checkpoint, report string }
}

// parseFlags has already reported any error that it returns.
func parseFlags(args []string, stderr io.Writer) (*config, error) {
	c := &config{}
	flags := c.flagSet()
	flags.SetOutput(stderr)
	flags.Usage = func() {} // a mistake gets one line and a pointer, not the whole list
	prompts, err := cli.Parse(flags, args)
	switch {
	case errors.Is(err, flag.ErrHelp), len(args) == 0:
		fmt.Fprint(stderr, usage)
		flags.PrintDefaults()
		if err == nil {
			err = errNoPrompt
		}
		return nil, err
	case err == nil:
		if c.request.Prompt, err = onePrompt(prompts); err == nil {
			return c, nil
		}
		fmt.Fprintln(stderr, err)
	}
	fmt.Fprintln(stderr, "Usage: generate [flags] PROMPT; -h lists the flags")
	return nil, err
}

var errNoPrompt = errors.New("the prompt is missing")

// onePrompt does not join several arguments: one may be a flag's stray value, and sending it costs money.
func onePrompt(args []string) (string, error) {
	switch {
	case len(args) > 1:
		return "", fmt.Errorf("want one prompt, but there are %d arguments: put the prompt in quotes", len(args))
	case len(args) == 0 || strings.TrimSpace(args[0]) == "":
		return "", errNoPrompt
	}
	return args[0], nil
}

func (c *config) flagSet() *flag.FlagSet {
	flags := flag.NewFlagSet("generate", flag.ContinueOnError)
	r := &c.request
	flags.StringVar(&r.Model, "model", "gpt-5-mini", "the model's `NAME`")
	flags.StringVar(&r.Instructions, "instructions", "", "system `TEXT`, sent with each attempt")
	flags.Func("format", "the `KIND` of document: auto (default), csv, markdown, json or text", into(&r.Format, format.Parse))
	flags.Func("history", "the `WAY` the model sees its text: auto (default), chain, replay or window", into(&r.History, continuation.ParseHistory))
	flags.Func("max-output-tokens", "cap each attempt at `N` tokens (default: the server's limit)", into(&r.MaxOutputTokens, atLeast[int64](0)))
	flags.Func("max-attempts", fmt.Sprintf("make at most `N` attempts in this run (default %d)", continuation.DefaultMaxAttempts),
		into(&r.MaxAttempts, atLeast(1)))
	flags.Func("max-cost", "spend at most `DOLLARS`, earlier runs of the checkpoint included", into(&r.MaxCost, parseCap))
	flags.Func("records", "go on until there are `N` records", into(&r.Records, atLeast(0)))
	flags.Func("schema", "a JSON Schema `FILE` that the document must satisfy", into(&c.paths.schema, parsePath))
	flags.Func("prices", "a price `FILE` that adds models or corrects rates", into(&c.paths.prices, parsePath))
	flags.Func("o", "write the whole document to `FILE`, or a partial one to FILE.partial", into(&c.paths.output, parseOutput))
	flags.Func("checkpoint", "save to `FILE` after each attempt, and go on from it if it exists", into(&c.paths.checkpoint, parsePath))
	flags.Func("report", "write the result as JSON to `FILE`, on failure too", into(&c.paths.report, parsePath))
	flags.BoolVar(&c.stream, "stream", false, "print the document as it arrives")
	flags.BoolVar(&c.verbose, "v", false, "log each request and reply")
	return flags
}

func into[T any](field *T, parse func(string) (T, error)) func(string) error {
	return func(s string) (err error) {
		*field, err = parse(s)
		return err
	}
}

func atLeast[T int | int64](least T) func(string) (T, error) {
	return func(s string) (T, error) {
		n, err := strconv.Atoi(strings.TrimSpace(s))
		if err != nil || T(n) < least {
			return 0, fmt.Errorf("want a whole number, %d or more", least)
		}
		return T(n), nil
	}
}

// parseCap refuses zero, which to the library means no cap at all.
func parseCap(s string) (cost.Amount, error) {
	amount, err := cost.ParseAmount(s)
	if err == nil && amount == 0 {
		err = errors.New("want more than nothing; leave the flag out for no cap")
	}
	return amount, err
}

// parsePath catches a shell variable that was not set, and a flag that swallowed the next one.
func parsePath(s string) (string, error) {
	if s == "" || s[0] == '-' {
		return "", errors.New("want the name of a file")
	}
	return s, nil
}

func parseOutput(s string) (string, error) {
	if s == "-" {
		return "", nil
	}
	return parsePath(s)
}
