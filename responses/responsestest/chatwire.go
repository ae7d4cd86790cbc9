package responsestest

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// chatField returns the key of a Chat Completions message that holds an item's text, and that text.
func (r *reply) chatField(it outputItem) (key, text string) {
	switch {
	case it.kind == "reasoning":
		return "reasoning_content", strings.Repeat("Hmm ", int(r.usage.ReasoningTokens))
	case it.phase == "commentary":
		return "reasoning_content", it.text
	case it.refusal:
		return "refusal", it.text
	}
	return "content", r.prefill.echo + it.text
}

// chatCall returns the key of a tool call's details, and that of its text in them.
func (it outputItem) chatCall() (kind, key string) {
	if it.kind == customCall {
		return "custom", "input"
	}
	return "function", "arguments"
}

func (it outputItem) toolCall(text string) object {
	kind, key := it.chatCall()
	return object{"id": it.callID, "type": kind, kind: object{"name": it.name, key: text}}
}

func (r *reply) finishReason() any {
	switch {
	case r.fault == NoStatus:
		return nil
	case r.fault == ContentFilter:
		return "content_filter"
	case r.fault == OtherIncomplete:
		return "insufficient_system_resource"
	case r.fault == Cancelled:
		return "abort"
	case r.outcome == atTheCap:
		return "length"
	case len(r.items) > 0 && isCall(r.items[len(r.items)-1].kind):
		return "tool_calls"
	}
	return "stop"
}

func (r *reply) chatUsage() object {
	u := r.usage
	return object{
		"prompt_tokens": u.InputTokens, "completion_tokens": u.OutputTokens, "total_tokens": u.InputTokens + u.OutputTokens,
		"prompt_tokens_details":     object{"cached_tokens": u.CachedTokens, "cache_write_tokens": u.CacheWriteTokens},
		"completion_tokens_details": object{"reasoning_tokens": u.ReasoningTokens},
	}
}

func (r *reply) chatHead(kind string, choices ...object) object {
	return object{
		"id": r.id, "object": kind, "created": r.created, "model": r.echo["model"], "service_tier": r.echo["service_tier"],
		"choices": append([]object{}, choices...),
	}
}

func (r *reply) failure() object {
	return object{"error": object{"type": r.code, "code": r.code, "message": r.message, "param": nil}}
}

// completion returns r as a Chat Completions object.
func (r *reply) completion() object {
	if r.status == "failed" {
		return r.failure()
	}
	message := object{"role": "assistant", "content": nil, "refusal": nil}
	var calls []object
	for _, it := range r.items {
		if isCall(it.kind) {
			calls = append(calls, it.toolCall(it.text))
			message["tool_calls"] = calls
			continue
		}
		key, text := r.chatField(it)
		before, _ := message[key].(string)
		message[key] = before + text
	}
	o := r.chatHead("chat.completion", object{"index": 0, "message": message, "finish_reason": r.finishReason(), "logprobs": nil})
	if r.fault != NoUsage {
		o["usage"] = r.chatUsage()
	}
	return o
}

// sendChunks writes r as the chunks of a Chat Completions stream.
func (st *stream) sendChunks(ctx context.Context, r *reply) {
	data := func(o object) { _, _ = fmt.Fprintf(st.out, "data: %s\n", o.encode()) }
	if !r.fault.failsAtOnce() {
		data(r.chunk(object{"role": "assistant", "content": ""}, nil))
	}
	calls := 0
	for i, it := range r.items {
		key, text := r.chatField(it)
		delta := object{key: gap}
		if isCall(it.kind) {
			call := it.toolCall("")
			call["index"] = calls
			data(r.chunk(object{"tool_calls": []object{call}}, nil))
			kind, key := it.chatCall()
			delta, text = object{"tool_calls": []object{{"index": calls, kind: object{key: gap}}}}, it.text
			calls++
		}
		st.deltas(ctx, text, i == len(r.items)-1, filler(r.chunk(delta, nil)))
	}
	switch {
	case ctx.Err() != nil || r.fault.interrupts():
		return
	case r.status == "failed":
		data(r.failure())
		return
	}
	data(r.chunk(object{}, r.finishReason()))
	if r.fault == LostTerminalEvent {
		return
	}
	if r.tellsUsage && r.fault != NoUsage {
		last := r.chatHead("chat.completion.chunk")
		last["usage"] = r.chatUsage()
		data(last)
	}
	_, _ = st.out.WriteString("data: [DONE]\n\n")
}

func (r *reply) chunk(delta object, finishReason any) object {
	return r.chatHead("chat.completion.chunk", object{"index": 0, "delta": delta, "finish_reason": finishReason})
}

// gap marks the place of the text in a chunk that is encoded once for all of an item's deltas.
const gap = "\x00"

func filler(chunk object) func([]byte, string) []byte {
	head, tail, _ := strings.Cut("data: "+marshal(chunk)+"\n\n", marshal(gap))
	return func(b []byte, text string) []byte {
		b, _ = jsontext.AppendQuote(append(b, head...), text) // Invalid UTF-8 is replaced.
		return append(b, tail...)
	}
}
