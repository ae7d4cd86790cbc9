package otel_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/continuation/otel"
	"github.com/unabridged-go/unabridged/responses/responsestest"
)

func Example() {
	server := responsestest.NewServer(strings.Join(lines(30), ""), nil)
	defer server.Close()
	client := openai.NewClient(option.WithBaseURL(server.URL), option.WithAPIKey("simulated"))
	exporter := tracetest.NewInMemoryExporter()
	tracers := sdktrace.NewTracerProvider(sdktrace.WithSyncer(exporter))

	observer, err := otel.New(&otel.Options{TracerProvider: tracers})
	if err != nil {
		fmt.Println(err)
		return
	}
	loop := continuation.New(&client.Responses, &continuation.Options{Observer: observer})

	req := continuation.Request{Model: "gpt-6-luna", Prompt: "List the squares.", MaxOutputTokens: 150}
	if _, err := loop.Generate(context.Background(), req); err != nil {
		fmt.Println(err)
	}
	for _, span := range exporter.GetSpans() {
		fmt.Println(span.Name)
	}
	// Output:
	// chat gpt-6-luna
	// chat gpt-6-luna
	// invoke_workflow generation
}
