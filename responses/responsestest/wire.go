package responsestest

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"strconv"
	"strings"
)

const jsonType = "application/json"

// An object is a JSON object on its way out.
type object map[string]any

// encode returns o on one line, with its line ending.
func (o object) encode() []byte { return []byte(marshal(o) + "\n") }

func marshal(value any) string {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(value); err != nil {
		panic("responsestest: " + err.Error())
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func orNull(s string) any {
	if s == "" {
		return nil
	}
	return s
}

// echo returns the settings that a response repeats.
func (s *Server) echo(p params) object {
	o := object{
		"background": false, "instructions": nil, "max_output_tokens": nil, "metadata": object{},
		"parallel_tool_calls": true, "previous_response_id": nil, "reasoning": object{"effort": nil, "summary": nil},
		"temperature": 1, "text": object{"format": object{"type": "text"}}, "tool_choice": "auto",
		"tools": []object{}, "top_p": 1, "truncation": "disabled",
	}
	for key := range o {
		if p.has(key) {
			o[key] = json.RawMessage(p[key].Raw)
		}
	}
	d := s.opts.Dialect
	o["model"] = cmp.Or(s.opts.Model, strings.Clone(p["model"].Str)) // Not a slice of the body, which would stay in memory.
	o["service_tier"] = cmp.Or(s.opts.ServiceTier, p.tier())
	o["store"] = d.stores() && (!p.has("store") || p["store"].Bool())
	if d.local() {
		o["previous_response_id"], o["background"] = nil, false
	} else if id := p.conversation(); id != "" {
		o["conversation"] = object{"id": id}
	}
	return o
}

// unfinished returns the response as it stands before it has output.
func (d Dialect) unfinished(r *reply, status string) object {
	o := object{"id": r.id, "object": "response", "created_at": r.created, "status": status, "output": []object{}, "model": r.echo["model"]}
	if d != LlamaCpp {
		maps.Copy(o, r.echo)
		maps.Copy(o, object{"completed_at": nil, "error": nil, "incomplete_details": nil, "usage": nil})
	}
	return o
}

// response returns the response in its final state.
func (d Dialect) response(r *reply) object {
	o := d.unfinished(r, r.status)
	output := []object{}
	for _, it := range r.items {
		output = append(output, d.item(it))
	}
	o["output"] = output
	switch {
	case r.fault == NoStatus:
		delete(o, "status")
	case r.reason != "":
		o["incomplete_details"] = object{"reason": r.reason}
	case r.code != "":
		o["error"] = object{"code": r.code, "message": r.message}
	case r.outcome == completed:
		o["completed_at"] = r.created
	}
	if u := r.usage; r.fault != NoUsage && !r.fault.failsAtOnce() {
		o["usage"] = object{
			"input_tokens": u.InputTokens, "output_tokens": u.OutputTokens, "total_tokens": u.InputTokens + u.OutputTokens,
			"input_tokens_details":  object{"cached_tokens": u.CachedTokens, "cache_write_tokens": u.CacheWriteTokens},
			"output_tokens_details": object{"reasoning_tokens": u.ReasoningTokens},
		}
	}
	if d == Azure {
		o["content_filters"] = []object{filterResult("prompt", false), filterResult("completion", r.fault == ContentFilter)}
	}
	return o
}

func filterResult(source string, blocked bool) object {
	severity := "safe"
	if blocked {
		severity = "high"
	}
	return object{
		"source_type": source, "blocked": blocked,
		"content_filter_results": object{"violence": object{"filtered": blocked, "severity": severity}},
	}
}

func (d Dialect) item(it outputItem) object {
	o := object{"id": it.id, "type": it.kind, "status": "completed"}
	if it.cut && !d.local() && d != VLLM {
		o["status"] = "incomplete"
	}
	switch it.kind {
	case "reasoning":
		delete(o, "status")
		o["summary"], o["encrypted_content"] = []object{}, "sealed-"+it.id
	case functionCall, customCall:
		_, key := it.events()
		o["name"], o["call_id"], o[key] = it.name, it.callID, it.text
	default:
		o["role"], o["content"] = "assistant", []object{it.part()}
		if it.phase != "" {
			o["phase"] = it.phase
		}
	}
	return o
}

func (it outputItem) part() object {
	if it.refusal {
		return object{"type": "refusal", "refusal": it.text}
	}
	annotations := []object{}
	for _, a := range it.annotations {
		annotations = append(annotations, a.object())
	}
	return object{"type": "output_text", "text": it.text, "annotations": annotations, "logprobs": []object{}}
}

func (a Annotation) object() object {
	return object{"type": "url_citation", "start_index": a.Start, "end_index": a.End, "url": a.URL, "title": a.Title}
}

func (d Dialect) errorBody(r *rejection) object {
	if d == XAI {
		return object{"code": cmp.Or(r.code, http.StatusText(r.status)), "error": r.message}
	}
	e := object{"message": r.message, "type": r.kind, "param": orNull(r.param), "code": orNull(r.code)}
	if r.code == "" && (d == LlamaCpp || d == VLLM) {
		e["code"] = r.status
	}
	maps.Copy(e, r.extra)
	return object{"error": e}
}

// send writes a whole reply. Its error is dropped: a client that left needs no answer.
func send(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body)
}
