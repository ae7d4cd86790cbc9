package responsestest_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	rt "github.com/unabridged-go/unabridged/responses/responsestest"
)

var getParams responses.ResponseGetParams

func once(f rt.Fault) *options { return &options{Script: rt.Sequence(f)} }

func TestHTTPFaults(t *testing.T) {
	for fault, want := range map[rt.Fault]struct {
		status        int
		code, message string
	}{
		rt.RateLimit:   {429, "rate_limit_exceeded", "Rate limit"},
		rt.ServerError: {500, "", "server had an error"},
		rt.Quota:       {429, "insufficient_quota", "exceeded your current quota"},
		rt.BadKey:      {401, "invalid_api_key", "test-key"},
	} {
		both(t, fault.String(), digits, once(fault), func(t *testing.T, c *client) {
			err := c.refused(nil)
			assert.Equal(t, want.status, err.StatusCode)
			assert.Equal(t, want.code, err.Code)
			assert.Contains(t, err.Message, want.message)
			assert.Zero(t, c.Billed())
			assert.Equal(t, digits, c.ask(nil).OutputText())
		})
	}
}

func TestRetryAfter(t *testing.T) {
	for wait, want := range map[time.Duration][2]string{0: {"1", "1"}, 1500 * time.Millisecond: {"2", "1500"}, time.Minute: {"60", ""}} {
		h := start(t, digits, &options{RetryAfter: wait, Script: rt.Sequence(rt.RateLimit)}).refused(nil).Response.Header
		assert.Equal(t, want, [2]string{h.Get("Retry-After"), h.Get("Retry-After-Ms")})
	}
	c := start(t, digits, &options{Script: rt.Sequence(rt.RateLimit, rt.ServerError)})
	r, err := c.api.New(t.Context(), body{}.params(), option.WithMaxRetries(2))
	require.NoError(t, err)
	assert.Equal(t, digits, r.OutputText())
	assert.Len(t, c.Requests(), 3)
}

func TestFaultyResponses(t *testing.T) {
	const summary = "[status,incomplete_details.reason,error.code,usage.output_tokens,output.#.type]"
	for fault, want := range map[rt.Fault]struct{ summary, text string }{
		rt.Failed:          {`["failed","server_error",[]]`, ""},
		rt.FailedForGood:   {`["failed","invalid_prompt",[]]`, ""},
		rt.FailedMidway:    {`["failed","server_error",25,["message"]]`, digits[:100]},
		rt.ReasoningOnly:   {`["incomplete","max_output_tokens",1024,["reasoning"]]`, ""},
		rt.CutToolCall:     {`["incomplete","max_output_tokens",1024,["function_call"]]`, ""},
		rt.Refusal:         {`["completed",9,["message"]]`, ""},
		rt.ContentFilter:   {`["incomplete","content_filter",25,["message"]]`, digits[:100]},
		rt.OtherIncomplete: {`["incomplete","max_messages",25,["message"]]`, digits[:100]},
		rt.Cancelled:       {`["cancelled",25,["message"]]`, digits[:100]},
		rt.NoStatus:        {`[50,["message"]]`, digits},
		rt.NoUsage:         {`["completed",["message"]]`, digits},
		rt.Commentary:      {`["completed",57,["message","message"]]`, "I will write that out now." + digits},
	} {
		both(t, fault.String(), digits, once(fault), func(t *testing.T, c *client) {
			r := c.ask(nil)
			assert.Equal(t, want.summary, gjson.Get(r.RawJSON(), summary).Raw)
			assert.Equal(t, want.text, r.OutputText())
			switch fault {
			case rt.Refusal:
				assert.Contains(t, r.Output[0].Content[0].Refusal, "can't help")
			case rt.CutToolCall:
				assert.JSONEq(t, `"{\"query\":\"e"`, gjson.Get(r.RawJSON(), "output.0.arguments").Raw)
			case rt.Commentary:
				assert.Equal(t, `["commentary","final_answer"]`, gjson.Get(r.RawJSON(), "output.#.phase").Raw)
			case rt.NoUsage:
				assert.EqualValues(t, 50, c.Billed().OutputTokens)
			case rt.OtherIncomplete:
				assert.Equal(t, digits[100:], c.ask(body{"previous_response_id": r.ID}).OutputText())
			}
		})
	}
}

func TestQuotaInStream(t *testing.T) {
	c := start(t, digits, &options{Script: rt.Sequence(rt.QuotaInStream, rt.QuotaInStream)})
	assert.EqualValues(t, "insufficient_quota", c.ask(nil).Error.Code)
	_, _, text := c.post("/responses", body{"stream": true}.encode())
	assert.Regexp(t, `(?s)event: error\n.*insufficient_quota.*event: response.failed\n`, text)
}

func TestForeignBodies(t *testing.T) {
	for fault, want := range map[rt.Fault]string{rt.HTMLBody: "^<!DOCTYPE", rt.EmptyBody: "^{}$", rt.ChatBody: `"choices"`} {
		status, _, text := start(t, digits, once(fault)).post("/responses", body{}.encode())
		assert.Equal(t, 200, status)
		assert.Regexp(t, want, text)
	}
}

