package readme_test

import (
	"context"
	"fmt"
	"os"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/continuation/job"
	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/responses/responsestest"
)

// These examples hold the snippets of the README and of docs/documents.md.

const elements = "number,name\n1,Hydrogen\n2,Helium\n3,Lithium\n4,Beryllium\n5,Boron\n6,Carbon\n7,Nitrogen\n8,Oxygen\n"

var (
	ctx = context.Background()
	req = continuation.Request{Model: "gpt-6-luna", Prompt: "Every chemical element, one row each.", MaxOutputTokens: 20}
)

func simulate(document string, opts *responsestest.Options) (client openai.Client, stop func()) {
	server := responsestest.NewServer(document, opts)
	return openai.NewClient(option.WithBaseURL(server.URL), option.WithAPIKey("test")), server.Close
}

func Example_generate() {
	client, stop := simulate(elements, &responsestest.Options{MaxOutputTokens: 20})
	defer stop()

	loop := continuation.New(&client.Responses, nil)
	res, err := loop.Generate(ctx, continuation.Request{
		Model: "gpt-6-luna", Prompt: "Every chemical element, one row each.", Format: format.CSV,
	})
	fmt.Println(res.Records, res.Continued, res.Proven, err)
	// Output: 8 true true <nil>
}

func Example_generateTo() {
	client, stop := simulate(elements, nil)
	defer stop()
	loop, req := continuation.New(&client.Responses, nil), req

	req.MaxCost = 50 * cost.Cent
	res, err := loop.GenerateTo(ctx, os.Stdout, req)
	fmt.Println(res.Continued, err)
	// Output:
	// number,name
	// 1,Hydrogen
	// 2,Helium
	// 3,Lithium
	// 4,Beryllium
	// 5,Boron
	// 6,Carbon
	// 7,Nitrogen
	// 8,Oxygen
	// true <nil>
}

func Example_stream() {
	client, stop := simulate("Hydrogen comes first.\n", nil)
	defer stop()
	loop := continuation.New(&client.Responses, nil)

	for event, err := range loop.Stream(ctx, req) {
		switch event.Kind {
		case continuation.EventText:
			fmt.Print(event.Text)
		case continuation.EventFinal:
			fmt.Println(event.Result.Proven, err)
		}
	}
	// Output:
	// Hydrogen comes first.
	// true <nil>
}

func Example_json() {
	client, stop := simulate(`{"title":"Tides","chapters":["The Moon","The Sun","Springs and Neaps","Bores"],"sequel":null}`, nil)
	defer stop()
	loop := continuation.New(&client.Responses, nil)

	type Book struct {
		Title    string   `json:"title"`
		Chapters []string `json:"chapters" jsonschema:"The headings, in order"`
		Sequel   *string  `json:"sequel"`
	}
	book, res, err := continuation.JSON[Book](ctx, loop, req)
	fmt.Println(book.Title, res.Continued, err)
	// Output: Tides true <nil>
}

func Example_rows() {
	client, stop := simulate("number,name\n1,Hydrogen\n", nil)
	defer stop()
	loop := continuation.New(&client.Responses, nil)

	type Element struct {
		Number int    `csv:"number"`
		Name   string `csv:"name"`
	}
	rows := continuation.Rows[Element](ctx, loop, req)
	for element, err := range rows.All() {
		fmt.Println(element.Name, err)
	}
	// Output: Hydrogen <nil>
}

func Example_map() {
	type Product struct{ Name string }
	type Listing struct{ Title string }
	client, stop := simulate("", &responsestest.Options{Answer: responsestest.Map(func(p Product) Listing { return Listing{"A fine " + p.Name} })})
	defer stop()
	loop, products := continuation.New(&client.Responses, nil), []Product{{"kettle"}}
	req := continuation.Request{Model: "gpt-6-luna", Prompt: "Write a shop listing for the product."}

	listings := job.Map[Product, Listing](ctx, loop, products, job.Options{Request: req, Workers: 16})
	for item := range listings.All() {
		fmt.Println(item.Input, item.Output, item.Err)
	}
	// Output: {kettle} {A fine kettle} <nil>
}

func Example_middleware() {
	server := responsestest.NewServer(elements, &responsestest.Options{MaxOutputTokens: 20})
	defer server.Close()
	params := responses.ResponseNewParams{Model: req.Model, Input: responses.ResponseNewParamsInputUnion{OfString: openai.String(req.Prompt)}}

	client := openai.NewClient(option.WithMiddleware(continuation.Middleware(nil)))
	response, err := client.Responses.New(ctx, params, option.WithBaseURL(server.URL), option.WithAPIKey("test"))
	fmt.Println(err == nil && response.OutputText() == elements)
	// Output: true
}
