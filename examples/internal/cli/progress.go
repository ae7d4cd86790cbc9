package main

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/examples/internal/cli"
)

const eraseLine = "\r\x1b[K"

// progress is standard error with, on a terminal, a live line that stays below what is written.
type progress struct {
	w io.Writer

	mu      sync.Mutex
	ticker  *time.Timer // nil while there is no line
	began   time.Time
	figures string
}

// start shows the line, and returns the hook that updates it. Away from a terminal the hook logs instead.
func (p *progress) start(log *slog.Logger) func(continuation.Attempt) {
	if !cli.IsTerminal(p.w) || os.Getenv("TERM") == "dumb" {
		return func(a continuation.Attempt) {
			attrs := []any{"number", a.Number, "finish", a.FinishReason, "records", a.Records, "tokens", a.TotalUsage.TotalTokens(), "cost", a.TotalCost.String()}
			if a.Problem != "" {
				attrs = append(attrs, "problem", a.Problem)
			}
			log.Info("Attempt ended", attrs...)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.began, p.figures, p.ticker = time.Now(), "waiting for a reply", time.AfterFunc(time.Second, p.tick)
	p.draw()
	return p.update
}

func (p *progress) update(a continuation.Attempt) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.figures = fmt.Sprintf("attempt %d done: %d records, %d tokens, %v", a.Number, a.Records, a.TotalUsage.TotalTokens(), a.TotalCost)
	p.draw()
}

func (p *progress) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ticker != nil {
		p.ticker.Reset(time.Second)
		p.draw()
	}
}

func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ticker != nil {
		p.ticker.Stop()
		p.ticker = nil
		fmt.Fprint(p.w, eraseLine)
	}
}

func (p *progress) draw() {
	line := fmt.Sprintf("[%v] %s", time.Since(p.began).Round(time.Second), p.figures)
	if width, _, err := term.GetSize(int(p.Fd())); err == nil && width > 0 {
		line = line[:min(len(line), width-1)] // a line that wraps cannot be erased
	}
	fmt.Fprint(p.w, eraseLine, line)
}

// Write puts a log record above the line.
func (p *progress) Write(record []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ticker != nil {
		fmt.Fprint(p.w, eraseLine)
		defer p.draw()
	}
	return p.w.Write(record)
}

// Fd lets [cli.IsTerminal] see the file behind p.
func (p *progress) Fd() uintptr {
	f, _ := p.w.(*os.File)
	return f.Fd() // that of a nil file is not valid
}
