package job

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/continuation/internal/batch"
	"github.com/unabridged-go/unabridged/format"
)

// The kinds of job, as an Observer and the journal name them.
const (
	kindMap      = "map"
	kindCollect  = "collect"
	kindSections = "sections"
)

var errLeft = errors.New("the reader left the stream")

// A run is what the three kinds of job share: workers, the books, the ledger and progress.
// But for ctx, loop, opts, task and books, it belongs to the reader's goroutine.
type run struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	loop   *continuation.Loop
	opts   Options
	task   *batch.Task
	books  *books
	queue  *batch.Queue
	keys   []key // what the journal knows each input by, where its content is not enough

	running int
	done    chan func()

	ledger []Entry
	tally  batch.Tally
	broken error // what is wrong with the job even if no input has failed

	began        time.Time
	progress     Progress
	fromRequests int // outcomes that took this run's time
}

// A plan is what sets one kind of job apart before it starts.
type plan struct {
	kind   string
	schema json.RawMessage // of a reply
	err    error
}

// perform sets up a run, has work drive it, and closes it. A run that could not be set up starts stopped,
// so that work accounts for its inputs as after any other fatal error.
func perform(ctx context.Context, loop *continuation.Loop, opts Options, p plan, work func(*run)) (res *Result, err error) {
	if loop != nil && loop.Options().Observer != nil {
		var end func(*continuation.Result, error)
		req := &opts.Request
		ctx, end = loop.Options().Observer.Generation(ctx, continuation.Start{
			Kind: p.kind, Model: cmp.Or(req.Model, req.Params.Model), Prompt: cmp.Or(req.Prompt, req.Params.Input.OfString.Value),
			Instructions: cmp.Or(req.Instructions, req.Params.Instructions.Value),
		})
		defer func() { end(&continuation.Result{Complete: res.Complete, Usage: res.Usage, Cost: res.Cost}, err) }()
	}
	if err := opts.check(p.kind); err != nil {
		p.err = batch.BadRequest(err)
	}
	opts.Workers, opts.MaxTries = cmp.Or(max(opts.Workers, 0), DefaultWorkers), cmp.Or(opts.MaxTries, batch.DefaultTries)
	r := &run{
		loop: loop, opts: opts, books: &books{}, queue: batch.NewQueue(max(opts.Batch, 0), opts.MaxTries),
		done: make(chan func()), began: time.Now(), progress: Progress{Total: opts.Total},
	}
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	defer func() { res, err = r.close() }() // also when the reader panics
	if p.err == nil {
		p.err = r.open(p)
	}
	if p.err != nil {
		r.abort(batch.NewFault(ErrStopped, p.err))
	}
	work(r)
	return res, err
}

func (r *run) open(p plan) (err error) {
	if r.loop == nil {
		return batch.BadRequest(errors.New("the Loop is nil"))
	}
	if err := r.opts.takeBudget(r.loop.Options().Budget); err != nil {
		return batch.BadRequest(err)
	}
	if r.task, err = batch.NewTask(r.loop, r.opts.Request, p.schema); err != nil || r.opts.Journal == "" {
		return err
	}
	other, err := r.books.open(r.opts.Journal, header{Kind: p.kind, Task: digest(r.task.Identity())}, r.opts.Request.Budget)
	if log := r.loop.Options().Logger; other && log != nil {
		log.WarnContext(r.ctx, "The journal is of another model, prompt or schema: its outputs are not used, but its cost counts", "path", r.opts.Journal)
	}
	return err
}

// abort stops the job, and makes it fail.
func (r *run) abort(stop *batch.Fault) {
	r.queue.Stop, r.broken = cmp.Or(r.queue.Stop, stop), cmp.Or(r.broken, error(stop))
}

func (r *run) stopped() bool { return r.queue.Stop != nil }

func (r *run) idle() bool { return !r.stopped() && r.running < r.opts.Workers }

