package batch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/openai/openai-go/v3/packages/param"
	oai "github.com/openai/openai-go/v3/responses"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/unabridged-go/unabridged/continuation"
	"github.com/unabridged-go/unabridged/internal/schema"
)

const (
	// defaultAttempts replaces the Loop's default, since nobody is there to resume one long item or section.
	defaultAttempts = 40
	// budgetTokens caps a reply under a budget, if the request does not. Each worker would otherwise reserve
	// the model's whole limit, and few would run at a time.
	budgetTokens = 16_000
)

// Task is what all generations of a job share. It is safe for concurrent use.
type Task struct {
	loop    *continuation.Loop
	request continuation.Request // without its prompt
	prompt  string
	params  []byte // as JSON, without an input that is text
	schema  *schema.Schema
}

// NewTask checks the request that a job's generations are made from. The schema is that of a whole reply,
// or nil for text; it takes the place of the request's own.
func NewTask(loop *continuation.Loop, req continuation.Request, replySchema json.RawMessage) (*Task, error) {
	if loop == nil {
		return nil, BadRequest(errors.New("the Loop is nil"))
	}
	t := &Task{loop: loop, request: req, prompt: req.Prompt}
	t.request.Prompt, t.request.Schema = "", replySchema
	t.request.MaxAttempts = cmp.Or(req.MaxAttempts, loop.Options().MaxAttempts, defaultAttempts)
	err := t.readParams()
	if err == nil && replySchema != nil {
		t.schema, err = schema.Compile(replySchema)
	}
	if err = cmp.Or(err, unsuited(&req)); err != nil {
		return nil, BadRequest(err)
	}
	uncapped := req.MaxOutputTokens == 0 && gjson.GetBytes(t.params, "max_output_tokens").Int() == 0
	if uncapped && (req.Budget != nil || req.MaxCost > 0) && loop.Options().Prices.MaxOutputTokens(t.model()) > budgetTokens {
		t.request.MaxOutputTokens = budgetTokens
	}
	return t, nil
}

func (t *Task) model() string {
	return cmp.Or(t.request.Model, gjson.GetBytes(t.params, "model").Str)
}

// BadRequest returns err as the Loop gives a mistake in its arguments.
func BadRequest(err error) error {
	return &continuation.Error{Kind: continuation.ErrBadRequest, Cause: err}
}

// unsuited refuses the fields that speak of one document, and would be ignored or do harm.
func unsuited(req *continuation.Request) error {
	for _, field := range []struct {
		name string
		set  bool
	}{
		{"Records", req.Records != 0}, {"Key", req.Key != ""}, {"DropDuplicates", req.DropDuplicates}, {"Check", req.Check != nil},
		{"ExtractJSON", req.ExtractJSON}, {"Resume", req.Resume != nil}, {"OnCheckpoint", req.OnCheckpoint != nil},
	} {
		if field.set {
			return fmt.Errorf("this job takes no Request.%s", field.name)
		}
	}
	return nil
}

func (t *Task) readParams() (err error) {
	if t.params, err = t.request.Params.MarshalJSON(); err != nil {
		return fmt.Errorf("Request.Params: %w", err)
	}
	given := gjson.ParseBytes(t.params).Get
	switch input := given("input"); {
	case given("conversation").Type != gjson.Null:
		return errors.New("Request.Params.Conversation cannot hold requests that run side by side")
	case given("text.format").Type != gjson.Null && given("text.format.type").Str != "text":
		return errors.New("a job sets Request.Params.Text.Format itself: give the schema of one output as Request.Schema")
	case input.Type == gjson.String && t.prompt != "" && t.prompt != input.Str:
		return errors.New("both Request.Prompt and Request.Params.Input are set, and they differ")
	case input.Type == gjson.String:
		t.prompt = input.Str
		t.params, err = sjson.DeleteBytes(t.params, "input")
	case strings.TrimSpace(t.prompt+t.request.Instructions+given("instructions").Str+given("input.0").Raw+given("prompt").Raw) == "":
		return errors.New("Request.Prompt is empty: say what is to be done")
	}
	return err
}

