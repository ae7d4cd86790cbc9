package cost

import "math"

// Usage counts what one or more calls are billed for.
type Usage struct {
	// InputTokens is all input, the cached and the cache-written included.
	InputTokens int64 `json:"input_tokens"`
	// CachedTokens is the part of InputTokens that was read from the prompt cache.
	CachedTokens int64 `json:"cached_tokens"`
	// CacheWriteTokens is the part of InputTokens that was written to the prompt cache.
	CacheWriteTokens int64 `json:"cache_write_tokens"`
	// CacheWrite12hTokens is the part of CacheWriteTokens that is kept for twelve hours.
	CacheWrite12hTokens int64 `json:"cache_write_12h_tokens"`
	// OutputTokens is all output, reasoning included.
	OutputTokens int64 `json:"output_tokens"`
	// ReasoningTokens is the part of OutputTokens that went on reasoning.
	ReasoningTokens int64 `json:"reasoning_tokens"`
	// WebSearchCalls is the number of billable web searches.
	WebSearchCalls int64 `json:"web_search_calls"`
	// FileSearchCalls is the number of file searches.
	FileSearchCalls int64 `json:"file_search_calls"`
}

// Add returns the sum of u and v. A negative count is taken as zero, and a sum too large for an
// int64 stays at the largest one.
func (u Usage) Add(v Usage) Usage {
	return Usage{
		InputTokens:         sum(u.InputTokens, v.InputTokens),
		CachedTokens:        sum(u.CachedTokens, v.CachedTokens),
		CacheWriteTokens:    sum(u.CacheWriteTokens, v.CacheWriteTokens),
		CacheWrite12hTokens: sum(u.CacheWrite12hTokens, v.CacheWrite12hTokens),
		OutputTokens:        sum(u.OutputTokens, v.OutputTokens),
		ReasoningTokens:     sum(u.ReasoningTokens, v.ReasoningTokens),
		WebSearchCalls:      sum(u.WebSearchCalls, v.WebSearchCalls),
		FileSearchCalls:     sum(u.FileSearchCalls, v.FileSearchCalls),
	}
}

// TotalTokens returns input and output together.
func (u Usage) TotalTokens() int64 { return sum(u.InputTokens, u.OutputTokens) }

// fault says why the counts cannot all be true, or returns "".
func (u Usage) fault() string {
	switch {
	case u != u.Add(Usage{}):
		return "the usage has a negative count"
	case u.CachedTokens > u.InputTokens-u.CacheWriteTokens:
		return "the usage has more cached and cache-written tokens than input tokens"
	case u.CacheWrite12hTokens > u.CacheWriteTokens:
		return "the usage has more twelve-hour cache writes than cache writes"
	case u.ReasoningTokens > u.OutputTokens:
		return "the usage has more reasoning tokens than output tokens"
	}
	return ""
}

// sum adds two quantities that should not be negative, without wrapping round.
func sum[T ~int64](a, b T) T {
	if s := max(a, 0) + max(b, 0); s >= 0 {
		return s
	}
	return math.MaxInt64
}

// Call is one request to be priced.
type Call struct {
	// Model is the model that the reply names, which is often a dated snapshot.
	Model string `json:"model"`
	// Tier is the service_tier of the final reply. Empty and "auto" are priced as "default",
	// and "fast" as "priority".
	Tier string `json:"tier,omitempty"`
	// CompletionWindow is the request's background_options.completion_window, if any: "2h", "8h".
	CompletionWindow string `json:"completion_window,omitempty"`
	// WebSearchPreview says that the searches were made by the web_search_preview tool.
	WebSearchPreview bool `json:"web_search_preview,omitempty"`
	// Unpriced names anything else that is billed and that Usage does not count, such as
	// "code_interpreter_call". It makes the cost a lower bound.
	Unpriced string `json:"unpriced,omitempty"`
	// Usage is nil when the reply had none.
	Usage *Usage `json:"usage"`
}
