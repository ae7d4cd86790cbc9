package continuation_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/responses/responsestest"
)

func ExampleOpenBudget() {
	server := responsestest.NewServer(table(500), nil)
	defer server.Close()
	client := openai.NewClient(option.WithBaseURL(server.URL), option.WithAPIKey("test"))
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)

	// A service that is started twice has one cent for all its calls.
	serve := func() error {
		file, err := continuation.OpenBudget(filepath.Join(dir, "december.budget"), cost.Cent)
		if err != nil {
			return err
		}
		defer file.Close()
		loop := continuation.New(&client.Responses, &continuation.Options{Budget: file.Budget})
		fmt.Println("some is spent:", file.Spent() > 0)
		for err == nil {
			_, err = loop.Generate(context.Background(), continuation.Request{Model: "gpt-6-luna", Prompt: "List the towns."})
		}
		return err
	}
	fmt.Println("stopped by the cap:", errors.Is(serve(), continuation.ErrMaxCost))
	fmt.Println("stopped by the cap:", errors.Is(serve(), continuation.ErrMaxCost))
	// Output:
	// some is spent: false
	// stopped by the cap: true
	// some is spent: true
	// stopped by the cap: true
}

func ExampleOpenJournal() {
	server := responsestest.NewServer(table(100), nil)
	defer server.Close()
	client := openai.NewClient(option.WithBaseURL(server.URL), option.WithAPIKey("test"))
	ctx, loop := context.Background(), continuation.New(&client.Responses, nil)
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)

	// Each run goes on where the last one stopped, whatever stopped it.
	run := func(req continuation.Request) error {
		journal, err := continuation.OpenJournal(filepath.Join(dir, "towns.journal"))
		if err != nil {
			return err
		}
		defer journal.Close()
		req.Journal = journal
		res, err := loop.Generate(ctx, req)
		fmt.Println("attempts:", len(res.Attempts), "whole:", res.Complete)
		return err
	}
	req := continuation.Request{Model: "gpt-6-luna", Prompt: "List the towns.", MaxOutputTokens: 400, MaxAttempts: 2}
	for errors.Is(run(req), continuation.ErrMaxAttempts) {
		fmt.Println("starting again")
	}
	// Output:
	// attempts: 2 whole: false
	// starting again
	// attempts: 3 whole: true
}
