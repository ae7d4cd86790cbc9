// Extract prints the text, or the JSON value, in a provider's reply or an agent's output.
//
//	extract [-json] [-agent NAME] [-v] [FILE]
//
// It reads standard input when there is no FILE, or FILE is "-". The exit status is 0 for a whole
// answer, 3 for one that is cut, 1 for none and 2 for wrong usage.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/unabridged-go/unabridged/examples/internal/cli"
	"github.com/unabridged-go/unabridged/merge"
	"github.com/unabridged-go/unabridged/responses/extract"
)

func main() {
	os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var opts extract.Options
	flags := flag.NewFlagSet("extract", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprintln(stderr, "Usage: extract [-json] [-agent NAME] [-v] [FILE]\n\nPrints the answer in a reply or an agent's output, read from FILE or standard input.")
		flags.PrintDefaults()
	}
	asJSON := flags.Bool("json", false, "print the JSON value in the answer")
	verbose := flags.Bool("v", false, "log each extractor tried")
	flags.Func("agent", "the `NAME` of the agent: claude-code, opencode, codex or gemini-cli (default: detect)", func(name string) (err error) {
		opts.Agent, err = extract.AgentNamed(name)
		return err
	})
	files, err := cli.Parse(flags, args)
	if err != nil {
		return cli.UsageStatus(err)
	}
	if len(files) > 1 || len(files) == 0 && cli.IsTerminal(stdin) {
		flags.Usage()
		return cli.ExitUsage
	}

	log := cli.Logger(stderr, *verbose)
	if *verbose {
		opts.Logger = log
	}
	input, err := read(files, stdin)
	if err != nil {
		log.Error(err.Error())
		return cli.ExitNothing
	}
	res, err := write(ctx, stdout, input, *asJSON, &opts)
	switch {
	case err != nil:
		log.Error(err.Error())
		return cli.ExitNothing
	case res.Cut:
		log.Warn("The answer is cut short", "reason", res.Reason, "extractor", res.Extractor)
		return cli.ExitPartial
	}
	return cli.ExitWhole
}

// read stops one byte past the limit, which is enough for the library to refuse the input.
func read(files []string, r io.Reader) ([]byte, error) {
	if len(files) == 1 && files[0] != "-" {
		f, err := os.Open(files[0])
		if err != nil {
			return nil, err
		}
		defer f.Close()
		r = f
	}
	return io.ReadAll(io.LimitReader(r, merge.DefaultMaxSize+1))
}

func write(ctx context.Context, w io.Writer, input []byte, asJSON bool, opts *extract.Options) (extract.Result, error) {
	find := extract.Text
	if asJSON {
		find = extract.JSON
	}
	res, err := find(ctx, input, opts)
	if err != nil {
		return res, err
	}
	out := res.Text
	if asJSON {
		out = string(res.JSON) + "\n"
	}
	if cli.IsTerminal(w) && !strings.HasSuffix(out, "\n") {
		out += "\n"
	}
	_, err = io.WriteString(cli.Document(w), out)
	return res, err
}
