package extract

import (
	"cmp"
	"strings"

	"github.com/unabridged-go/unabridged/cost"
)

func isCodex(e event) bool {
	switch e.kind {
	case "thread.started", "turn.started", "turn.completed", "turn.failed":
		return true
	case "item.started", "item.updated", "item.completed":
		return e.has("item.type")
	}
	return false
}

func parseCodex(in *Input) Run {
	var run Run
	ended := false
	for _, e := range in.events {
		switch e.kind {
		case "turn.started":
			run.Text, run.Error, ended = "", "", false
		case "item.completed":
			if e.get("item.type").Str == "agent_message" {
				run.Text, ended = e.get("item.text").Str, false
			}
		case "error":
			if !ended {
				run.Error = cmp.Or(e.get("message").Str, "no message")
			}
		case "turn.failed":
			run.Error, ended = cmp.Or(e.get("error.message").Str, run.Error, "no message"), true
		case "turn.completed":
			run.Error, ended = "", true
			if u := e.get("usage"); u.IsObject() {
				run.addUsage(cost.Usage{
					InputTokens: tokens(u, "input_tokens"), CachedTokens: tokens(u, "cached_input_tokens"),
					CacheWriteTokens: tokens(u, "cache_write_input_tokens"),
					OutputTokens:     tokens(u, "output_tokens"), ReasoningTokens: tokens(u, "reasoning_output_tokens"),
				})
			}
		}
	}
	if strings.Contains(run.Error, "max_output_tokens") {
		run.markCut("max_output_tokens")
	} else if !ended {
		run.markCut(reasonNoEnd)
	}
	return run
}
