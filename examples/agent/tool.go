package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/openai/openai-go/v3"
	oai "github.com/openai/openai-go/v3/responses"

	"github.com/unabridged-go/unabridged/responses"
)

const toolName = "factorise"

var factorTool = oai.ToolUnionParam{OfFunction: &oai.FunctionToolParam{
	Name:        toolName,
	Description: openai.String("Gives the prime factors of each number in a range."),
	Strict:      openai.Bool(true),
	Parameters: map[string]any{
		"type":                 "object",
		"properties":           json.RawMessage(`{"from":{"type":"integer"},"to":{"type":"integer"}}`),
		"required":             []string{"from", "to"},
		"additionalProperties": false,
	},
}}

// callTool checks the arguments, which a model wrote, and runs the tool.
func callTool(call responses.ToolCall) (string, error) {
	if call.Name != toolName {
		return "", fmt.Errorf("there is no tool %q", call.Name)
	}
	var span struct{ From, To int }
	if err := json.Unmarshal([]byte(call.Arguments), &span); err != nil {
		return "", err
	}
	if span.From < 2 || span.To < span.From || span.To > 1e6 || span.To-span.From >= 200 {
		return "", errors.New("give a range of at most 200 numbers between 2 and 1000000")
	}
	var out strings.Builder
	for n := span.From; n <= span.To; n++ {
		fmt.Fprintf(&out, "%d = %s\n", n, factors(n))
	}
	return out.String(), nil
}

func factors(n int) string {
	var primes []string
	for p := 2; n > 1; p++ {
		for ; n%p == 0; n /= p {
			primes = append(primes, strconv.Itoa(p))
		}
	}
	return strings.Join(primes, " × ")
}

// factorTable is what the simulated model answers once it has the tool's output.
func factorTable() string {
	var md strings.Builder
	md.WriteString("# Prime factors\n\n| Number | Factors |\n|---|---|\n")
	for n := 1000; n <= 1099; n++ {
		fmt.Fprintf(&md, "| %d | %s |\n", n, factors(n))
	}
	return md.String()
}
