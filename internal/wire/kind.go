package wire

// TextDelta is the type of the event that brings text.
const TextDelta = "response.output_text.delta"

// ChatChunk is the type given to a chunk of Chat Completions, which has none of its own.
const ChatChunk = "chat.completion.chunk"

// IsHead reports whether an event of this type carries a response that has not ended.
func IsHead(kind string) bool {
	return kind == "response.created" || kind == "response.queued" || kind == "response.in_progress"
}

// IsTerminal reports whether an event of this type carries the final response.
func IsTerminal(kind string) bool {
	switch kind {
	case "response.completed", "response.incomplete", "response.failed", "response.cancelled", "response.done":
		return true
	}
	return false
}

// IsError reports whether an event of this type reports a failure.
func IsError(kind string) bool { return kind == "error" || kind == "response.error" }

func isHeartbeat(kind string) bool { return kind == "keepalive" || kind == "ping" }
