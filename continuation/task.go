package continuation

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/internal/schema"
	"github.com/unabridged-go/unabridged/merge"
)

// A task is a request that has been checked, with the Loop's defaults filled in. It never changes.
type task struct {
	body    []byte // the first request, as JSON
	format  format.Format
	merging merge.Options
	schema  *schema.Schema

	maxAttempts int // zero if the caller set none
	maxCost     cost.Amount
	history     History

	// Read from body.
	call         cost.Call // without usage
	maxTokens    int64
	input        gjson.Result
	instructions string
	effort       string
	parent       string // the caller's own previous_response_id
	textFormat   gjson.Result
	conversation bool
	template     bool // a stored prompt may supply the model and the input
	unstored     bool
	background   bool
	forcesTool   bool
	unevenInput  bool // tools or compaction add and remove input, so its count says nothing of the history
	proReasoning bool
}

// newTask prepares a request. A body that is not nil takes the place of req.Params.
func newTask(o *Options, req *Request, body []byte) (*task, error) {
	if err := req.check(); err != nil {
		return nil, err
	}
	t := &task{
		body: body, maxAttempts: cmp.Or(req.MaxAttempts, o.MaxAttempts), maxCost: cmp.Or(req.MaxCost, o.MaxCost),
		merging: merge.Options{
			Guided: true, MaxSize: cmp.Or(req.MaxSize, o.MaxSize), Records: req.Records, Key: req.Key, DropDuplicates: req.DropDuplicates,
		},
	}
	t.format, _ = format.Parse(string(req.Format))
	t.history, _ = ParseHistory(string(cmp.Or(req.History, o.History)))
	if err := t.encode(req); err != nil {
		return nil, err
	}
	t.read()
	if err := t.constrain(req.Schema); err != nil {
		return nil, err
	}
	return t, t.check(o.Prices)
}

// encode makes the body from Params and the fields that are short for some of them.
func (t *task) encode(req *Request) (err error) {
	if t.body == nil {
		if t.body, err = req.Params.MarshalJSON(); err != nil {
			return fmt.Errorf("Request.Params: %w", err)
		}
	}
	if !bytes.HasPrefix(bytes.TrimSpace(t.body), []byte("{")) {
		return errors.New("the body made from Request.Params is not a JSON object")
	}
	set := func(field, param, key, text string, value any) {
		switch old := gjson.GetBytes(t.body, key); {
		case err != nil || text == "":
		case old.String() == "":
			t.body, err = sjson.SetBytes(t.body, key, value)
		case old.String() != text:
			err = fmt.Errorf("both Request.%s and Request.Params.%s are set, and they differ", field, param)
		}
	}
	set("Model", "Model", "model", req.Model, req.Model)
	if n := req.MaxOutputTokens; n != 0 {
		set("MaxOutputTokens", "MaxOutputTokens", "max_output_tokens", strconv.FormatInt(n, 10), n)
	}
	set("Instructions", "Instructions", "instructions", req.Instructions, req.Instructions)
	set("Prompt", "Input", "input", req.Prompt, req.Prompt)
	return err
}

func (t *task) read() {
	for key, value := range gjson.ParseBytes(t.body).ForEach {
		if value.Type == gjson.Null {
			continue
		}
		switch key.Str {
		case "model":
			t.call.Model = value.Str
		case "service_tier":
			t.call.Tier = value.Str
		case "background_options":
			t.call.CompletionWindow = value.Get("completion_window").Str
		case "max_output_tokens":
			t.maxTokens = value.Int()
		case "input":
			t.input = value
		case "instructions":
			t.instructions = value.Str
		case "reasoning":
			t.effort, t.proReasoning = value.Get("effort").Str, value.Get("mode").Str == "pro"
		case "previous_response_id":
			t.parent = value.Str
		case "text":
			t.textFormat = value.Get("format")
		case "conversation":
			t.conversation = true
		case "prompt":
			t.template = true
		case "store":
			t.unstored = !value.Bool()
		case "background":
			t.background = value.Bool()
		case "tool_choice":
			t.forcesTool = value.Str == "required" || value.IsObject() && value.Get("mode").Str != "auto"
		case "context_management":
			t.unevenInput = true
		case "tools":
			for _, kind := range value.Get("#.type").Array() {
				t.call.WebSearchPreview = t.call.WebSearchPreview || strings.HasPrefix(kind.Str, "web_search_preview")
				t.unevenInput = t.unevenInput || kind.Str != "function" && kind.Str != "custom"
			}
		}
	}
}

// constrained reports whether decoding is held to JSON, so that every reply would start a new value.
func (t *task) constrained() bool {
	kind := t.textFormat.Get("type").Str
	return kind == "json_schema" || kind == "json_object"
}

// constrain compiles the request's schema, and puts own, if given, into the body.
func (t *task) constrain(own json.RawMessage) (err error) {
	switch given := t.textFormat.Get("schema"); {
	case own != nil && given.Exists():
		return errors.New("Request.Schema and a schema in Request.Params.Text.Format are both set")
	case own != nil:
		if t.schema, err = schema.Compile(own); err != nil {
			return fmt.Errorf("Request.Schema: %w", err)
		}
		t.textFormat = gjson.Parse(fmt.Sprintf(`{"type":"json_schema","name":"document","strict":%t,"schema":%s}`,
			t.schema.IsStrict(), compact(t.schema.JSON())))
		if t.body, err = sjson.SetRawBytes(t.body, "text.format", []byte(t.textFormat.Raw)); err != nil {
			return fmt.Errorf("Request.Params.Text: %w", err)
		}
	case given.Exists():
		if t.schema, err = schema.Compile([]byte(given.Raw)); err != nil {
			return fmt.Errorf("Request.Params.Text.Format: %w", err)
		}
	}
	if t.constrained() {
		if t.format = cmp.Or(t.format, format.JSON); t.format != format.JSON {
			return fmt.Errorf("Request.Format is %s, but Schema or Params.Text.Format asks for JSON", t.format)
		}
	}
	return nil
}

func (t *task) check(prices *cost.Prices) error {
	noInput := t.input.String() == "" || t.input.Raw == "[]"
	switch {
	case t.call.Model == "" && !t.template:
		return errors.New("Request.Model is empty")
	case noInput && !t.template && !t.conversation && t.parent == "":
		return errors.New("Request.Prompt and Request.Params.Input are both empty")
	case t.conversation && (t.history == HistoryReplay || t.history == HistoryWindow):
		return fmt.Errorf("History is %s, but Request.Params.Conversation keeps the history on the server", t.history)
	case t.unstored && !t.conversation && t.history == HistoryChain:
		return errors.New("History is chain, which needs stored responses, but Request.Params.Store is false")
	case t.maxCost > 0:
		if _, err := prices.WorstCase(t.call, 1, 1); err != nil {
			return fmt.Errorf("MaxCost cannot be kept; add the model to Options.Prices: %w", err)
		}
	}
	return nil
}

// compact strips the white space from valid JSON.
func compact(raw []byte) string { return gjson.GetBytes(raw, "@ugly").Raw }
