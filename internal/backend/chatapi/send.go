package chatapi

import (
	"context"
	"errors"
	"net/http"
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
		oldName, flags := !b.refusedCapName.Load(), !b.refusedFlags.Load()
		patch := backend.Patch{Body: req.Body}
		if !oldName {
			if limit := gjson.GetBytes(req.Body, oldCapName); limit.Exists() {
				patch.Delete(oldCapName)
				patch.SetRaw(newCapName, limit.Raw)
			}
		}
		if !flags {
			patch.Delete(continueFlag)
			patch.Delete(promptFlag)
		}
		if req.Body = patch.Body; patch.Err != nil {
			return nil, patch.Err
		}
		reply, err := p.Send(ctx, req)
		e, ok := errors.AsType[*responses.Error](err)
		switch {
		case !ok || reply != nil:
		case oldName && len(b.capNames) == 0 && wantsNewCapName(e):
			b.refusedCapName.Store(true)
			continue
		case flags && !b.members[continueFlag].Exists() && forbidsFlags(e):
			b.refusedFlags.Store(true)
			continue
		}
		return reply, err
	}
}

// wantsNewCapName knows the refusal of OpenAI's reasoning models, which on Azure go by their deployment's name.
func wantsNewCapName(e *responses.Error) bool {
	return e.StatusCode == http.StatusBadRequest && strings.Contains(e.Message, oldCapName) && strings.Contains(e.Message, newCapName) &&
		strings.Contains(e.Message, "not supported")
}

// forbidsFlags knows Mistral's refusal, since Mistral needs only "prefix". Any other refusal of them stands:
// OpenAI has no prefill, and without them would write a new message.
func forbidsFlags(e *responses.Error) bool {
	said := e.Type + " " + e.Param + " " + e.Message
	return (strings.Contains(said, "extra_forbidden") || strings.Contains(said, "Extra inputs are not permitted")) &&
		(strings.Contains(said, continueFlag) || strings.Contains(said, promptFlag))
}
