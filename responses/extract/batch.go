package extract

import (
	"cmp"
	"context"
	"slices"
)

// isBatchLine knows a result of OpenAI's (and so Azure's, Groq's and Mistral's), Anthropic's, Bedrock's or Gemini's batches.
func isBatchLine(e event) bool {
	switch {
	case e.has("custom_id"):
		return e.has("response.body", "response.status_code", "result.type", "error.code", "error.message")
	case e.has("modelInput"):
		return e.has("modelOutput", "error")
	}
	return e.has("response.candidates.0.content", "response.usageMetadata", "response.promptFeedback") || e.has("key") && e.has("error.code") && e.only("key", "error")
}

// fromBatch reads the reply that a line holds.
func fromBatch(ctx context.Context, in *Input) (Result, error) {
	i := slices.IndexFunc(in.events, isBatchLine)
	switch {
	case i < 0:
		return Result{}, brokenEnvelope(in, isBatchLine)
	case count(in.events, isBatchLine) > 1 || slices.ContainsFunc(in.broken, isBatchLine):
		return Result{}, errSeveralReplies
	}
	line := in.events[i]
	body := cmp.Or(line.get("response.body").Raw, line.get("result.message").Raw, line.get("modelOutput").Raw, line.get("response").Raw)
	switch outcome := line.get("result.type").Str; {
	case hasError(line):
		return Result{}, bodyError(line)
	case outcome == "errored":
		return Result{}, bodyError(newEvent(line.get("result").Raw))
	case outcome != "" && outcome != "succeeded":
		return Result{}, fail(CodeFailed, "the request was not run: %s", outcome)
	case line.get("response.status_code").Int() >= 400:
		return Result{}, bodyError(newEvent(body))
	}
	inner := &Input{value: body, maxSize: in.maxSize}
	if err := inner.load(); err != nil {
		return Result{}, err
	}
	for _, e := range append(providers(), chatEnvelope.extractor(), Extractor{Extract: fromErrorBody}, Extractor{Extract: fromCompletion}) {
		if res, err := e.Extract(ctx, inner); err != nil || !blank(res.Text) {
			return res, err
		}
	}
	return Result{}, errForeign
}
