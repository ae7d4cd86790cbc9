package wire

import "github.com/unabridged-go/unabridged/cost"

// readUsage returns nil unless both token counts are there: half a bill is an unknown bill.
// The Chat Completions names are read too, since bridges pass them through.
func readUsage(c *cursor) *cost.Usage {
	var usage cost.Usage
	var hasInput, hasOutput bool
	c.members(func(key []byte) {
		switch string(key) {
		case "input_tokens", "prompt_tokens":
			if n, ok := c.count(); ok && n >= usage.InputTokens {
				usage.InputTokens, hasInput = n, true
			}
		case "output_tokens", "completion_tokens":
			if n, ok := c.count(); ok && n >= usage.OutputTokens {
				usage.OutputTokens, hasOutput = n, true
			}
		case "input_tokens_details", "prompt_tokens_details":
			readInputDetails(c, &usage)
		case "output_tokens_details", "completion_tokens_details":
			c.member("reasoning_tokens", func() { usage.ReasoningTokens, _ = c.count() })
		default:
			c.skip()
		}
	})
	if !hasInput || !hasOutput {
		return nil
	}
	return &usage
}

func readInputDetails(c *cursor, usage *cost.Usage) {
	c.members(func(key []byte) {
		switch string(key) {
		case "cached_tokens":
			usage.CachedTokens, _ = c.count()
		case "cache_write_tokens":
			usage.CacheWriteTokens, _ = c.count()
		case "cache_write_tokens_details":
			c.member("ttl_12h_tokens", func() { usage.CacheWrite12hTokens, _ = c.count() })
		default:
			c.skip()
		}
	})
}

// readWebSearches reads "tool_usage".
func readWebSearches(c *cursor) (searches *int64) {
	c.member("web_search", func() {
		c.member("num_requests", func() {
			if n, ok := c.count(); ok {
				searches = &n
			}
		})
	})
	return searches
}

// countSearches adds the searches that are billed by the call to the usage. Opening a page is not one.
func (r *Response) countSearches() {
	if r.Usage == nil {
		return
	}
	var web, file int64
	for i := range r.Items {
		switch item := &r.Items[i]; {
		case item.Status != "completed" && item.Status != "":
		case item.Type == "web_search_call" && (item.action == "search" || item.action == ""):
			web++
		case item.Type == "file_search_call":
			file++
		}
	}
	if r.webSearches != nil {
		web = *r.webSearches
	}
	r.Usage.WebSearchCalls, r.Usage.FileSearchCalls = web, file
}
