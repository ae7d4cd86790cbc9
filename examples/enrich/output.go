package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/continuation/job"
	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/examples/internal/cli"
	"github.com/unabridged-go/unabridged/examples/internal/outfile"
	"github.com/unabridged-go/unabridged/examples/internal/summary"
	"github.com/unabridged-go/unabridged/responses"
)

type item = job.Item[json.RawMessage, json.RawMessage]

var errNotWritten = errors.New("the lines were not written")

// write sends the items to standard output, or to the file of -o.
func (p *program) write(items iter.Seq[item]) (err error) {
	switch {
	case p.output == nil && cli.IsTerminal(p.stdout) && cli.IsTerminal(p.stderr):
		_, err = writeLines(cli.Document(p.progress), items) // above the bar
	case p.output == nil:
		_, err = writeLines(cli.Document(p.stdout), items)
	default:
		err = writeFile(p.output, items)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errNotWritten, err)
	}
	return nil
}

// writeFile leaves the file as it was if the lines are not worth it.
func writeFile(file *outfile.File, items iter.Seq[item]) error {
	lines, w := io.Pipe()
	copied := make(chan error)
	go func() {
		err := file.Copy(lines)
		lines.CloseWithError(err)
		copied <- err
	}()
	if worth, err := writeLines(w, items); !worth {
		w.CloseWithError(errNotWritten)
		<-copied
		return err
	}
	w.Close()
	return <-copied
}

// unfinished reports whether an error says that some input never had the model's verdict.
func unfinished(err error) bool {
	return errors.Is(err, job.ErrStopped) || errors.Is(err, job.ErrFailed)
}

// writeLines reports whether the lines are worth keeping: some input has an output, or each has a verdict.
func writeLines(w io.Writer, items iter.Seq[item]) (worth bool, err error) {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	began, given, stopped := true, false, false
	for it := range items {
		line := struct {
			Input  json.RawMessage `json:"input"`
			Output json.RawMessage `json:"output,omitempty"`
			Error  string          `json:"error,omitempty"`
		}{Input: it.Input, Output: it.Output}
		if it.Err != nil {
			line.Error = it.Err.Error()
		}
		if it.Index == 0 && (mistaken(it.Err) || errors.Is(it.Err, continuation.ErrJournal)) {
			began = false
		}
		if !began { // the rest is read all the same, so that the report counts every input
			continue
		}
		given, stopped = given || it.Err == nil, stopped || unfinished(it.Err)
		if err := encoder.Encode(line); err != nil {
			return false, err
		}
	}
	return began && (given || !stopped), nil
}

// showProgress returns the hook that draws a bar on a terminal, and elsewhere logs now and then.
func (p *program) showProgress() func(job.Progress) {
	const logEvery = 10 * time.Second
	if p.progress.Start() {
		p.progress.Update(bar(job.Progress{Total: p.options.Total}))
		return func(now job.Progress) { p.progress.Update(bar(now)) }
	}
	last := time.Now()
	return func(now job.Progress) {
		if time.Since(last) >= logEvery {
			last = time.Now()
			p.log.Info("Working", "done", now.Done, "failed", now.Failed, "of", now.Total, "cost", now.Cost.String(), "left", now.Left.Round(time.Second))
		}
	}
}

func bar(now job.Progress) string {
	const width = 20
	full := min(width*(now.Done+now.Failed)/now.Total, width)
	line := fmt.Sprintf("[%s%s] %d of %d", strings.Repeat("#", full), strings.Repeat("-", width-full), now.Done, now.Total)
	if now.Failed > 0 {
		line += fmt.Sprintf(", %d failed", now.Failed)
	}
	if line += ", " + now.Cost.String(); now.Left >= time.Second {
		line += fmt.Sprintf(", %v left", now.Left.Round(time.Second))
	}
	return line
}

// summarize logs the outcome, and returns the exit status.
func (p *program) summarize(res *job.Result, err error) int {
	status := summary.LogJob(p.log, res)
	if hint := p.hint(err); hint != "" {
		p.log.Info(hint)
	}
	switch {
	case mistaken(err):
		return cli.ExitUsage
	case errors.Is(err, errNotWritten):
		return cli.ExitNothing
	case res.Failures > 0 && !unfinished(err): // each line names its failure
		return cli.ExitPartial
	}
	return status
}

// hint says what to do about an error, in the terms of this program.
func (p *program) hint(err error) string {
	switch {
	case errors.Is(err, cost.ErrUnpriced):
		return "Give the model's rates with -prices FILE, or leave out -max-cost"
	case errors.Is(err, responses.ErrAuth):
		return "Check OPENAI_API_KEY"
	case errors.Is(err, continuation.ErrMaxCost):
		return "Raise -max-cost, which also counts what the journal's earlier runs have spent"
	case err == nil, mistaken(err), errors.Is(err, continuation.ErrJournal), p.options.Total == 0:
		return ""
	case p.options.Journal == "":
		return "With -journal FILE, another run pays only for the inputs that have no output"
	case unfinished(err), errors.Is(err, errNotWritten):
		return "Run the same command again to go on from the journal"
	}
	return "Add -retry-failed to ask for the failed inputs again"
}
