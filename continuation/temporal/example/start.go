package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"go.temporal.io/sdk/client"
	"golang.org/x/term"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/continuation/job"
	"github.com/unabridged-go/unabridged/continuation/temporal"
	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/responses/responsestest"
)

func (p program) generate(ctx context.Context, opts client.StartWorkflowOptions, req continuation.Request, stdout io.Writer) int {
	run, err := p.document.Start(ctx, p.client, opts, req)
	if err != nil {
		return p.conclude(false, cost.Cost{}, err)
	}
	defer p.watch(ctx, run.GetID())()
	res, err := p.document.Result(ctx, p.client, run.GetID())
	if err := show(stdout, res.Text); err != nil {
		return p.conclude(false, res.Cost, err)
	}
	return p.conclude(res.Text != "", res.Cost, err)
}

func (p program) answer(ctx context.Context, opts client.StartWorkflowOptions, req continuation.Request, inputs []string, stdout io.Writer) int {
	run, err := p.answers.Start(ctx, p.client, opts, inputs, job.Options{Request: req, Workers: 16})
	if err != nil {
		return p.conclude(false, cost.Cost{}, err)
	}
	defer p.watch(ctx, run.GetID())()
	items, res, err := p.answers.Results(ctx, p.client, run.GetID())
	for _, item := range items {
		line := map[string]string{"input": item.Input, "output": item.Output}
		if item.Err != nil {
			line = map[string]string{"input": item.Input, "error": item.Err.Error()}
		}
		data, _ := json.Marshal(line) // strings always encode
		if err := show(stdout, string(data)+"\n"); err != nil {
			return p.conclude(false, res.Cost, err)
		}
	}
	return p.conclude(res.Outputs > 0, res.Cost, err)
}

// watch logs a workflow's progress until stop is called.
func (p program) watch(ctx context.Context, id string) (stop func()) {
	p.log.Info("Started", "id", id)
	ctx, stop = context.WithCancel(ctx)
	go func() {
		for range time.Tick(2 * time.Second) {
			progress, err := temporal.Query(ctx, p.client, id)
			switch {
			case ctx.Err() != nil:
				return
			case err != nil:
				p.log.Warn("No progress to show; is a worker running?", "error", err)
			default:
				p.log.Info("Working", "requests", progress.Attempts, "bytes", progress.Size, "outputs", progress.Outputs, "cost", progress.Cost.String())
			}
		}
	}()
	return stop
}

func (p program) conclude(printed bool, bill cost.Cost, err error) int {
	if err == nil {
		p.log.Info("Done", "cost", bill.String())
		return exitWhole
	}
	p.log.Error("Not whole", "error", err, "cost", bill.String())
	if printed {
		return exitPartial
	}
	return exitNothing
}

// show keeps a model's text from driving a terminal. A pipe or a file gets it untouched.
func show(w io.Writer, text string) error {
	if isTerminal(w) {
		text = strings.Map(func(r rune) rune {
			if unicode.IsControl(r) && r != '\n' && r != '\t' {
				return unicode.ReplacementChar
			}
			return r
		}, strings.ReplaceAll(text, "\r\n", "\n"))
	}
	_, err := io.WriteString(w, text)
	return err
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// simulate is the simulated model: it puts a job's inputs in capitals, and otherwise lists squares.
func simulate(prompt responsestest.Prompt) string {
	if strings.Contains(prompt.Text, `{"ref":`) {
		return responsestest.Map(strings.ToUpper)(prompt)
	}
	var list strings.Builder
	for n := 1; n <= 2000; n++ {
		fmt.Fprintf(&list, "The square of %d is %d.\n", n, n*n)
	}
	return list.String()
}
