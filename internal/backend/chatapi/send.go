package chatapi

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/unabridged-go/unabridged/internal/backend"
	"github.com/unabridged-go/unabridged/responses"
)

// Send implements [backend.Backend].
func (b *Backend) Send(ctx context.Context, p *responses.Provider, ask backend.Ask, req responses.Request) (*responses.Reply, error) {
	req.Chat = true
	if ask.Prefill == "" {
		return b.send(ctx, p, req)
	}
	j := newJoin(&ask, req.OnText)
	req.OnText = j.write
	return j.end(b.send(ctx, p, req))
}

// send asks again, which costs nothing, if the server refuses a member that the caller did not write.
func (b *Backend) send(ctx context.Context, p *responses.Provider, req responses.Request) (*responses.Reply, error) {
	for {
		patch := backend.Patch{Body: req.Body}
		var untried []int
		for i, r := range remedies {
			if b.needs[i].Load() {
				r.apply(&patch)
			} else if !b.members[r.member].Exists() && gjson.GetBytes(req.Body, r.member).Exists() {
				untried = append(untried, i)
			}
		}
		if req.Body = patch.Body; patch.Err != nil {
			return nil, patch.Err
		}
		reply, err := p.Send(ctx, req)
		e, ok := errors.AsType[*responses.Error](err)
		if !ok || reply != nil {
			return reply, err
		}
		at := slices.IndexFunc(untried, func(i int) bool { return remedies[i].refused(e) })
		if at < 0 {
			return nil, err
		}
		b.needs[untried[at]].Store(true)
	}
}

// remedies are for the members that Write adds and some server refuses. Any other refusal stands:
// OpenAI has no prefill, and without the flags for one would write a new message.
var remedies = [...]struct {
	member  string
	refused func(*responses.Error) bool
	apply   func(*backend.Patch)
}{
	{ // OpenAI's reasoning models, which on Azure go by their deployment's name
		oldCapName,
		func(e *responses.Error) bool {
			return strings.Contains(e.Message, newCapName) && strings.Contains(e.Message, "not supported")
		},
		func(p *backend.Patch) {
			if limit := gjson.GetBytes(p.Body, oldCapName); limit.Exists() {
				p.Delete(oldCapName)
				p.SetRaw(newCapName, limit.Raw)
			}
		},
	},
	{ // Mistral, which needs only "prefix"
		continueFlag,
		func(e *responses.Error) bool { return forbids(e, continueFlag) || forbids(e, promptFlag) },
		func(p *backend.Patch) {
			p.Delete(continueFlag)
			p.Delete(promptFlag)
		},
	},
	{ // Mistral again, which sends the usage unasked
		"stream_options",
		func(e *responses.Error) bool { return forbids(e, "stream_options") },
		func(p *backend.Patch) { p.Delete("stream_options") },
	},
}

// forbids reports whether the error is that of a Python server that takes no member it does not know.
func forbids(e *responses.Error, member string) bool {
	return strings.Contains(e.Message, "Extra inputs are not permitted") && (e.Param == member || strings.Contains(e.Message, member))
}
