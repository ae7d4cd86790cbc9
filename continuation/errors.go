package continuation

import (
	"errors"
	"slices"
	"strings"

	"github.com/unabridged-go/unabridged/internal/schema"
	"github.com/unabridged-go/unabridged/merge"
)

// Why a call gave no whole document. Match them with [errors.Is].
var (
	// ErrBadRequest means that an option or a field of the request is wrong. Nothing was sent.
	ErrBadRequest = errors.New("bad request")
	// ErrBadCheckpoint means that a checkpoint or a journal is damaged, from a newer release or for another request.
	ErrBadCheckpoint = errors.New("bad checkpoint")

	// ErrMaxAttempts means that the attempts ran out.
	ErrMaxAttempts = errors.New("the attempt limit was reached")
	// ErrMaxCost means that another attempt could pass MaxCost or the Budget.
	ErrMaxCost = errors.New("the cost limit was reached")
	// ErrStopped means that the caller ended the call: by its context, a failing writer or a hook's error.
	ErrStopped = errors.New("stopped by the caller")
	// ErrProvider means that the server or the connection failed. The cause is a *responses.Error.
	ErrProvider = errors.New("the request failed")

	// ErrNoProgress means that the model kept adding nothing, looping, or using up its cap without text.
	ErrNoProgress = errors.New("the model makes no progress")
	// ErrTooFewRecords means that the model adds nothing, short of [Request.Records]. It comes with ErrNoProgress.
	ErrTooFewRecords = errors.New("too few records")
	// ErrNoMoreRecords means that the model says that there are fewer records than were wanted. It comes with ErrTooFewRecords.
	ErrNoMoreRecords = errors.New("the model has no more records")
	// ErrCutToolCall means that a tool call was cut and could not be finished. It comes with the kind that says why,
	// and [Result.CutCall] holds what there is of the call.
	ErrCutToolCall = errors.New("a tool call could not be finished")
	// ErrCorrupt means that a stream's final event contradicts text that had been passed on. Resuming cannot mend that.
	ErrCorrupt = errors.New("text that was passed on is not what the model wrote")
	// ErrJournal means that a journal or a stored budget is in use, or could not be read or written.
	ErrJournal = errors.New("the journal failed")
	// ErrRefusal means that the model refused. Its words are in [Result.Refusal].
	ErrRefusal = errors.New("the model refused")
	// ErrContentFilter means that a content filter stopped the output.
	ErrContentFilter = errors.New("a content filter stopped the output")
	// ErrEndedEarly means that the server cancelled the response, or ended it early for a reason other than length.
	ErrEndedEarly = errors.New("the server ended the response early")

	// ErrDoubtful means that three parts in a row could not be joined without doubt, or lacked the anchor in strict mode.
	ErrDoubtful = merge.ErrDoubtful
	// ErrMalformed means that the text, which the Result holds in full, breaks the rules of the named format.
	ErrMalformed = merge.ErrMalformed
	// ErrTooLarge and ErrTooDeep mean that the document passed a limit.
	ErrTooLarge = merge.ErrTooLarge
	ErrTooDeep  = merge.ErrTooDeep
	// ErrMerger means that a merger from [Options.NewMerger] failed in some other way.
	ErrMerger = errors.New("the merger failed")
	// ErrSchema means that the value, which the Result holds in full, breaks its schema. The cause is a [*SchemaError].
	ErrSchema = errors.New("the value does not fit its schema")
)

// Error is why a call gave no whole document. It unwraps to its kind and to its cause, so [errors.Is] also
// finds context.Canceled or responses.ErrQuota.
type Error struct {
	// Kind is one of this package's Err values.
	Kind error
	// Cause says more. It may be nil.
	Cause error
	// Result is the one that the call returned, for code that is handed the error alone.
	Result *Result
}

func newError(kind, cause error) *Error { return &Error{Kind: kind, Cause: cause} }

// Error describes the failure on one line.
func (e *Error) Error() string {
	parts := []string{"continuation"}
	if e.Kind != nil && !errors.Is(e.Cause, e.Kind) {
		parts = append(parts, e.Kind.Error())
	}
	if e.Cause != nil {
		parts = append(parts, e.Cause.Error())
	}
	return strings.Join(parts, ": ")
}

// Unwrap returns the kind and the cause.
func (e *Error) Unwrap() []error {
	return slices.DeleteFunc([]error{e.Kind, e.Cause}, func(err error) bool { return err == nil })
}

// SchemaError is a value that its schema does not allow.
type SchemaError struct {
	// Pointer is the value's JSON pointer, such as /items/17/age. That of the whole document is empty.
	Pointer string
	Message string
}

// Error names the place and the fault.
func (e *SchemaError) Error() string {
	return (&schema.Violation{Pointer: e.Pointer, Message: e.Message}).Error()
}

// schemaError is the Error for a failure of package schema.
func schemaError(err error) *Error {
	if v, ok := errors.AsType[*schema.Violation](err); ok {
		err = &SchemaError{Pointer: v.Pointer, Message: v.Message}
	}
	return newError(ErrSchema, err)
}

// mergeError is the Error for a failure of the merger.
func mergeError(err error) *Error {
	for _, kind := range []error{ErrMalformed, ErrDoubtful, ErrTooLarge, ErrTooDeep} {
		if errors.Is(err, kind) {
			return newError(kind, err)
		}
	}
	return newError(ErrMerger, err)
}
