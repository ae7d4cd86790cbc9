package continuation_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	oai "github.com/openai/openai-go/v3/responses"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/cost"
	sim "github.com/unabridged-go/unabridged/responses/responsestest"
)

// A dropInUser is code written for openai-go alone, on a client that has the drop-in.
type dropInUser struct {
	*testing.T
	streams, byTransport bool
	opts                 continuation.Options
}

func eachDropInUser(t *testing.T, test func(u *dropInUser)) {
	t.Helper()
	for name, user := range map[string]dropInUser{
		"plain": {}, "streamed": {streams: true},
		"plain transport": {byTransport: true}, "streamed transport": {streams: true, byTransport: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			user.T, user.opts.MaxAttempts = t, 200
			test(&user)
		})
	}
}

func dropInParams(maxTokens int64) oai.ResponseNewParams {
	params := oai.ResponseNewParams{Model: testModel, Input: oai.ResponseNewParamsInputUnion{OfString: param.NewOpt("List the towns.")}}
	if maxTokens > 0 {
		params.MaxOutputTokens = param.NewOpt(maxTokens)
	}
	return params
}

func (u *dropInUser) simulate(document string, opts sim.Options) *sim.Server {
	server := sim.NewServer(document, &opts)
	u.Cleanup(server.Close)
	return server
}

// serve starts a server whose handler is told the number of each request, from 1.
func (u *dropInUser) serve(handle func(w http.ResponseWriter, r *http.Request, n int)) string {
	var count atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, int(count.Add(1))) }))
	u.Cleanup(server.Close)
	return server.URL
}

