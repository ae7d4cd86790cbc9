package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/examples/internal/cli"
	"github.com/unabridged-go/unabridged/examples/internal/outfile"
)

// delivery is what became of the document.
type delivery int

const (
	asAsked  delivery = iota
	diverted          // its file could not be written, so it was printed
	lost
)

// deliver saves or prints the document.
func (j *job) deliver(res *continuation.Result) delivery {
	if res.Text == "" {
		return asAsked
	}
	outcome, rest := asAsked, res.Text // rest is what standard output still lacks
	if j.stream {
		rest = ""
	}
	if j.output != nil && j.output.Stream != j.stdout {
		switch err := j.save(res); {
		case err != nil:
			j.log.Error("The document was not saved, and goes to standard output", "error", err)
			outcome = diverted
		case !j.stream:
			return asAsked
		}
	}
	if cli.IsTerminal(j.stdout) && !strings.HasSuffix(res.Text, "\n") {
		rest += "\n"
	}
	if rest == "" {
		return outcome
	}
	if _, err := io.WriteString(cli.Document(j.stdout), rest); err != nil {
		j.log.Error("The document was not printed", "error", err)
		return lost
	}
	return outcome
}

// save gives the output file only a whole document, so that nothing worse replaces it or passes for it.
func (j *job) save(res *continuation.Result) error {
	if !j.output.Regular() {
		return j.output.Write([]byte(res.Text))
	}
	partial, err := j.partialFile(res.Text)
	if res.Complete {
		if err := j.output.Write([]byte(res.Text)); err != nil {
			return err
		}
		if err == nil {
			_ = os.Remove(partial.Path) // if there is one, the document holds all of it
		}
		return nil
	}
	if err == nil {
		err = partial.Write([]byte(res.Text))
	}
	if err == nil {
		j.log.Warn("Saved what there is", "file", partial.Path)
	}
	return err
}

// partialFile returns the first of FILE.partial, FILE.partial.2 and so on that holds nothing that text lacks.
func (j *job) partialFile(text string) (*outfile.File, error) {
	for n, suffix := 2, ".partial"; ; n, suffix = n+1, fmt.Sprint(".partial.", n) {
		file := j.output.Beside(suffix)
		path := file.Path
		info, err := os.Lstat(path)
		switch {
		case outfile.Collide(path, j.paths.report):
			continue
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case !info.Mode().IsRegular() || info.Size() > int64(len(text)):
			continue
		default:
			if old, err := os.ReadFile(path); err != nil || !strings.HasPrefix(text, string(old)) {
				continue
			}
		}
		return file, nil
	}
}
