package continuation_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	oai "github.com/openai/openai-go/v3/responses"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/unabridged-go/unabridged/continuation"
	sim "github.com/unabridged-go/unabridged/responses/responsestest"
)

// editing starts a proxy that changes the replies of the server. Edit gets the data of a stream's events,
// or a plain body as the only one.
func (u *dropInUser) editing(server *sim.Server, edit func(n int, events []string) []string) string {
	return u.proxy(server, func(w http.ResponseWriter, _ *http.Request, n int, body []byte) {
		if gjson.ValidBytes(body) {
			fmt.Fprint(w, edit(n, []string{string(body)})[0])
			return
		}
		var events []string
		for _, match := range regexp.MustCompile(`(?m)^data: (.*)$`).FindAllStringSubmatch(string(body), -1) {
			events = append(events, match[1])
		}
		for _, data := range edit(n, events) {
			fmt.Fprintf(w, "data: %s\n\n", data)
		}
	})
}

func TestDropInMendsAStreamOutOfSequence(t *testing.T) {
	u := &dropInUser{T: t, streams: true, opts: continuation.Options{MaxAttempts: 50}}
	for _, fault := range []sim.Fault{sim.LostEvent, sim.DoubledEvent, sim.SwappedEvents, sim.LostTerminalEvent} {
		for _, maxTokens := range []int64{0, 150} {
			for _, script := range [][]sim.Behavior{{fault}, {nil, fault}} {
				response := u.get(u.simulate(table(40), sim.Options{Script: sim.Sequence(script...)}).URL, dropInParams(maxTokens))
				assert.Equal(t, oai.ResponseStatusCompleted, response.Status, fault)
				assert.Equal(t, table(40), response.OutputText(), fault)
			}
		}
	}
}

func TestDropInNeverCompletesWithWrongText(t *testing.T) {
	u := &dropInUser{T: t, streams: true, opts: continuation.Options{MaxAttempts: 50}}
	whole := map[bool]int{}
	for _, maxTokens := range []int64{0, 60} {
		for _, faulty := range []int{1, 2} {
			for _, fromEnd := range []int{5, 6, 20} {
				// With no sequence numbers, only the terminal event shows that a delta was lost.
				url := u.editing(u.simulate(table(15), sim.Options{}), func(n int, events []string) (kept []string) {
					for i, data := range events {
						if data, _ = sjson.Delete(data, "sequence_number"); n != faulty || i != len(events)-fromEnd {
							kept = append(kept, data)
						}
					}
					return kept
				})
				stream, text := u.service(url).NewStreaming(t.Context(), dropInParams(maxTokens)), ""
				for stream.Next() {
					text += stream.Current().Delta
				}
				require.NoError(t, stream.Err())
				response := new(stream.Current().Response)
				assert.Equal(t, text, response.OutputText())
				if whole[text == table(15)]++; text == table(15) {
					assert.Equal(t, oai.ResponseStatusCompleted, response.Status)
				} else {
					assert.Equal(t, oai.ResponseStatusIncomplete, response.Status)
					assert.Contains(t, continuation.Report(response).Error, "not what the model wrote")
				}
			}
		}
	}
	assert.Len(t, whole, 2, "text that was passed on cannot be mended, and other text can")
}

// tokensOf gives text a token for every five bytes, whose log probability tells the reply.
func tokensOf(text string, reply int) string {
	entries := []map[string]any{}
	for ; text != ""; text = text[min(5, len(text)):] {
		var values []int
		for _, b := range []byte(text[:min(5, len(text))]) {
			values = append(values, int(b))
		}
		entries = append(entries, map[string]any{"token": text[:len(values)], "bytes": values, "logprob": -reply, "top_logprobs": []int{}})
	}
	raw, _ := json.Marshal(entries)
	return string(raw)
}

// addLogprobs is an edit that gives tokens to every text of either API.
func addLogprobs(n int, events []string) []string {
	for i := range events {
		for text, tokens := range map[string]string{
			"delta": "logprobs", "output.0.content.0.text": "output.0.content.0.logprobs", "response.output.0.content.0.text": "response.output.0.content.0.logprobs",
			"choices.0.message.content": "choices.0.logprobs", "choices.0.delta.content": "choices.0.logprobs",
		} {
			if value := gjson.Get(events[i], text).Str; value != "" && strings.HasPrefix(text, "choices") {
				events[i], _ = sjson.SetRaw(events[i], tokens, `{"content":`+tokensOf(value, n)+"}")
			} else if value != "" {
				events[i], _ = sjson.SetRaw(events[i], tokens, tokensOf(value, n))
			}
		}
	}
	return events
}

