package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/examples/internal/cli"
	"github.com/unabridged-go/unabridged/examples/internal/service"
	"github.com/unabridged-go/unabridged/format"
)

const help = `Prints a model's answer whole, however often it is cut. Reads OPENAI_API_KEY and OPENAI_BASE_URL.
Exit status: 0 whole, 3 partial or doubtful, 1 nothing to give, 2 wrong usage.`

// config is the command line.
type config struct {
	service    service.Flags
	request    continuation.Request
	stream     bool
	namesModel bool
	lines      bool // the format is JSON Lines
	paths      struct {
		schema, output, checkpoint, report string
		inputs                             []string
	}
}

// parseFlags has already reported any error that it returns.
func parseFlags(args []string, stderr io.Writer) (*config, error) {
	c := &config{}
	flags := c.flagSet()
	prompt, err := cli.ParseOne(flags, "PROMPT", help, args, stderr)
	flags.Visit(func(f *flag.Flag) { c.namesModel = c.namesModel || f.Name == "model" })
	c.request.Model, c.request.Prompt = c.service.Model, prompt
	return c, err
}

func (c *config) flagSet() *flag.FlagSet {
	flags := flag.NewFlagSet("generate", flag.ContinueOnError)
	r := &c.request
	c.service.Register(flags)
	flags.StringVar(&r.Instructions, "instructions", "", "system `TEXT`, sent with each attempt")
	flags.Func("input", fmt.Sprintf("a text `FILE` to work on, or - for standard input; repeatable, up to %d MiB in all", maxInput>>20), c.addInput)
	flags.Func("reasoning", "the model's reasoning `EFFORT`: "+strings.Join(efforts, ", ")+" (default: the server's)", cli.Into(&r.Params.Reasoning.Effort, parseEffort))
	flags.Func("format", "the `KIND` of document: auto (default), csv, markdown, json, jsonl or text", c.setFormat)
	flags.Func("history", "the `WAY` the model sees its text: auto (default), chain, replay, window or prefill", cli.Into(&r.History, continuation.ParseHistory))
	flags.Func("max-output-tokens", "cap each attempt at `N` tokens (default: the server's limit)", cli.Into(&r.MaxOutputTokens, cli.AtLeast[int64](0)))
	flags.Func("max-attempts", fmt.Sprintf("make at most `N` attempts in this run (default %d)", continuation.DefaultMaxAttempts),
		cli.Into(&r.MaxAttempts, cli.AtLeast(1)))
	flags.Func("max-cost", "spend at most `DOLLARS`, earlier runs of the checkpoint included", cli.Into(&r.MaxCost, cli.Cap))
	flags.Func("records", "go on until there are `N` records", cli.Into(&r.Records, cli.AtLeast(0)))
	flags.Func("key", "drop a record whose column or member `NAME` repeats that of an earlier one", c.setKey)
	flags.BoolVar(&r.Strict, "strict", false, "keep no part that does not begin by copying the document's end")
	flags.Func("schema", "a JSON Schema `FILE` that the document must satisfy", cli.Into(&c.paths.schema, cli.Path))
	flags.Func("o", "write the whole document to `FILE`, or a partial one to FILE.partial", cli.Into(&c.paths.output, cli.PathOrStream))
	flags.Func("checkpoint", "keep a journal in `FILE`, and go on from it if it exists", cli.Into(&c.paths.checkpoint, cli.Path))
	flags.Func("report", "write the result as JSON to `FILE`, on failure too", cli.Into(&c.paths.report, cli.Path))
	flags.BoolVar(&c.stream, "stream", false, "print the document as it arrives")
	return flags
}

func (c *config) addInput(path string) error {
	if path == stdinPath && slices.Contains(c.paths.inputs, path) {
		return errors.New("standard input can be read only once")
	}
	c.paths.inputs = append(c.paths.inputs, path)
	_, err := cli.PathOrStream(path)
	return err
}

func (c *config) setFormat(name string) (err error) {
	if c.lines = strings.EqualFold(strings.TrimSpace(name), "jsonl"); c.lines {
		name = string(format.JSON)
	}
	if c.request.Format, err = format.Parse(name); err != nil {
		return errors.New("want auto, csv, markdown, json, jsonl or text")
	}
	return nil
}

func (c *config) setKey(name string) error {
	if name == "" || name[0] == '-' {
		return errors.New("want the name of a column or member")
	}
	c.request.Key, c.request.DropDuplicates = name, true
	return nil
}

var efforts = []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}

// parseEffort catches a misspelling, which some servers would silently take as their default.
func parseEffort(name string) (openai.ReasoningEffort, error) {
	if name = strings.ToLower(strings.TrimSpace(name)); !slices.Contains(efforts, name) {
		return "", errors.New("want one of " + strings.Join(efforts, ", "))
	}
	return openai.ReasoningEffort(name), nil
}

// check finds flags that do not go together.
func (c *config) check() error {
	switch {
	case c.request.History == continuation.HistoryPrefill && !c.service.Chat:
		return errors.New("-history prefill needs -api chat")
	case c.request.History == continuation.HistoryChain && c.service.Chat:
		return errors.New("-history chain needs -api responses")
	case c.lines && c.paths.schema != "":
		return errors.New("-schema describes one JSON value, so it cannot go with -format jsonl")
	}
	return nil
}
