package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/cost"
)

// prepare checks the files and the environment, and makes the Loop.
func (j *job) prepare() (*continuation.Loop, error) {
	err := j.openFiles()
	if err != nil {
		return nil, err
	}
	if j.paths.schema != "" {
		if j.request.Schema, err = readSchema(j.paths.schema); err != nil {
			return nil, fmt.Errorf("-schema: %w", err)
		}
	}
	opts := &continuation.Options{Logger: j.log}
	if j.paths.prices != "" {
		if opts.Prices, err = cost.DefaultPrices().WithFile(j.paths.prices); err != nil {
			return nil, fmt.Errorf("-prices: %w", err)
		}
	}
	client, err := connect()
	if err != nil {
		return nil, err
	}
	return continuation.New(&client.Responses, opts), nil
}

// openFiles makes sure that each file can be written, and that writing it harms none of the others.
func (j *job) openFiles() error {
	files := []struct {
		flag, path string
		into       **file // nil for a file that is only read
		mode       os.FileMode
	}{
		{"-schema", j.paths.schema, nil, 0},
		{"-prices", j.paths.prices, nil, 0},
		{"-report", j.paths.report, &j.report, 0o666},
		{"-o", j.paths.output, &j.output, 0o666},
		{"-checkpoint", j.paths.checkpoint, &j.checkpoint, 0o600},
	}
	for i, a := range files {
		for _, b := range files[i+1:] {
			if a.path != "" && b.path != "" && b.into != nil && collide(a.path, b.path) {
				return fmt.Errorf("%s and %s name the same file, %s", a.flag, b.flag, b.path)
			}
		}
	}
	for _, f := range files {
		if f.path == "" || f.into == nil {
			continue
		}
		var err error
		if *f.into, err = openFile(f.path, f.mode, j.stdout, j.stderr); err != nil {
			return fmt.Errorf("%s: cannot write %s: %w", f.flag, f.path, err)
		}
	}
	if j.checkpoint != nil && !j.checkpoint.regular() {
		return fmt.Errorf("-checkpoint: %s is not a file of its own, so it could not be read again", j.paths.checkpoint)
	}
	return nil
}

// connect trims both variables, since a file of settings that was saved on Windows leaves a CR in them.
func connect() (openai.Client, error) {
	key, base := strings.TrimSpace(os.Getenv("OPENAI_API_KEY")), strings.TrimSpace(os.Getenv("OPENAI_BASE_URL"))
	if key == "" && base == "" {
		return openai.Client{}, errors.New("set OPENAI_API_KEY to call OpenAI, or OPENAI_BASE_URL to call another server")
	}
	base = cmp.Or(base, "https://api.openai.com/v1")
	if u, err := url.Parse(base); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return openai.Client{}, errors.New("OPENAI_BASE_URL must be an http or https address, such as http://localhost:11434/v1")
	}
	// openai-go reads the variables whatever options it is given, and fails on an address that it cannot parse.
	if err := os.Setenv("OPENAI_BASE_URL", base); err != nil {
		return openai.Client{}, err
	}
	return openai.NewClient(option.WithAPIKey(key)), nil
}
