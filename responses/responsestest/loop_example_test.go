package responsestest_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/responses/responsestest"
)

func Example() {
	var rows strings.Builder
	for n := range 200 {
		fmt.Fprintf(&rows, "%d,%d\n", n, n*n)
	}
	document := "n,square\n" + rows.String()

	server := responsestest.NewServer(document, &responsestest.Options{
		MaxOutputTokens: 200,
		Habits:          []responsestest.Habit{responsestest.Copy, responsestest.CopyAfterRemark},
		Script:          responsestest.Sequence(nil, responsestest.RateLimit, responsestest.Broken),
	})
	defer server.Close()
	client := openai.NewClient(option.WithBaseURL(server.URL), option.WithAPIKey("test"))

	loop := continuation.New(&client.Responses, nil)
	res, err := loop.Generate(context.Background(), continuation.Request{Model: "gpt-6-luna", Prompt: "List the squares."})
	fmt.Println(res.Text == document, res.Proven, err)
	// Output: true true <nil>
}
