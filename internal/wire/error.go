package wire

import (
	"bytes"
	"cmp"
)

// Error is a failure as the server describes it.
type Error struct {
	Type, Code, Param, Message string
}

// ParseError reads the body of an HTTP error or of an error event. It knows an "error" object, an "error"
// string, the same fields at the top level, "detail", and a list of any of these. It returns nil if it finds none.
func ParseError(body []byte) *Error {
	c := cursor{data: bytes.TrimPrefix(body, []byte(BOM))}
	return readError(&c)
}

// readError returns nil for a value that says nothing, such as null, "" or {}.
func readError(c *cursor) *Error {
	var e Error
	var inner *Error
	switch c.peek() {
	case '[':
		c.elements(func() { inner = cmp.Or(inner, readError(c)) })
	case '{':
		c.members(func(key []byte) {
			switch string(key) {
			case "type":
				e.Type = c.text()
			case "code":
				e.Code = c.scalar()
			case "param":
				e.Param = c.text()
			case "message", "msg":
				e.Message = c.text()
			case "error", "detail":
				inner = cmp.Or(inner, readError(c))
			default:
				c.skip()
			}
		})
	default:
		e.Message = c.text()
	}
	if e.Type == "error" {
		e.Type = "" // the name of the event, not a kind of failure
	}
	if inner != nil {
		if *inner == (Error{Message: inner.Message}) && e.Message != "" {
			inner = &Error{Code: cmp.Or(e.Code, inner.Message)} // {"error":"Bad Request","message":"why"}
		}
		e = *mergeErrors(inner, &e)
	}
	if e == (Error{}) {
		return nil
	}
	return &e
}

// mergeErrors fills the gaps in first from second. Either may be nil.
func mergeErrors(first, second *Error) *Error {
	if first == nil || second == nil {
		return cmp.Or(first, second)
	}
	return &Error{cmp.Or(first.Type, second.Type), cmp.Or(first.Code, second.Code), cmp.Or(first.Param, second.Param), cmp.Or(first.Message, second.Message)}
}
