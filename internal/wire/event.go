package wire

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// event holds the members of a stream event that matter, as they were written. They point into its data, and null is nil.
type event struct {
	kind, sequence, delta, itemID, index, item, response, failure, choices, usage jsontext.Value
}

// eventReader reads events without allocating. With gjson, which reads everything else, an event takes twice as long.
type eventReader struct {
	buffer  bytes.Buffer
	decoder jsontext.Decoder
	last    pattern
}

func (r *eventReader) read(data []byte, e *event) error {
	if r.last.match(data, e) {
		return nil
	}
	*e, r.last.members = event{}, r.last.members[:0]
	if jsontext.Value(data).Kind() != '{' {
		return Validate(data)
	}
	if err := r.decode(data, e); err != nil {
		r.last.members = r.last.members[:0]
		return err
	}
	if len(r.last.members) > 0 {
		r.last.text = append(r.last.text[:0], data...)
	}
	return nil
}

func (r *eventReader) decode(data []byte, e *event) error {
	r.buffer = *bytes.NewBuffer(data) // the decoder reads a Buffer in place, so its values stay valid
	d := &r.decoder
	d.Reset(&r.buffer, lenient...)
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() == '"' {
		var name, value jsontext.Value
		if name, err = d.ReadValue(); err != nil {
			break
		}
		named := int(d.InputOffset())
		value, err = d.ReadValue()
		if e.set(name, value); len(data) <= maxPattern {
			end := int(d.InputOffset())
			r.last.members = append(r.last.members, member{name: span{named - len(name), named}, value: span{end - len(value), end}})
		}
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return endOfValue(d, err)
}

func (e *event) set(name, value []byte) {
	if field := e.field(name); field != nil && string(value) != "null" {
		*field = value
	}
}

func (e *event) field(name []byte) *jsontext.Value {
	switch string(name) {
	case `"type"`:
		return &e.kind
	case `"sequence_number"`:
		return &e.sequence
	case `"delta"`:
		return &e.delta
	case `"item_id"`:
		return &e.itemID
	case `"output_index"`:
		return &e.index
	case `"item"`:
		return &e.item
	case `"response"`:
		return &e.response
	case `"error"`:
		return &e.failure
	case `"choices"`:
		return &e.choices
	case `"usage"`:
		return &e.usage
	}
	return nil
}

// unquoted returns the text of a string, with no copy unless it holds an escape. Any other value gives nil.
func unquoted(v jsontext.Value) []byte {
	switch {
	case v.Kind() != '"':
		return nil
	case bytes.IndexByte(v, '\\') < 0:
		return v[1 : len(v)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, v)
	return text
}
