// Package service sets up the Loop of a program that calls a real server.
package service

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/examples/internal/cli"
)

// Flags holds -model, -prices, -api and -v.
type Flags struct {
	Model, Prices string
	Chat, Verbose bool
}

// Register adds the flags to a set.
func (f *Flags) Register(flags *flag.FlagSet) {
	flags.StringVar(&f.Model, "model", cli.Model, "the model's `NAME`")
	flags.Func("prices", "a price `FILE` that adds models or corrects rates", cli.Into(&f.Prices, cli.Path))
	flags.Func("api", "the `API` to call: responses (default) or chat", cli.Into(&f.Chat, isChat))
	flags.BoolVar(&f.Verbose, "v", false, "log each request and reply")
}

func isChat(api string) (bool, error) {
	api = strings.ToLower(strings.TrimSpace(api))
	if api != "chat" && api != "responses" {
		return false, errors.New("want responses or chat")
	}
	return api == "chat", nil
}

// Loop returns a Loop on the server that OPENAI_BASE_URL and OPENAI_API_KEY name. It sends nothing.
func (f *Flags) Loop(log *slog.Logger) (*continuation.Loop, error) {
	opts := &continuation.Options{Logger: log, ChatCompletions: f.Chat}
	if f.Prices != "" {
		var err error
		if opts.Prices, err = cost.DefaultPrices().WithFile(f.Prices); err != nil {
			return nil, fmt.Errorf("-prices: %w", err)
		}
	}
	client, err := connect()
	if err != nil {
		return nil, err
	}
	return continuation.New(&client.Responses, opts), nil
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
