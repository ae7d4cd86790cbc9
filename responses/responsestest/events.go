package responsestest

import (
	"context"
	"fmt"
	"maps"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// sendEvents writes r as the events of the Responses API.
func (st *stream) sendEvents(ctx context.Context, r *reply) {
	begun := st.Dialect.unfinished(r, "in_progress")
	st.event("response.created", object{"response": begun})
	st.event("response.in_progress", object{"response": begun})
	for i, it := range r.items {
		last := i == len(r.items)-1
		st.begin(i, it)
		st.deltas(ctx, it.text, last, st.delta(i, it))
		if ctx.Err() != nil || r.fault.interrupts() && last {
			return
		}
		st.finish(i, it)
	}
	if r.fault == QuotaInStream {
		st.event("error", r.failure())
	}
	if !r.fault.interrupts() && r.fault != LostTerminalEvent {
		st.event(st.terminal(r), object{"response": st.Dialect.response(r)})
	}
}

func (st *stream) terminal(r *reply) string {
	switch {
	case r.status == "failed":
		return "response.failed"
	case r.outcome == completed || r.fault == NoStatus || st.Dialect == VLLM:
		return "response.completed"
	}
	return "response.incomplete" // There is no event for a cancelled response.
}

// begin sends an item up to its first delta.
func (st *stream) begin(index int, it outputItem) {
	empty := it
	empty.text, empty.annotations = "", nil
	added := st.Dialect.item(empty)
	switch it.kind {
	case "reasoning":
		added["encrypted_content"] = "sealed-" // Only the finished item has all of it.
	case "message":
		added["status"], added["content"] = "in_progress", []object{}
	default:
		added["status"] = "in_progress"
	}
	st.event("response.output_item.added", object{"output_index": index, "item": added})
	if it.kind == "message" {
		st.event("response.content_part.added", it.address(index, object{"part": empty.part()}))
	}
}

// finish sends the events that follow an item's deltas.
func (st *stream) finish(index int, it outputItem) {
	for n, a := range it.annotations {
		st.event("response.output_text.annotation.added", it.address(index, object{"annotation_index": n, "annotation": a.object()}))
	}
	if name, key := it.events(); it.kind != "reasoning" {
		st.event(name+".done", it.address(index, object{key: it.text}))
	}
	if it.kind == "message" {
		st.event("response.content_part.done", it.address(index, object{"part": it.part()}))
	}
	st.event("response.output_item.done", object{"output_index": index, "item": st.Dialect.item(it)})
}

// events returns the stem of an item's delta and done events, and the latter's key.
func (it outputItem) events() (name, key string) {
	switch {
	case it.kind == customCall:
		return "response.custom_tool_call_input", "input"
	case it.kind == functionCall:
		return "response.function_call_arguments", "arguments"
	case it.refusal:
		return "response.refusal", "refusal"
	}
	return "response.output_text", "text"
}

// address returns fields with the keys that say which item they are about.
func (it outputItem) address(index int, fields object) object {
	maps.Copy(fields, object{"item_id": it.id, "output_index": index})
	if it.kind == "message" {
		fields["content_index"] = 0
	}
	return fields
}

// delta returns what appends an item's delta events. That does not allocate, so that a benchmark measures the client.
func (st *stream) delta(index int, it outputItem) func([]byte, string) []byte {
	name, key := it.events()
	head := fmt.Sprintf("event: %[1]s.delta\ndata: {\"type\":\"%[1]s.delta\",", name)
	middle := fmt.Sprintf(`"item_id":%q,`, it.id)
	numbered := st.Dialect != LlamaCpp
	if numbered {
		head += `"sequence_number":`
		middle = fmt.Sprintf(`,%s"output_index":%d,`, middle, index)
	}
	if numbered && it.kind == "message" {
		middle += `"content_index":0,`
	}
	middle += `"delta":`
	end := "}\n\n"
	if numbered && key == "text" {
		end = `,"logprobs":[]` + end
	}
	return func(b []byte, text string) []byte {
		if b = append(b, head...); numbered {
			b = strconv.AppendInt(b, int64(st.sequence), 10)
		}
		st.sequence++
		b, _ = jsontext.AppendQuote(append(b, middle...), text) // Invalid UTF-8 is replaced.
		return append(b, end...)
	}
}

func (st *stream) event(name string, fields object) {
	fields["type"], fields["sequence_number"] = name, st.sequence
	st.sequence++
	if st.Dialect == LlamaCpp {
		delete(fields, "sequence_number")
		delete(fields, "output_index")
		delete(fields, "content_index")
	}
	_, _ = fmt.Fprintf(st.out, "event: %s\ndata: %s\n", name, fields.encode())
}
