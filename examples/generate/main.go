// Generate asks a model for a long document and prints it whole, however often the reply is cut.
//
//	generate [flags] PROMPT
//
// It reads OPENAI_API_KEY and OPENAI_BASE_URL; -h lists the flags. The document goes to standard output
// and all else to standard error. The exit status is 0 for a whole document, 3 for a partial or doubtful
// one, 1 for none and 2 for wrong usage.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/examples/internal/cli"
	"github.com/unabridged-go/unabridged/examples/internal/summary"
	"github.com/unabridged-go/unabridged/responses"
)

// grace is how long signals are ignored after the first, so that a second Ctrl-C does not cut saving short.
const grace = 3 * time.Second

func main() {
	signal.Ignore(syscall.SIGPIPE) // a closed pipe is then an error like any other, after which there is saving to do
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() { time.AfterFunc(grace, stop) })
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// A job is one run of the program.
type job struct {
	*config
	log            *slog.Logger
	progress       *progress
	stdout, stderr io.Writer
	// The files that the flags name; nil for one that is not wanted.
	output, checkpoint, report *file
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	c, err := parseFlags(args, stderr)
	if err != nil {
		return cli.UsageStatus(err)
	}
	j := &job{config: c, stdout: stdout, stderr: stderr, progress: &progress{w: stderr}}
	j.log = cli.Logger(j.progress, c.verbose)

	res, err := j.generate(ctx)
	delivered := j.deliver(res)
	reported := j.writeReport(res)
	status := summary.Log(j.log, res)
	if hint := j.hint(res, err); hint != "" {
		j.log.Info(hint)
	}
	switch {
	case errors.Is(err, continuation.ErrBadRequest):
		return cli.ExitUsage
	case delivered == lost:
		return cli.ExitNothing
	case status == cli.ExitWhole && (delivered == diverted || !reported):
		return cli.ExitPartial
	}
	return status
}

// generate sends nothing until all that can be checked has been. Its Result is never nil.
func (j *job) generate(ctx context.Context) (*continuation.Result, error) {
	loop, err := j.prepare()
	if err != nil {
		return j.refuse(continuation.ErrBadRequest, err)
	}
	if err := j.resume(); err != nil {
		return j.refuse(continuation.ErrBadCheckpoint, err)
	}

	// Text that streams onto the terminal shows the progress by itself, and any other would break into it.
	if !j.stream || !cli.IsTerminal(j.stdout) {
		j.request.OnAttempt = j.progress.start(j.log)
		defer j.progress.stop()
	}
	var res *continuation.Result
	if j.stream {
		res, err = loop.GenerateTo(ctx, cli.Document(j.stdout), j.request)
	} else {
		res, err = loop.Generate(ctx, j.request)
	}
	j.dropUnpaidCheckpoint(res, err)
	return res, err
}

func (j *job) refuse(kind, err error) (*continuation.Result, error) {
	return &continuation.Result{Format: j.request.Format, Error: err.Error()}, kind
}

func (j *job) writeReport(res *continuation.Result) bool {
	if j.report == nil {
		return true
	}
	data, err := json.MarshalIndent(res, "", "  ")
	if err == nil {
		err = j.report.write(append(data, '\n'))
	}
	if err != nil {
		j.log.Error("The report was not written", "error", err)
	}
	return err == nil
}

// hint says what to do about an error, in the terms of this program.
func (j *job) hint(res *continuation.Result, err error) string {
	switch {
	case errors.Is(err, continuation.ErrBadCheckpoint):
		return "The checkpoint is untouched. To start anew, remove it or name another file"
	case errors.Is(err, continuation.ErrBadRequest) && errors.Is(err, cost.ErrUnpriced):
		return "Give the model's rates with -prices FILE, or leave out -max-cost"
	case errors.Is(err, responses.ErrAuth):
		return "Check OPENAI_API_KEY"
	case errors.Is(err, continuation.ErrMaxCost):
		return "Raise -max-cost, which also counts what a checkpoint has spent"
	case err == nil || len(res.Parts) == 0 || errors.Is(err, continuation.ErrMalformed) || errors.Is(err, continuation.ErrSchema):
		return ""
	case j.checkpoint == nil:
		return "With -checkpoint FILE, a run that stops can be taken up again"
	}
	return "Run the same command again to go on from the checkpoint"
}
