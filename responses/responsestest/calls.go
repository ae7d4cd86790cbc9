package responsestest

import (
	"cmp"
	"slices"
	"strings"
)

const (
	functionCall = "function_call"
	customCall   = "custom_tool_call"
)

func isCall(kind string) bool { return kind == functionCall || kind == customCall }

// ToolCall is a call for the model to make.
type ToolCall struct {
	Name      string
	Arguments string // JSON, or a custom tool's input
	Custom    bool   // the tool is a custom one, not a function
}

func (c ToolCall) arguments() string {
	if c.Custom {
		return c.Arguments
	}
	return cmp.Or(c.Arguments, "{}")
}

// isCut reports whether arguments are only the start of those of one of the calls.
func (s *Server) isCut(arguments string) bool {
	return slices.ContainsFunc(s.arguments, func(d *document) bool { return strings.HasPrefix(d.text, arguments) }) &&
		!slices.ContainsFunc(s.arguments, func(d *document) bool { return d.text == arguments })
}

// call makes the calls, as far as the cap allows.
func (s *Server) call(r *reply) {
	for i, c := range s.opts.ToolCalls {
		if r.left == 0 {
			r.outcome = atTheCap
			return
		}
		text := c.arguments()
		if r.fault.midway() && i == len(s.opts.ToolCalls)-1 {
			text = clip(text, min(len(text), r.left*tokenBytes)/2)
		}
		if it := r.writeCall(c, text, text != c.arguments()); it.cut {
			r.trail = trail{subject: s.arguments[i], end: len(it.text)}
			return
		}
	}
}

// cutCall makes half of the first call, or none of its arguments, and bills the rest of the cap for it.
func (s *Server) cutCall(r *reply) {
	c := ToolCall{Name: "lookup", Arguments: `{"query":"everything"}`}
	if len(s.arguments) > 0 {
		c, r.trail.subject = s.opts.ToolCalls[0], s.arguments[0]
	}
	text := clip(c.arguments(), len(c.arguments())/2)
	if r.fault == CutBeforeArguments {
		text = ""
	}
	r.trail.end = len(r.writeCall(c, text, true).text)
	r.spend(r.left)
	r.outcome = atTheCap
}

func (r *reply) writeCall(c ToolCall, text string, cut bool) outputItem {
	it := outputItem{kind: functionCall, name: c.Name, callID: r.itemID("call"), text: text, cut: cut}
	if c.Custom {
		it.kind = customCall
	}
	it = r.write(it)
	r.after.open = append(r.after.open, openCall{it.callID, it.cut})
	return it
}
