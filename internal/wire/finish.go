package wire

import (
	"errors"
	"slices"
	"strings"
)

// Finish reasons.
const (
	Stop          = "stop"
	Length        = "length"
	ToolCalls     = "tool_calls"
	ContentFilter = "content_filter"
	Incomplete    = "incomplete"
	Failed        = "error"
	None          = "none"
)

// Limit is what the request says about the length of the output. The zero value says nothing.
type Limit struct {
	MaxOutputTokens int64
	// TrustCompleted turns off taking a reply that ends exactly at the cap as cut.
	TrustCompleted bool
}

// Ending says why a response ended, and what it leaves for the caller to do.
type Ending struct {
	Reason   string
	Inferred bool   // Length was inferred from the token count
	Calls    []Item // whole calls for the caller to run
	CutCall  *Item  // a call for the caller that was cut, and is not in Calls
}

// Finish derives the finish reason, which the Responses API does not send.
func (r *Response) Finish(limit Limit) Ending {
	end := Ending{Reason: r.statedReason()}
	normal := end.Reason == Stop || end.Reason == ToolCalls || (end.Reason == None && !r.Pending())
	atCap := normal && r.GatewayFinish == "" && r.atCap(limit)

	endsInCall := false
	for i, item := range r.Items {
		last := i == len(r.Items)-1
		switch {
		case !r.forCaller(&item):
		case item.cut(last && (atCap || !normal), last && atCap):
			end.CutCall = &r.Items[i]
		default:
			end.Calls, endsInCall = append(end.Calls, item), last
		}
	}

	switch {
	case atCap && !endsInCall:
		end.Reason, end.Inferred = Length, true
	case normal && end.CutCall != nil:
		end.Reason = Length
	case normal && len(end.Calls) > 0:
		end.Reason = ToolCalls
	}
	return end
}

// statedReason is the reason by the server's own words. Where they disagree, the sign of trouble wins.
func (r *Response) statedReason() string {
	gateway := strings.ToLower(r.GatewayFinish)
	switch {
	case r.Error != nil || r.Status == "failed" || gateway == "error":
		return Failed
	case r.Pending():
		return None
	case r.IncompleteReason == ContentFilter || gateway == ContentFilter:
		return ContentFilter
	case r.Status != "" && r.Status != "completed" && r.Status != "incomplete":
		return Incomplete
	case meansLength(r.IncompleteReason) || meansLength(gateway):
		return Length
	case r.Status == "incomplete" && r.IncompleteReason == "" && (len(r.Items) > 0 || r.Usage != nil):
		return Length // bridges from Chat Completions say no more of a cut
	case r.Status == "incomplete" || r.IncompleteReason != "" || gateway == Incomplete:
		return Incomplete
	case gateway == ToolCalls:
		return ToolCalls
	case r.Status == "" && gateway == "":
		return None
	}
	return Stop
}

func meansLength(reason string) bool {
	return reason == "max_output_tokens" || reason == "max_tokens" || reason == Length || reason == "model_length"
}

// atCap reports whether the output ends exactly at the cap. Hosted tools make the count meaningless.
func (r *Response) atCap(limit Limit) bool {
	if limit.TrustCompleted || r.Usage == nil {
		return false
	}
	isCap := func(used int64) bool { return used > 0 && (used == limit.MaxOutputTokens || used == r.MaxOutputTokens) }
	if !isCap(r.Usage.OutputTokens) && !isCap(r.statedOutput) {
		return false
	}
	return !slices.ContainsFunc(r.Items, func(item Item) bool {
		return strings.HasSuffix(item.Type, "_call") && !r.forCaller(&item)
	})
}

func (r *Response) hasCall() bool {
	return slices.ContainsFunc(r.Items, func(item Item) bool { return r.forCaller(&item) })
}

// forCaller reports whether the item asks the caller to act. A call that the server answered itself does not.
func (r *Response) forCaller(it *Item) bool {
	switch it.Type {
	case "function_call", "custom_tool_call", "computer_call", "local_shell_call", "apply_patch_call", "mcp_approval_request":
	case "shell_call":
		if it.environment != "" && it.environment != "local" {
			return false
		}
	case "tool_search_call":
		return it.execution == "client"
	default:
		return false
	}
	for i := range r.Items {
		if other := &r.Items[i]; it.CallID != "" && other.CallID == it.CallID && strings.HasSuffix(other.Type, "_output") {
			return false
		}
	}
	return true
}

// cut reports whether a call is unfinished. atBreak says that the response broke off at this item,
// and unreported that the server did not say so, which makes the item's own status worthless.
func (it *Item) cut(atBreak, unreported bool) bool {
	switch {
	case it.Status == "incomplete":
		return true
	case it.Type == "custom_tool_call":
		return atBreak || it.Status == "in_progress" // free text has no end mark to check
	case it.Type != "function_call":
		return unreported || (atBreak && it.Status == "in_progress")
	case it.Arguments == "":
		return atBreak || it.Status == "in_progress"
	}
	err := Validate([]byte(it.Arguments))
	return errors.Is(err, ErrCut) || (atBreak && err != nil)
}
