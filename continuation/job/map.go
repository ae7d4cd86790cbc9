package job

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/continuation/internal/batch"
)

// Map gives each input one output, or one failure, in the inputs' order. An input is sent as encoding/json
// writes it, and equal inputs are each asked for.
//
// Inputs go in batches. One whose item is missing or invalid, or whose items differ, is asked for again with
// the reason, at last alone. Of a batch that is cut the whole items are kept, and only an item that is longer
// than a reply is continued. A batch that fails as a whole is halved until the input that causes it stands alone.
// After a failure that no input causes, the outputs so far still come, and the other inputs have [ErrStopped].
//
// An output that is well formed but untrue passes, unless [Stream.Check] catches it.
func Map[In, Out any](ctx context.Context, loop *continuation.Loop, inputs []In, opts Options) *Stream[In, Out] {
	opts.Total = len(inputs)
	return newMap[In, Out](ctx, loop, slices.Values(inputs), len(inputs), opts)
}

// MapSeq is [Map] for inputs that need not fit into memory. They are read as workers come free, on the goroutine
// that reads the Stream, so no item is yielded while the sequence blocks. An input must not change once it was read.
func MapSeq[In, Out any](ctx context.Context, loop *continuation.Loop, inputs iter.Seq[In], opts Options) *Stream[In, Out] {
	return newMap[In, Out](ctx, loop, inputs, -1, opts)
}

func newMap[In, Out any](ctx context.Context, loop *continuation.Loop, inputs iter.Seq[In], count int, opts Options) *Stream[In, Out] {
	s := &Stream[In, Out]{}
	s.run = func(yield func(Item[In, Out]) bool) (*Result, error) {
		p := plan{kind: kindMap}
		if p.schema, p.err = batch.SchemaFor[Out](opts.Request); inputs == nil {
			inputs, p.err = slices.Values([]In(nil)), batch.BadRequest(errors.New("the sequence of inputs is nil"))
		}
		return perform(ctx, loop, opts, p, func(r *run) {
			inOrder(r, s, inputs, count, func(_ int32, b batch.Batch) func() batch.Reply {
				return func() batch.Reply { return r.task.Run(r.ctx, b) }
			}, yield)
		})
	}
	return s
}
