package extract

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/unabridged-go/unabridged/cost"
)

func isGeminiCLI(e event) bool {
	switch e.kind {
	case "":
		return isGeminiObject(e)
	case "init":
		return e.has("session_id")
	case "message":
		return e.get("role").Str == "assistant" && e.get("content").Type == gjson.String && e.get("delta").IsBool()
	case "result":
		return e.has("status") && e.has("stats.input_tokens", "stats.total_tokens", "error.type")
	}
	return false
}

// isGeminiObject needs more than "response", which many a model's own answer has.
func isGeminiObject(e event) bool {
	if e.get("response").Type != gjson.String && !hasError(e) {
		cutInResponse := e.only("session_id", "response") && strings.Contains(e.raw, `"response"`) && !gjson.Valid(e.raw)
		return e.has("session_id") && (e.has("stats.models") || cutInResponse)
	}
	return e.has("stats.models") || e.only("session_id", "response", "stats", "error", "warnings") &&
		(e.has("session_id", "stats") || e.has("response") && hasError(e))
}

func parseGeminiCLI(in *Input) Run {
	var run Run
	var text strings.Builder
	ended := false
	for _, e := range in.events {
		switch {
		case e.kind == "" && (isGeminiObject(e) || e.only("response", "error", "warnings") && e.has("response", "error")):
			run, ended = geminiObject(e), true
			text.Reset()
			text.WriteString(e.get("response").Str)
		case e.kind == "init" || e.kind == "message" && e.get("role").Str == "user":
			run, ended = Run{}, false
			text.Reset()
		case e.kind == "message" && e.get("role").Str == "assistant":
			run.Error, ended = "", false
			text.WriteString(e.get("content").Str)
		case e.kind == "error" && e.get("severity").Str != "warning":
			run.Error = cmp.Or(e.get("message").Str, "no message")
		case e.kind == "result":
			ended = true
			run.addGeminiResult(e)
		}
	}
	if run.Text = text.String(); !ended {
		run.markCut(reasonNoEnd)
	}
	return run
}

func geminiError(e event) string {
	return cmp.Or(e.get("error.message").Str, e.get("error.type").Str, e.get("error").Str)
}

func geminiObject(e event) Run {
	var run Run
	if hasError(e) {
		run.Error = cmp.Or(geminiError(e), "no message")
	}
	for _, model := range e.get("stats.models").ForEach {
		if u := model.Get("tokens"); u.IsObject() {
			run.addUsage(cost.Usage{
				InputTokens: cmp.Or(tokens(u, "prompt"), tokens(u, "input", "cached")) + tokens(u, "tool"), CachedTokens: tokens(u, "cached"),
				OutputTokens: tokens(u, "candidates", "thoughts"), ReasoningTokens: tokens(u, "thoughts"),
			})
		}
	}
	return run
}

func (r *Run) addGeminiResult(e event) {
	if status := e.get("status").Str; status != "success" {
		r.Error = cmp.Or(geminiError(e), r.Error, status, "the result has no status")
	}
	if u := e.get("stats"); u.Get("input_tokens").Exists() {
		r.addUsage(cost.Usage{InputTokens: tokens(u, "input_tokens"), CachedTokens: tokens(u, "cached"), OutputTokens: tokens(u, "output_tokens")})
	}
}
