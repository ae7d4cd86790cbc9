package job

import (
	"encoding/json"
	"errors"
	"iter"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/continuation/internal/batch"
)

// windowRounds is how many batches each worker may run ahead of the reader. It bounds memory, and lets a request
// take that many times as long as the others before it holds them up.
const windowRounds = 16

// A sender prepares a batch on the reader's goroutine, and returns the function that a worker sends it with.
type sender func(number int32, b batch.Batch) func() batch.Reply

// An ordered job gives each input an outcome, and yields them in the inputs' order.
type ordered[In, Out any] struct {
	*run
	stream *Stream[In, Out]
	send   sender

	next   func() (In, bool)
	more   bool
	window []*slot[In, Out] // the inputs that were read and not yet yielded
}

// A slot holds an input. While that is in a batch, its Output belongs to the worker.
type slot[In, Out any] struct {
	Item[In, Out]
	line    json.RawMessage
	key     key
	relapse bool // its request failed in an earlier run
	ended   bool
	request int32
	fault   *batch.Fault
}

// inOrder drives a run. If the number of inputs is given, those that a reader leaves unread enter the ledger too.
func inOrder[In, Out any](r *run, s *Stream[In, Out], inputs iter.Seq[In], count int, send sender, yield func(Item[In, Out]) bool) {
	next, stop := iter.Pull(inputs)
	defer stop()
	o := &ordered[In, Out]{run: r, stream: s, send: send, next: next, more: true}
	if o.drive(yield) || len(o.window) == 0 && (!o.more || len(r.ledger) == count) {
		return
	}
	r.abort(batch.NewFault(ErrStopped, errLeft))
	for range max(len(o.window), count-len(r.ledger)) {
		_ = r.enter(0, r.queue.Stop)
	}
}

// drive does one thing at a time, the most urgent first, and reports whether the reader stayed to the end.
func (o *ordered[In, Out]) drive(yield func(Item[In, Out]) bool) bool {
	owed := false // the last input needed no request, so an item goes out before another is read
	for {
		o.settle(false)
		ready := len(o.window) > 0 && o.window[0].ended
		full := len(o.window)/windowRounds/max(o.queue.Size, batch.FirstSize) >= o.opts.Workers
		switch {
		case o.idle() && o.dispatch(!o.more || full && !ready):
		case o.more && (o.idle() && !full && (!owed || !ready) || len(o.window) == 0):
			owed = o.read()
		case ready:
			s := o.window[0]
			o.window[0], o.window, owed = nil, o.window[1:], false
			if s.Err = o.enter(s.request, s.fault); !yield(s.Item) {
				return false
			}
		case o.running > 0:
			o.settle(true)
		case len(o.window) > 0: // the job has stopped
			o.end(o.window[0], 0, o.queue.Stop)
		default:
			return true
		}
	}
}

// read takes in the next input, and reports whether that has its outcome already.
func (o *ordered[In, Out]) read() bool {
	input, ok := o.next()
	if o.more = ok; !ok {
		return false
	}
	s := &slot[In, Out]{Item: Item[In, Out]{Index: len(o.ledger) + len(o.window), Input: input}}
	o.window = append(o.window, s)
	var err error
	if s.line, err = batch.Encode(input); err != nil {
		o.end(s, 0, batch.NewFault(ErrBadInput, err))
	} else if !o.recall(s) && !o.stopped() {
		o.queue.Add(batch.Ask{Index: s.Index, Relapse: s.relapse})
	}
	return s.ended
}

// recall gives a slot the outcome that the journal has for its input, if there is one that still holds.
func (o *ordered[In, Out]) recall(s *slot[In, Out]) bool {
	if o.books.file == nil {
		return false
	}
	if s.key = digest(batch.Sorted(s.line)); o.keys != nil {
		s.key = o.keys[s.Index]
	}
	for {
		old, request := o.books.recall(s.key)
		if old != nil && old.Fault != nil && old.Fault.Failure == ErrFailed {
			s.relapse = true
			continue
		}
		if old == nil || old.Fault != nil && o.opts.RetryFailed {
			return false
		}
		var err error
		if old.Fault == nil {
			s.Output, err = o.stream.accept(s.Input, old.Output)
		}
		if err == nil {
			o.end(s, request, old.Fault)
			o.queue.Served = o.queue.Served || old.Fault == nil
			return true
		}
	}
}

func (o *ordered[In, Out]) end(s *slot[In, Out], request int32, fault *batch.Fault) {
	s.ended, s.request, s.fault, s.line = true, request, fault, nil
	o.count(fault)
}

// dispatch gives a worker the next batch, if there is one.
func (o *ordered[In, Out]) dispatch(flush bool) bool {
	asks := o.queue.Take(flush)
	if asks == nil {
		return false
	}
	if unread := o.progress.Total - len(o.ledger) - len(o.window); o.progress.Total > 0 && unread >= 0 {
		o.queue.Share = (unread+len(o.queue.Waiting))/o.opts.Workers + 1
	}
	number := o.books.number(len(asks))
	slots, b := make([]*slot[In, Out], len(asks)), batch.Batch{Seed: int(number), Asks: asks}
	for i, ask := range asks {
		slots[i] = o.window[ask.Index-len(o.ledger)]
		b.Inputs = append(b.Inputs, slots[i].line)
	}
	b.Adjust = func(req *continuation.Request) { o.books.watch(number, req) }
	b.Accept = func(i int, output []byte) (err error) {
		slots[i].Output, err = o.stream.accept(slots[i].Input, output)
		return err
	}
	send := o.send(number, b)
	o.start(func() func() {
		reply := send()
		var outputs []saved
		for i, s := range slots {
			if reply.Faults[i] == nil {
				outputs = append(outputs, saved{Key: s.key, Index: s.Index, Output: reply.Outputs[i]})
			}
		}
		o.books.end(number, reply.Receipt.Error, outputs)
		o.backOff(reply.Ending, asks[0].Tries)
		return func() { o.conclude(number, o.queue.Settle(asks, reply.Report)) }
	})
	return true
}

// conclude ends the inputs that a request has settled, and saves the failures that the input may have caused.
func (o *ordered[In, Out]) conclude(number int32, ended []batch.End) {
	var failures []saved
	for _, e := range ended {
		s := o.window[e.Index-len(o.ledger)]
		o.end(s, number, e.Fault)
		if e.Fault != nil && e.Fault.Failure <= ErrFailed && !errors.Is(e.Fault, continuation.ErrMaxCost) {
			failures = append(failures, saved{Key: s.key, Index: s.Index, Fault: e.Fault})
		}
	}
	if o.fromRequests += len(ended); failures != nil {
		o.books.note(entry{Request: number, Saved: failures})
	}
}
