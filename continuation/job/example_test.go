package job_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/continuation/job"
	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/responses/responsestest"
)

func ExampleMap() {
	type Product struct {
		Name string `json:"name"`
	}
	type Listing struct {
		Title string `json:"title"`
	}
	// The simulated model leaves out one input of each batch, and gives another two answers.
	server := responsestest.NewServer("", &responsestest.Options{
		Answer: responsestest.Map(func(p Product) Listing { return Listing{Title: "A fine " + p.Name} },
			responsestest.Skips, responsestest.Contradicts),
	})
	defer server.Close()
	client := openai.NewClient(option.WithBaseURL(server.URL), option.WithAPIKey("test"))
	ctx, loop := context.Background(), continuation.New(&client.Responses, nil)
	products := []Product{{"kettle"}, {"lamp"}, {"hose"}}

	listings := job.Map[Product, Listing](ctx, loop, products, job.Options{
		Request: continuation.Request{Model: "gpt-6-luna", Prompt: "Write a shop listing for the product.", MaxOutputTokens: 4000},
		Workers: 16,
		Budget:  cost.NewBudget(2 * cost.Dollar),
	}).Check(func(p Product, l Listing) error {
		if !strings.Contains(l.Title, p.Name) {
			return fmt.Errorf("the title must name %q", p.Name)
		}
		return nil
	})
	for item := range listings.All() {
		fmt.Println(item.Input.Name, item.Output.Title, item.Err)
	}
	res, err := listings.Result() // err is nil only if every input has its output
	fmt.Println(res.Outputs, err)
	// Output:
	// kettle A fine kettle <nil>
	// lamp A fine lamp <nil>
	// hose A fine hose <nil>
	// 3 <nil>
}