// proxy starts a server that has relay write the body of each reply of the server behind it.
func (u *dropInUser) proxy(server *sim.Server, relay func(w http.ResponseWriter, r *http.Request, n int, body []byte)) string {
	return u.serve(func(w http.ResponseWriter, r *http.Request, n int) {
		res, err := http.Post(server.URL+r.URL.Path, "application/json", r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer res.Body.Close()
		body, _ := io.ReadAll(res.Body)
		w.Header().Set("Content-Type", res.Header.Get("Content-Type"))
		relay(w, r, n, body)
	})
}

func (u *dropInUser) service(url string, more ...option.RequestOption) *oai.ResponseService {
	dropIn := option.WithMiddleware(continuation.Middleware(&u.opts))
	if u.byTransport {
		dropIn = option.WithHTTPClient(&http.Client{Transport: continuation.Transport(nil, &u.opts)})
	}
	return serviceAt(url, append([]option.RequestOption{dropIn}, more...)...)
}

// get makes a call that must bring a response.
func (u *dropInUser) get(url string, params oai.ResponseNewParams, more ...option.RequestOption) *oai.Response {
	u.Helper()
	response, _, err := u.call(u.Context(), u.service(url, more...), params)
	require.NoError(u, err)
	return response
}

// call also checks what holds of every stream.
func (u *dropInUser) call(ctx context.Context, service *oai.ResponseService, params oai.ResponseNewParams) (*oai.Response, []gjson.Result, error) {
	u.Helper()
	if !u.streams {
		response, err := service.New(ctx, params)
		return response, nil, err
	}
	stream := service.NewStreaming(ctx, params)
	defer stream.Close()
	var events []gjson.Result
	for stream.Next() {
		events = append(events, gjson.Parse(stream.Current().RawJSON()))
	}
	if err := stream.Err(); err != nil {
		return nil, events, err
	}
	requireOneResponse(u, events)
	return new(stream.Current().Response), events, nil
}

// requireOneResponse adds events up as a strict client does, and compares the sum with the terminal event.
func requireOneResponse(t require.TestingT, events []gjson.Result) {
	require.NotEmpty(t, events)
	require.Equal(t, "response.created", events[0].Get("type").Str)
	type openItem struct {
		id, kind, text      string
		parts, annotations  int
		partOpen, completed bool
	}
	var items []*openItem
	var done []string
	for n, e := range events {
		kind := e.Get("type").Str
		require.Equal(t, fmt.Sprint(n), e.Get("sequence_number").Raw, kind)
		require.Equal(t, n == 0, kind == "response.created")
		require.Equal(t, n == len(events)-1, kind == "response.completed" || kind == "response.incomplete" || kind == "response.failed", kind)
		index := e.Get("output_index")
		if !index.Exists() {
			continue
		}
		if kind == "response.output_item.added" {
			require.Len(t, items, int(index.Int()))
			items = append(items, &openItem{id: e.Get("item.id").Str, kind: e.Get("item.type").Str})
		}
		require.Less(t, int(index.Int()), len(items), e.Raw)
		it := items[index.Int()]
		require.False(t, it.completed, e.Raw)
		if it.kind == "reasoning" && kind == "response.output_item.done" {
			it.id = e.Get("item.id").Str // reasoning that led to nothing gives up its place
		}
		require.Equal(t, it.id, e.Get("item_id").Str+e.Get("item.id").Str, e.Raw)
		if part := e.Get("content_index"); part.Exists() {
			require.Equal(t, it.parts, int(part.Int()), e.Raw)
			require.Equal(t, kind != "response.content_part.added", it.partOpen, e.Raw)
		}
		switch kind {
		case "response.content_part.added":
			it.partOpen, it.text, it.annotations = true, "", 0
		case "response.output_text.delta", "response.function_call_arguments.delta", "response.custom_tool_call_input.delta":
			it.text += e.Get("delta").Str
		case "response.output_text.annotation.added":
			require.Equal(t, it.annotations, int(e.Get("annotation_index").Int()))
			it.annotations++
		case "response.output_text.done", "response.function_call_arguments.done", "response.custom_tool_call_input.done":
			require.Equal(t, it.text, e.Get("text").Str+e.Get("arguments").Str+e.Get("input").Str)
		case "response.content_part.done":
			require.Equal(t, it.text, e.Get("part.text").Str)
			require.Len(t, e.Get("part.annotations").Array(), it.annotations)
			it.partOpen, it.parts = false, it.parts+1
		case "response.output_item.done":
			require.False(t, it.partOpen)
			if it.completed = true; e.Get("item.type").Str != "reasoning" {
				done = append(done, e.Get("item").Raw)
			}
		}
	}
	final := events[len(events)-1].Get("response")
	for _, it := range items {
		unfinishedCall := strings.HasSuffix(it.kind, "_call") && final.Get("status").Str == "incomplete"
		require.True(t, it.completed || unfinishedCall, it.id)
	}
	for index, item := range final.Get("output").Array() {
		require.Equal(t, items[index].id, item.Get("id").Str, "an item is where its events said")
	}
	require.JSONEq(t, "["+strings.Join(done, ",")+"]", final.Get(`output.#(type!="reasoning")#`).Raw)
}

// requireWhole checks a response that was continued to its end.
func (u *dropInUser) requireWhole(response *oai.Response, document string) *continuation.Result {
	u.Helper()
	report := continuation.Report(response)
	require.NotNil(u, report)
	require.Empty(u, report.Error)
	require.Equal(u, oai.ResponseStatusCompleted, response.Status)
	require.Equal(u, document, report.Text)
	assert.Equal(u, "null", gjson.Get(response.RawJSON(), "incomplete_details").Raw)
	return report
}

// requirePartial checks a response that could not be finished.
func (u *dropInUser) requirePartial(response *oai.Response, document, cause string) *continuation.Result {
	u.Helper()
	require.Equal(u, oai.ResponseStatusIncomplete, response.Status)
	text := response.OutputText()
	require.NotEmpty(u, text)
	require.True(u, strings.HasPrefix(document, text), text)
	report := continuation.Report(response)
	require.NotNil(u, report)
	require.Contains(u, report.Error, cause)
	assert.False(u, report.Complete)
	assert.NotEmpty(u, report.Parts)
	assert.NotContains(u, response.RawJSON(), testKey)
	return report
}

func usageOfResponse(response *oai.Response) cost.Usage {
	u := response.Usage
	return cost.Usage{
		InputTokens: u.InputTokens, CachedTokens: u.InputTokensDetails.CachedTokens,
		OutputTokens: u.OutputTokens, ReasoningTokens: u.OutputTokensDetails.ReasoningTokens,
	}
}

func outputTypes(response *oai.Response) (types []string) {
	for _, item := range response.Output {
		types = append(types, item.Type)
	}
	return types
}

// A cannedReply is a response with output that the simulated model would never give.
type cannedReply struct {
	cut    bool
	items  []string
	fields string // further members, each with a comma after it
}

// copiedAnchor stands in a canned message for the anchor of its request.
const copiedAnchor = "@ANCHOR@"

// anchorAsked returns the anchor in a request as it stands in a JSON string.
func anchorAsked(request []byte) string {
	_, anchor, _ := strings.Cut(lastMessage(request), "<anchor>")
	anchor, _, _ = strings.Cut(anchor, "</anchor>")
	quoted, _ := json.Marshal(anchor)
	return string(quoted[1 : len(quoted)-1])
}

func cannedMessage(id string, texts ...string) string {
	var parts []string
	for _, text := range texts {
		quoted, _ := json.Marshal(text)
		parts = append(parts, `{"type":"output_text","annotations":[],"text":`+string(quoted)+`}`)
	}
	return fmt.Sprintf(`{"id":%q,"type":"message","role":"assistant","status":"completed","content":[%s]}`, id, strings.Join(parts, ","))
}

func (u *dropInUser) can(replies ...cannedReply) string { return u.serve(cannedHandler(replies...)) }

// cannedHandler gives the replies in turn, streamed on request with a delta for each line.
func cannedHandler(replies ...cannedReply) func(http.ResponseWriter, *http.Request, int) {
	return func(w http.ResponseWriter, r *http.Request, n int) {
		request, _ := io.ReadAll(r.Body)
		reply, status := replies[min(n, len(replies))-1], `"completed"`
		if reply.cut {
			status = `"incomplete","incomplete_details":{"reason":"max_output_tokens"}`
		}
		head := fmt.Sprintf(`"id":"resp_%d","model":%q,"previous_response_id":%q`, n, testModel, gjson.GetBytes(request, "previous_response_id").Str)
		reply.items = slices.Clone(reply.items)
		for i, item := range reply.items {
			reply.items[i] = strings.Replace(item, copiedAnchor, anchorAsked(request), 1)
		}
		response := fmt.Sprintf("{\n%s%s,\n\"status\":%s,\"output\":[\n%s]}", reply.fields, head, status, strings.Join(reply.items, ",\n"))
		if !gjson.GetBytes(request, "stream").Bool() {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, response)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		sequence := 0
		send := func(kind, members string) {
			members = strings.ReplaceAll(members, "\n", "\ndata: ")
			fmt.Fprintf(w, "data: {\"type\":%q,\"sequence_number\":%d,%s}\n\n", kind, sequence, members)
			sequence++
		}
		send("response.created", `"response":{`+head+`,"status":"in_progress"}`)
		send("keepalive", `"note":"still here"`)
		for i, raw := range reply.items {
			streamCannedItem(send, i, gjson.Parse(raw))
		}
		send("response."+gjson.Get(response, "status").Str, `"response":`+response)
	}
}

func streamCannedItem(send func(kind, members string), index int, item gjson.Result) {
	place := fmt.Sprintf(`"output_index":%d,`, index)
	send("response.output_item.added", place+`"item":`+item.Get(`{id,type,role,phase,call_id,name}`).Raw)
	address := place + `"item_id":` + item.Get("id").Raw
	if kind := item.Get("type").Str; kind != "message" {
		send("response."+kind+".progress", address)
	}
	if arguments := item.Get("arguments"); arguments.Exists() {
		send("response.function_call_arguments.delta", address+`,"delta":`+arguments.Raw)
	}
	for i, part := range item.Get("content").Array() {
		address := fmt.Sprintf(`%s,"content_index":%d,`, address, i)
		send("response.content_part.added", address+`"part":{"type":"output_text","text":""}`)
		for line := range strings.Lines(part.Get("text").Str) {
			quoted, _ := json.Marshal(line)
			send("response.output_text.delta", address+`"delta":`+string(quoted))
		}
		for n, annotation := range part.Get("annotations").Array() {
			send("response.output_text.annotation.added", fmt.Sprintf(`%s"annotation_index":%d,"annotation":%s`, address, n, annotation.Raw))
		}
		send("response.output_text.done", address+`"text":`+part.Get("text").Raw)
		send("response.content_part.done", address+`"part":`+part.Raw)
	}
	send("response.output_item.done", place+`"item":`+item.Raw)
}