// requireTokens checks that entries spell the document, and that every reply gave some, in order.
func requireTokens(t *testing.T, entries []gjson.Result, document string, replies int) {
	t.Helper()
	var spelt []byte
	reply := 1
	for _, entry := range entries {
		for _, b := range entry.Get("bytes").Array() {
			spelt = append(spelt, byte(b.Int()))
		}
		require.Contains(t, []int{reply, reply + 1}, -int(entry.Get("logprob").Int()))
		reply = -int(entry.Get("logprob").Int())
	}
	require.Equal(t, document, string(spelt))
	require.Equal(t, replies, reply)
}

func TestDropInKeepsLogprobs(t *testing.T) {
	eachDropInUser(t, func(u *dropInUser) {
		for _, document := range []string{table(30), essay(8), catalogue(25)} {
			for _, habit := range []sim.Habit{sim.Copy, sim.CopyAfterRemark, sim.CopyFromEarlier} {
				server := u.simulate(document, sim.Options{Habits: []sim.Habit{habit}, DeltaSize: 12})
				response, events, err := u.call(u.Context(), u.service(u.editing(server, addLogprobs)), dropInParams(110))
				require.NoError(u, err)
				replies := len(u.requireWhole(response, document).Seams) + 1
				requireTokens(u.T, gjson.Get(response.RawJSON(), "output.0.content.0.logprobs").Array(), document, replies)
				var inDeltas []gjson.Result
				for _, e := range events {
					if e.Get("type").Str == "response.output_text.delta" {
						inDeltas = append(inDeltas, e.Get("logprobs").Array()...)
					}
				}
				if u.streams {
					requireTokens(u.T, inDeltas, document, replies)
				}
			}
		}
	})
}

func TestDropInKeepsTheServersOutputIndex(t *testing.T) {
	u := &dropInUser{T: t}
	url := u.editing(u.simulate(table(30), sim.Options{}), func(_ int, events []string) []string {
		for i := range events {
			events[i] = strings.Replace(events[i], `"output_index":0`, `"output_index":1`, 1)
		}
		return events
	})
	stream, indexes := u.service(url).NewStreaming(t.Context(), dropInParams(100)), map[string]bool{}
	for stream.Next() {
		indexes[gjson.Get(stream.Current().RawJSON(), "output_index").Raw] = true
	}
	u.requireWhole(new(stream.Current().Response), table(30))
	assert.Equal(t, map[string]bool{"": true, "1": true}, indexes)
}

func TestDropInGivesThePlaceOfReasoningThatLedToNothing(t *testing.T) {
	u := &dropInUser{T: t, streams: true}
	thought := func(id string) string { return `{"id":"` + id + `","type":"reasoning","summary":[]}` }
	url := u.can(
		cannedReply{cut: true, items: []string{thought("rs_1")}},
		cannedReply{items: []string{thought("rs_2"), cannedMessage("msg_2", table(3))}},
	)
	response, events, err := u.call(t.Context(), u.service(url), dropInParams(50))
	require.NoError(t, err)
	assert.Equal(t, "response.reasoning.progress", events[3].Get("type").Str, "it was streamed")
	assert.Equal(t, `["rs_2","msg_2"]`, gjson.Get(response.RawJSON(), "output.#.id").Raw)
}

func TestDropInRemovesThinkingOnlyFromACutReply(t *testing.T) {
	eachDropInUser(t, func(u *dropInUser) {
		server := u.simulate(table(30), sim.Options{Habits: []sim.Habit{sim.CopyAfterThinking}})
		u.requireWhole(u.get(server.URL, dropInParams(150)), table(30))
		for _, text := range []string{"<think>Hm.</think>\n\n" + table(3), "<think>Hm.</think>", "<think>Hm."} {
			body := dropInBody(fmt.Sprint(`,"stream":`, u.streams))
			require.NoError(u, requirePassed(u.T, http.MethodPost, u.simulate(text, sim.Options{}).URL+"/responses", body, http.Header{}), text)
		}
	})
}
