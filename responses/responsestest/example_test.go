package responsestest_test

import (
	"context"
	"fmt"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"

	"github.com/unabridged-go/unabridged/responses/responsestest"
)

func ExampleNewServer() {
	server := responsestest.NewServer("id,city\n1,Oslo\n2,Quito\n3,Lima\n", &responsestest.Options{
		MaxOutputTokens: 5,
		Habits:          []responsestest.Habit{responsestest.RestartRecord},
	})
	defer server.Close()

	api := responses.NewResponseService(option.WithBaseURL(server.URL), option.WithAPIKey("test"))
	params := responses.ResponseNewParams{Model: "gpt-6-luna"}
	params.Input.OfString = param.NewOpt("Some cities, as CSV.")
	for range 2 {
		reply, err := api.New(context.Background(), params)
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Printf("%s %q\n", reply.Status, reply.OutputText())
		params.PreviousResponseID, params.Input.OfString = param.NewOpt(reply.ID), param.NewOpt("Go on.")
	}
	fmt.Println(server.Billed().OutputTokens, "output tokens")
	// Output:
	// incomplete "id,city\n1,Oslo\n2,Qui"
	// completed "2,Quito\n3,Lima\n"
	// 9 output tokens
}

func ExampleSequence() {
	server := responsestest.NewServer("Hello.", &responsestest.Options{
		Script: responsestest.Sequence(responsestest.RateLimit, responsestest.ServerError),
	})
	defer server.Close()

	api := responses.NewResponseService(option.WithBaseURL(server.URL), option.WithAPIKey("test"))
	if _, err := api.New(context.Background(), responses.ResponseNewParams{Model: "gpt-6-luna"}); err != nil {
		fmt.Println(err)
	}
	for _, r := range server.Requests() {
		fmt.Printf("%d %q\n", r.Status, r.Text)
	}
	// Output:
	// 429 ""
	// 500 ""
	// 200 "Hello."
}
