package continuation

import (
	"context"

	"github.com/unabridged-go/unabridged/merge"
	"github.com/unabridged-go/unabridged/responses"
)

// A front is how one of the package's entry points watches the engine. Every function may be nil.
// The first error from any of them ends the generation with ErrStopped, and no more text or seams follow.
type front struct {
	// text gets the document as it is committed, and returns how much of it was taken.
	text func(text string) (int, error)
	// seam gets each seam, before the text that follows it where the merger has decided by then.
	seam func(merge.Seam) error
	// event gets each event of each attempt's stream, before the text that it brings.
	event func(kind string, data []byte) error
	// attempt gets each attempt as it ends.
	attempt func(Attempt) error
	// reply is called just before attempt, with what the provider returned, either of which may be nil.
	reply func(a Attempt, reply *responses.Reply, err error) error

	// plainFirst keeps the first request from streaming, so that its reply can be handed to the caller as it is.
	plainFirst bool
}

type ownRequestKey struct{}

// markOwn marks the context of the loop's requests, so that a drop-in on the same client lets them pass.
func markOwn(ctx context.Context) context.Context {
	return context.WithValue(ctx, ownRequestKey{}, true)
}

// isOwn reports whether an HTTP request with this context was sent by a Loop.
func isOwn(ctx context.Context) bool { return ctx.Value(ownRequestKey{}) != nil }

// An outlet passes committed text and seams to a front, each once.
type outlet struct {
	front
	sent  string // the text that was taken
	seams int    // how many were sent
	err   error
}

// sendText sends what text has beyond what was sent.
func (o *outlet) sendText(text string) {
	if o.text == nil || o.err != nil || len(text) <= len(o.sent) {
		return
	}
	var n int
	n, o.err = o.text(text[len(o.sent):])
	o.sent = text[:len(o.sent)+n]
}

// sendSeams sends the seams that have not been sent.
func (g *generation) sendSeams() {
	o := &g.out
	if o.seam == nil || o.err != nil {
		return
	}
	for seams := g.reported(g.draft.Partial()).Seams; o.seams < len(seams) && o.err == nil; o.seams++ {
		o.err = o.seam(seams[o.seams])
	}
}

// note keeps the first error.
func (o *outlet) note(err error) {
	if o.err == nil {
		o.err = err
	}
}
