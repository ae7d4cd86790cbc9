// Enrich gives each input of a file one output, by an instruction, with many requests side by side.
//
//	enrich [flags] INSTRUCTION
//
// It reads OPENAI_API_KEY and OPENAI_BASE_URL, unless -simulate is given; -h lists the flags. It writes a line of
// JSON for each input, in order, to standard output, and all else to standard error. The exit status is 0 if
// every input has an output, 3 if some have failed, 1 if there is nothing to give and 2 for wrong usage.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/continuation/job"
	"github.com/unabridged-go/unabridged/examples/internal/cli"
	"github.com/unabridged-go/unabridged/examples/internal/outfile"
	"github.com/unabridged-go/unabridged/examples/internal/service"
)

func main() { os.Exit(run(cli.Context(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

// A program is one run.
type program struct {
	*config
	log            *slog.Logger
	progress       *cli.Progress
	stdin          io.Reader
	stdout, stderr io.Writer
	// The files that the flags name; nil for one that is not wanted.
	output, report *outfile.File
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	c, err := parseFlags(args, stderr)
	if err != nil {
		return cli.UsageStatus(err)
	}
	p := &program{config: c, stdin: stdin, stdout: stdout, stderr: stderr, progress: cli.NewProgress(stderr)}
	p.log = cli.Logger(p.progress, c.service.Verbose)

	res, err := p.enrich(ctx)
	if res == nil {
		res = &job.Result{}
	}
	if err != nil {
		res.Complete, res.Error = false, err.Error()
	}
	status := p.summarize(res, err)
	if err := p.report.WriteJSON(res); err != nil {
		p.log.Error("The report was not written", "error", err)
		if status == cli.ExitWhole {
			return cli.ExitPartial
		}
	}
	return status
}

// errUsage marks what is wrong before the job starts.
var errUsage = errors.New("nothing was sent")

// enrich sends nothing until all that can be checked has been, every line of the input too.
func (p *program) enrich(ctx context.Context) (*job.Result, error) {
	if err := p.prepare(); err != nil {
		return nil, fmt.Errorf("%w: %w", errUsage, err)
	}
	if p.simulated {
		defer simulate(p.log, &p.options.Request)()
	}
	loop, err := p.service.Loop(p.log)
	if err != nil {
		return nil, fmt.Errorf("%w: %w; -simulate needs neither", errUsage, err)
	}
	in, err := openInput(ctx, p.paths.input, p.stdin)
	if err != nil {
		return nil, fmt.Errorf("%w: -input: %w", errUsage, err)
	}
	defer in.close()
	if p.options.Total = in.count; in.count == 0 {
		return nil, fmt.Errorf("-input: %s holds no inputs", in.name)
	}

	if in.oneList {
		p.log.Warn("The whole array is one input. To have an output for each element, put each on a line of its own")
	}

	p.options.OnProgress = p.showProgress()
	defer p.progress.Stop()
	results := job.MapSeq[json.RawMessage, json.RawMessage](ctx, loop, in.all, p.options)
	written := p.write(results.All())
	res, err := results.Result()
	if cause := cmp.Or(written, in.err); cause != nil && err != nil {
		err = fmt.Errorf("%w; %w", cause, err)
	}
	return res, cmp.Or(err, written, in.err)
}

// prepare checks the files, and reads the schema.
func (p *program) prepare() (err error) {
	var journal *outfile.File
	uses := []outfile.Use{
		{Flag: "-schema", Path: p.paths.schema},
		{Flag: "-prices", Path: p.service.Prices},
		{Flag: "-report", Path: p.paths.report, Into: &p.report},
		{Flag: "-o", Path: p.paths.output, Into: &p.output},
		{Flag: "-journal", Path: p.options.Journal, Into: &journal, Journal: true},
	}
	if p.paths.input != "-" {
		uses = append([]outfile.Use{{Flag: "-input", Path: p.paths.input}}, uses...)
	}
	if err := outfile.Open(uses, p.stdout, p.stderr); err != nil {
		return err
	}
	req := &p.options.Request
	if req.Schema = json.RawMessage(`{"type":"string"}`); p.paths.schema != "" {
		if req.Schema, err = service.ReadSchema(p.paths.schema); err != nil {
			return fmt.Errorf("-schema: %w", err)
		}
	}
	return nil
}

// mistaken reports whether a job's error is one of a command line that cannot work.
func mistaken(err error) bool {
	return errors.Is(err, errUsage) || errors.Is(err, continuation.ErrBadRequest)
}
