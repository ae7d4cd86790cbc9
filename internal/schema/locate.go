package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// followed lists the keywords under which find checks everything; definitions are reached by $ref.
var followed = []string{
	"$ref", "$defs", "definitions", "allOf", "anyOf",
	"properties", "patternProperties", "additionalProperties", "items", "prefixItems", "additionalItems",
}

// instance is a value twice: as it was written, and as the library takes it.
type instance struct{ written, machine any }

func (in instance) part(key string) instance {
	return instance{part(in.written, key), part(in.machine, key)}
}

// find returns the innermost violation, or nil. The library does not say which value it refused,
// so each part is put to it in turn, with the subschema that governs that part.
func (s *Schema) find(n *node, in instance) *Violation {
	refusal := n.validate(in.machine)
	if refusal == nil && !s.exact {
		return nil
	}
	if v := s.findInParts(n, in); v != nil {
		return v
	}
	if v := s.findInPlace(n, in, refusal != nil); v != nil {
		return v
	}
	if refusal == nil {
		return nil
	}
	for errors.Unwrap(refusal) != nil { // each wrapping names a subschema
		refusal = errors.Unwrap(refusal)
	}
	message, _, _ := strings.Cut(refusal.Error(), "\n")
	return &Violation{Message: shorten(strings.ReplaceAll(message, "<invalid reflect.Value>", "null"))}
}

func (n *node) validate(value any) error {
	resolved, err := n.library()
	if err != nil {
		return err
	}
	return resolved.Validate(value)
}

func (s *Schema) findInParts(n *node, in instance) *Violation {
	switch value := in.written.(type) {
	case json.Number:
		for _, l := range n.limits {
			if v := l.check(value); v != nil {
				return v
			}
		}
	case []any:
		for i := range value {
			key := strconv.Itoa(i)
			if v := s.findInAll(n.forElement(key, s.root.schema.Schema == draft7), in.part(key)); v != nil {
				return v.under(key)
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if v := s.findInAll(n.forMember(key), in.part(key)); v != nil {
				return v.under(key)
			}
		}
	}
	return nil
}

func (s *Schema) findInAll(nodes []*node, in instance) *Violation {
	for _, n := range nodes {
		if n.raw == nil && n.schema.Not != nil && n.schema.Ref == "" { // written as false
			return &Violation{Message: "the schema allows no value here"}
		}
		if v := s.find(n, in); v != nil {
			return v
		}
	}
	return nil
}

func (s *Schema) findInPlace(n *node, in instance, refused bool) *Violation {
	if v := s.findInAll(append(n.under("$ref"), n.under("allOf")...), in); v != nil {
		return v
	}
	if v := s.findInChoice("anyOf", n, in); v != nil || !refused {
		return v
	}
	if v := s.findInChoice("oneOf", n, in); v != nil {
		return v
	}
	switch condition := n.under("if"); {
	case condition == nil:
		return nil
	case condition[0].validate(in.machine) == nil:
		return s.findInAll(n.under("then"), in)
	}
	return s.findInAll(n.under("else"), in)
}

// findInChoice blames the alternative that got furthest into the value, if none fits.
func (s *Schema) findInChoice(keyword string, n *node, in instance) *Violation {
	var best *Violation
	for _, choice := range n.under(keyword) {
		v := s.find(choice, in)
		switch {
		case v == nil:
			return nil
		case best == nil || strings.Count(v.Pointer, "/") > strings.Count(best.Pointer, "/"):
			best = v
		}
	}
	if best != nil && best.Pointer == "" {
		best.Message = shorten(fmt.Sprintf("%s: no alternative fits; the first: %s", keyword, best.Message))
	}
	return best
}

func (n *node) where(match func(edge) bool) (nodes []*node) {
	for _, e := range n.edges {
		if match(e) {
			nodes = append(nodes, e.to)
		}
	}
	return nodes
}

func (n *node) under(keyword string) []*node {
	return n.where(func(e edge) bool { return e.keyword == keyword })
}

func (n *node) at(keyword, key string) []*node {
	return n.where(func(e edge) bool { return e.keyword == keyword && e.key == key })
}

func (n *node) forMember(name string) []*node {
	matching := n.where(func(e edge) bool { return e.pattern != nil && e.pattern.MatchString(name) })
	if nodes := append(n.at("properties", name), matching...); len(nodes) > 0 {
		return nodes
	}
	return n.under("additionalProperties")
}

func (n *node) forElement(index string, old bool) []*node {
	tuple, rest := "prefixItems", "items"
	if old {
		tuple = "items"
		if n.schema.ItemsArray != nil {
			rest = "additionalItems"
		}
	}
	if nodes := n.at(tuple, index); len(nodes) > 0 {
		return nodes
	}
	return n.at(rest, "")
}

// shorten cuts the middle out of a message, since the library quotes whole values.
func shorten(message string) string {
	const keep = 120
	if len(message) <= 2*keep {
		return message
	}
	return strings.ToValidUTF8(message[:keep]+" … "+message[len(message)-keep:], "")
}
