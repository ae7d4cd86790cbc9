package temporal_test

import (
	"context"
	"fmt"
	"log"

	"github.com/openai/openai-go/v3"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/continuation/job"
	"github.com/unabridged-go/unabridged/continuation/temporal"
	"github.com/unabridged-go/unabridged/cost"
)

func ExampleMap() {
	ctx, api, inputs := context.Background(), openai.NewClient(), products(20_000)
	loop := continuation.New(&api.Responses, nil)
	c, err := client.Dial(client.Options{})
	if err != nil {
		log.Fatal(err)
	}
	store, err := temporal.OpenStore(ctx, "/mnt/shared/unabridged")
	if err != nil {
		log.Fatal(err)
	}
	listings := temporal.Map[product, listing]{Name: "listings", Loop: loop, Store: store}

	// On each machine:
	w := worker.New(c, "shop", worker.Options{})
	listings.Register(w)
	if err := w.Start(); err != nil {
		log.Fatal(err)
	}

	// Anywhere:
	req := continuation.Request{Model: "gpt-6-luna", Prompt: "Write a listing.", MaxOutputTokens: 8000, MaxCost: 5 * cost.Dollar}
	opts := client.StartWorkflowOptions{ID: "spring-catalogue", TaskQueue: "shop"}
	if _, err := listings.Start(ctx, c, opts, inputs, job.Options{Request: req, Workers: 64}); err != nil {
		log.Fatal(err)
	}
	items, res, err := listings.Results(ctx, c, opts.ID)
	fmt.Println(len(items), res.Cost, err)
	w.Stop()
}
