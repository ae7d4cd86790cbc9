package main

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/unabridged-go/unabridged/responses/responsestest"
)

// simulatedAnswer is what the simulated model says once it has the tool's output.
const simulatedAnswer = "I wrote factors.md, with a row for each of the 200 numbers.\n"

func simulatedModel() *responsestest.Options {
	arguments, _ := json.Marshal(file{Name: "factors.md", Content: factorTable()}) // two strings always encode
	return &responsestest.Options{ToolCalls: []responsestest.ToolCall{{Name: toolName, Arguments: string(arguments)}}}
}

func factorTable() string {
	var md strings.Builder
	md.WriteString("# Prime factors\n\n| Number | Factors |\n|---|---|\n")
	for n := 1000; n <= 1199; n++ {
		fmt.Fprintf(&md, "| %d | %s |\n", n, factors(n))
	}
	return md.String()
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