// Request returns the request whose last message is the task's prompt followed by text.
// What all requests share comes first, so that the server can cache it.
func (t *Task) Request(text string) continuation.Request {
	req, params := t.request, t.params
	if t.prompt != "" {
		text = t.prompt + "\n\n" + text
	}
	if gjson.GetBytes(params, "input").IsArray() {
		// The path exists, so there is no error.
		params, _ = sjson.SetBytes(params, "input.-1", map[string]string{"type": "message", "role": "user", "content": text})
	} else {
		req.Prompt = text
	}
	req.Params = param.Override[oai.ResponseNewParams](json.RawMessage(params))
	return req
}

// Identity returns what the outputs depend on: the model, the prompts, the schema and the tools' names.
// Limits and sampling are left out, as they are from a checkpoint.
func (t *Task) Identity() []byte {
	given := gjson.ParseBytes(t.params).Get
	identity, _ := json.Marshal([]string{
		t.model(), cmp.Or(t.request.Instructions, given("instructions").Str), t.prompt,
		given("[input,prompt,previous_response_id,tools.#.[type,name]]").Raw, gjson.GetBytes(t.request.Schema, "@ugly").Raw,
	})
	return identity
}

// SchemaFor returns the schema of a reply to a batch, whose outputs fit the request's schema or else Out.
func SchemaFor[Out any](req continuation.Request) (json.RawMessage, error) {
	type item[T any] struct {
		Ref    string `json:"ref"`
		Output T      `json:"output"`
	}
	return listSchema[item[Out], item[string]](req.Schema, "properties.items.items.properties.output")
}

// ListSchemaFor returns the schema of {"items":[…]}, whose elements fit the request's schema or else T.
func ListSchemaFor[T any](req continuation.Request) (json.RawMessage, error) {
	return listSchema[T, string](req.Schema, "properties.items.items")
}

// listSchema derives the schema of a list of T. With a given schema, that is put at path in a list of Frame.
func listSchema[T, Frame any](given json.RawMessage, path string) (json.RawMessage, error) {
	if given == nil {
		derived, err := schema.Derive(reflect.TypeFor[[]T]())
		if err != nil {
			return nil, BadRequest(fmt.Errorf("set Request.Schema, since a strict schema cannot express %w", err))
		}
		return derived.Schema, nil
	}
	frame, err := schema.Derive(reflect.TypeFor[[]Frame]())
	var s *schema.Schema
	if err == nil {
		s, err = schema.Compile(given)
	}
	if err == nil {
		s, err = s.Embed(frame.Schema, path)
	}
	if err != nil {
		return nil, BadRequest(fmt.Errorf("Request.Schema: %w", err))
	}
	return s.JSON(), nil
}

// validate checks a value as the one element of a list, in which it stands between before and after.
// A fault's pointer is made relative to the value by taking off the given one.
func (t *Task) validate(before string, value []byte, after, pointer string) error {
	err := t.schema.Validate([]byte(`{"items":[` + before + string(value) + after + "]}"))
	if v, ok := errors.AsType[*schema.Violation](err); ok {
		return &continuation.SchemaError{Pointer: strings.TrimPrefix(v.Pointer, "/items/0"+pointer), Message: v.Message}
	}
	return err
}

var errLook = errors.New("only looking at the journal")

// generate makes attempts until the generation ends, or until its list has enough. The rest of a list that
// is cut is asked for in a new request, which needs no seam.
func (t *Task) generate(ctx context.Context, req continuation.Request, enough func(list) bool) (res *continuation.Result, l list, err error) {
	if req.Journal != nil { // what it holds may be enough already
		look := req
		look.OnRequest = func(continuation.Attempt) error { return errLook }
		if res, _, _ = t.loop.Step(ctx, look); !res.Complete {
			if l = readList(res, nil); l.open && enough(l) {
				return res, l, nil
			}
		}
	}
	for {
		var done bool
		res, done, err = t.loop.Step(ctx, req)
		if l = readList(res, err); done || err != nil || enough(l) {
			return res, l, err
		}
		if req.Journal == nil {
			req.Resume = res.Checkpoint
		}
	}
}