func TestInterruptedReplies(t *testing.T) {
	for _, fault := range []rt.Fault{rt.Broken, rt.NoTerminalEvent} {
		both(t, fault.String(), digits, once(fault), func(t *testing.T, c *client) {
			r, text, err := c.try(nil)
			assert.Nil(t, r)
			if c.stream && fault == rt.NoTerminalEvent {
				require.NoError(t, err)
			} else {
				require.ErrorIs(t, err, io.ErrUnexpectedEOF)
			}
			if c.stream {
				assert.Equal(t, digits[:100], text)
			}
			assert.EqualValues(t, 25, c.Billed().OutputTokens)
			assert.Equal(t, "previous_response_not_found", c.refused(body{"previous_response_id": c.Requests()[0].ResponseID}).Code)
		})
	}
	both(t, "Disconnect", digits, once(rt.Disconnect), func(t *testing.T, c *client) {
		_, _, err := c.try(nil)
		require.ErrorIs(t, err, io.EOF)
		assert.Zero(t, c.Requests()[0].Status)
		assert.Zero(t, c.Billed())
	})
}

func TestStall(t *testing.T) {
	c := start(t, digits, &options{Script: rt.Sequence(rt.Stall, rt.Stall), DeltaSize: 100})
	events := c.api.NewStreaming(t.Context(), body{}.params())
	for events.Next() && events.Current().Delta == "" {
		require.NoError(t, events.Err())
	}
	assert.Equal(t, digits[:100], events.Current().Delta)

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := c.api.New(ctx, body{}.params())
	require.ErrorIs(t, err, context.DeadlineExceeded)

	c.Close()
	assert.False(t, events.Next())
	assert.Error(t, events.Err())
}

func TestBackground(t *testing.T) {
	c := start(t, digits, &options{Script: rt.Sequence(nil, nil, rt.Stall), MaxOutputTokens: 3})
	poll := func(id string) *responses.Response {
		r, err := c.api.Get(t.Context(), id, getParams)
		require.NoError(t, err)
		return r
	}
	r := c.ask(body{"background": true})
	assert.EqualValues(t, "queued", r.Status)
	assert.False(t, r.JSON.Usage.Valid())
	assert.EqualValues(t, "in_progress", poll(r.ID).Status)
	assert.Equal(t, digits[:12], poll(r.ID).OutputText())
	assert.Equal(t, digits[12:24], c.ask(body{"previous_response_id": r.ID}).OutputText())

	r = c.ask(body{"background": true})
	for range 3 {
		assert.EqualValues(t, "in_progress", poll(r.ID).Status)
	}
	for range 2 {
		cancelled, err := c.api.Cancel(t.Context(), r.ID)
		require.NoError(t, err)
		assert.EqualValues(t, "cancelled", cancelled.Status)
	}
	assert.EqualValues(t, "cancelled", poll(r.ID).Status)
}

func TestBrokenInAnchor(t *testing.T) {
	c := start(t, "id,name\n22,Steel bolt,75\n23,Nut,4\n", once(rt.BrokenInAnchor))
	c.stream = true
	_, text, err := c.try(body{"input": []any{user("task"), user(begin("22,Steel bolt,75"))}})
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	assert.Equal(t, "22,Steel", text)
}

func TestMangledStreams(t *testing.T) {
	for fault, want := range map[rt.Fault]string{rt.LostEvent: "4a 6c", rt.DoubledEvent: "4a 5b 5b 6c", rt.SwappedEvents: "4a 6c 5b"} {
		c := start(t, "abc", &options{Script: rt.Sequence(fault), DeltaSize: 1})
		var got []string
		final := ""
		for events := c.api.NewStreaming(t.Context(), body{}.params()); events.Next(); {
			e := events.Current()
			if final = e.Response.OutputText(); e.Delta != "" {
				got = append(got, fmt.Sprint(e.SequenceNumber, e.Delta))
			}
		}
		assert.Equal(t, want, strings.Join(got, " "), fault)
		assert.Equal(t, "abc", final)
	}
	_, _, text := start(t, "abc", once(rt.LostTerminalEvent)).post("/responses", body{"stream": true}.encode())
	assert.Regexp(t, `event: response.output_item.done\n.*\n\n$`, text)
}

func TestKeepAlives(t *testing.T) {
	c := start(t, digits, once(rt.KeepAlives))
	var res *http.Response
	events := c.api.NewStreaming(t.Context(), body{}.params(), option.WithResponseInto(&res))
	defer events.Close()
	comments := 0
	for lines := bufio.NewScanner(res.Body); comments < 3 && lines.Scan(); {
		comments += strings.Count(lines.Text(), ": keep-alive")
	}
	assert.Equal(t, 3, comments)
}

func TestNoAnswer(t *testing.T) {
	c := start(t, digits, once(rt.NoAnswer))
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		assert.Eventually(t, func() bool { return c.Billed().OutputTokens == 50 }, time.Minute, time.Millisecond)
	}()
	require.ErrorIs(t, c.api.NewStreaming(ctx, body{}.params()).Err(), context.Canceled)
	assert.Zero(t, c.Requests()[0].Status)
}
