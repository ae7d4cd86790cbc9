package responses_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	oai "github.com/openai/openai-go/v3/responses"

	"github.com/unabridged-go/unabridged/responses"
)

func ExampleProvider_Send() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"id":"resp_1","status":"incomplete","incomplete_details":{"reason":"max_output_tokens"},
			"output":[{"type":"message","content":[{"type":"output_text","text":"Hydrogen, Heli"}]}]}`)
	}))
	defer server.Close()

	// With an openai-go client, pass &client.Responses instead.
	svc := oai.NewResponseService(option.WithBaseURL(server.URL), option.WithAPIKey("test"))
	reply, err := responses.NewProvider(&svc, nil).Send(context.Background(), responses.Request{
		Params: oai.ResponseNewParams{
			Model: "any-model",
			Input: oai.ResponseNewParamsInputUnion{OfString: param.NewOpt("List the chemical elements.")},
		},
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%s: %q\n", reply.FinishReason, reply.Text)
	// Output: length: "Hydrogen, Heli"
}
