package continuation_test

import (
	"cmp"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/openai/openai-go/v3/option"
	oai "github.com/openai/openai-go/v3/responses"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/format"
)

// TestLive is the one test that calls OpenAI. It costs five cents at most for each format.
func TestLive(t *testing.T) {
	key := os.Getenv("OPENAI_API_KEY")
	if os.Getenv("UNABRIDGED_LIVE") != "1" || key == "" {
		t.Skip("it calls OpenAI and costs money: set UNABRIDGED_LIVE=1 and OPENAI_API_KEY")
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment}
	defer transport.CloseIdleConnections()
	service := oai.NewResponseService(option.WithAPIKey(key), option.WithHTTPClient(&http.Client{Transport: transport}),
		option.WithBaseURL(cmp.Or(os.Getenv("OPENAI_BASE_URL"), "https://api.openai.com/v1")))
	loop := continuation.New(&service, &continuation.Options{MaxAttempts: 20, MaxCost: 5 * cost.Cent})

	// The answers are known, so a record that is lost or doubled at a seam shows.
	var want []string
	for n := 1; n <= 60; n++ {
		want = append(want, strconv.Itoa(n), strconv.Itoa(n*n))
	}
	for f, shape := range map[format.Format]string{
		format.CSV:      "CSV with the header n,square",
		format.JSON:     `a JSON array of objects with the keys "n" and "square"`,
		format.Markdown: "a Markdown table with the columns n and square",
	} {
		t.Run(f.String(), func(t *testing.T) {
			res, err := loop.Generate(t.Context(), continuation.Request{
				Model: cmp.Or(os.Getenv("UNABRIDGED_LIVE_MODEL"), testModel), Format: f, MaxOutputTokens: 120,
				Prompt: "Write each whole number from 1 to 60 and its square, with no thousands separator, as " + shape + ". Write nothing else.",
			})
			for _, a := range res.Attempts {
				t.Logf("attempt %d: %s, %s, usage %+v %s", a.Number, a.History, a.FinishReason, a.Usage, a.Problem)
			}
			for _, seam := range res.Seams {
				t.Logf("seam at %s: %s (%s), removed %q", seam.Place, seam.Verdict, seam.Reason, seam.Removed)
			}
			t.Logf("cost: %v", res.Cost)
			require.NoError(t, err)
			assert.True(t, res.Continued)
			assert.Equal(t, chain, res.History, "the server goes on from a cut response")
			assert.Equal(t, want, regexp.MustCompile(`\d+`).FindAllString(res.Text, -1))
		})
	}
}