// start runs work on a worker. The function that work returns is run by settle, on the reader's goroutine.
func (r *run) start(work func() (then func())) {
	r.running++
	go func() { r.done <- work() }()
}

// backOff holds a worker after a request that may pass another time, so that a short outage does not use up
// all tries. Five tries last three seconds, besides the client's own retries.
func (r *run) backOff(ending batch.Ending, tries int) {
	const first, mostDoublings = 200 * time.Millisecond, 7
	if ending == batch.Unanswered && tries+1 < r.opts.MaxTries {
		select {
		case <-r.ctx.Done():
		case <-time.After(first << min(tries, mostDoublings)):
		}
	}
}

// settle takes in the work that is done. With wait, there must be work under way, and it waits for some.
func (r *run) settle(wait bool) {
	for r.running > 0 {
		var then func()
		if wait {
			then, wait = <-r.done, false
		} else {
			select {
			case then = <-r.done:
			default:
				return
			}
		}
		r.running--
		then()
		r.report()
	}
}

// count notes for Progress that an input has its outcome, which may be long before the reader gets it.
func (r *run) count(fault *batch.Fault) {
	if fault == nil {
		r.progress.Done++
	} else {
		r.progress.Failed++
	}
}

func (r *run) report() {
	if r.opts.OnProgress == nil {
		return
	}
	p := r.progress
	_, p.Cost = r.books.totals()
	if left := p.Total - p.Done - p.Failed; left > 0 && r.fromRequests > 0 && !r.stopped() {
		p.Left = time.Duration(float64(time.Since(r.began)) * float64(left) / float64(r.fromRequests))
	}
	r.opts.OnProgress(p)
}

// enter writes the next item into the ledger, and returns its error.
func (r *run) enter(request int32, fault *batch.Fault) error {
	r.tally.Add(fault)
	if fault == nil {
		r.ledger = append(r.ledger, Entry{Request: request})
		return nil
	}
	r.ledger = append(r.ledger, Entry{Request: request, Failure: fault.Failure})
	return fault
}

// close ends what is under way, whose whole outputs still reach the journal.
func (r *run) close() (*Result, error) {
	r.cancel(errLeft)
	for ; r.running > 0; r.running-- {
		<-r.done
	}
	err := r.tally.Err(cmp.Or(r.broken, r.books.close()))
	res := &Result{
		Complete: err == nil, Inputs: r.tally.Inputs, Outputs: r.tally.Inputs - r.tally.Failures, Failures: r.tally.Failures,
		Requests: r.books.receipts, Ledger: r.ledger,
	}
	if res.Usage, res.Cost = r.books.totals(); err != nil {
		res.Error = err.Error()
	}
	r.progress.Done, r.progress.Failed = res.Outputs, res.Failures
	r.report()
	return res, err
}

// askList asks for a list that the job is planned from, unless the journal has it under that name.
func (r *run) askList(name, question string) (list []string, fault *batch.Fault) {
	key := digest([]byte(name))
	if saved, _ := r.books.recall(key); saved != nil && json.Unmarshal(saved.Output, &list) == nil {
		return list, nil
	}
	for tries := range r.opts.MaxTries {
		number, req := r.books.number(0), r.task.Request(question)
		req.Schema, req.Format = nil, format.Auto
		r.books.watch(number, &req)
		list, res, err := continuation.JSON[[]string](r.ctx, r.loop, req)
		if list = slices.DeleteFunc(list, blank); len(list) > 0 {
			output, _ := batch.Encode(list) // strings always encode
			r.books.end(number, "", []saved{{Key: key, Output: output}})
			return list, nil
		}
		report := batch.NewReport(0, res, err)
		fault = cmp.Or(report.Err, batch.NewFault(ErrInvalid, cmp.Or(err, errors.New("the list is empty"))))
		if r.books.end(number, fault.Cause.Message, nil); report.Ending == batch.Hopeless || report.Ending == batch.Fatal {
			break
		}
		r.backOff(report.Ending, tries)
	}
	return nil, fault
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }
