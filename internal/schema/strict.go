package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// The bounds of OpenAI's strict mode.
const (
	maxNesting    = 10
	maxProperties = 5000
	maxEnumValues = 1000
	maxCharacters = 120000
	// An enum of more than longEnum values may hold only maxLongEnum characters.
	longEnum, maxLongEnum = 250, 15000
)

var (
	strictKeywords = strings.Fields(`$schema $defs definitions $ref title description type enum const anyOf
		properties required additionalProperties items minItems maxItems pattern format minLength maxLength
		multipleOf minimum maximum exclusiveMinimum exclusiveMaximum`)
	strictFormats = strings.Fields("date-time time date duration email hostname ipv4 ipv6 uuid")
)

// IsStrict says whether OpenAI's strict mode would accept the schema. In doubt it says no,
// since a schema that is sent without strict is still validated here.
func (s *Schema) IsStrict() bool { return s.checkStrict() == nil }

func (s *Schema) checkStrict() error {
	if root := s.root.schema; root.Type != "object" || root.AnyOf != nil {
		return errors.New("the root must be an object")
	}
	var size strictSize
	if err := size.add(s.root, 0); err != nil {
		return err
	}
	if size.properties > maxProperties || size.enumValues > maxEnumValues || size.characters > maxCharacters {
		return fmt.Errorf("there are more than %d properties, %d enum values or %d characters in names", maxProperties, maxEnumValues, maxCharacters)
	}
	return nil
}

type strictSize struct{ properties, enumValues, characters int }

func (size *strictSize) add(n *node, nesting int) error {
	if slices.Contains(n.types(), "object") {
		nesting++
	}
	enum := characters(n.schema.Enum...)
	switch {
	case nesting > maxNesting:
		return fmt.Errorf("objects are nested more than %d deep at #%s", maxNesting, n.path)
	case !n.isStrict() || len(n.schema.Enum) > longEnum && enum > maxLongEnum:
		return fmt.Errorf("#%s is outside the subset", n.path)
	}
	size.properties += len(n.schema.Properties)
	size.enumValues += len(n.schema.Enum)
	size.characters += enum + characters(n.raw["const"])
	for _, e := range n.edges {
		depth := nesting
		switch e.keyword {
		case "$ref", "additionalProperties":
			continue
		case "$defs", "definitions":
			depth = 0
		}
		size.characters += characters(e.key)
		if err := size.add(e.to, depth); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) isStrict() bool {
	s := n.schema
	if s.Ref != "" {
		return len(n.raw) <= 1 && (s.Ref == "#" || strings.HasPrefix(s.Ref, "#/$defs/") || strings.HasPrefix(s.Ref, "#/definitions/"))
	}
	for keyword := range n.raw {
		if !slices.Contains(strictKeywords, keyword) {
			return false
		}
	}
	switch types := n.types(); {
	case len(types) == 0:
		return len(s.AnyOf) > 0
	case s.Format != "" && !slices.Contains(strictFormats, s.Format):
		return false
	case slices.Contains(types, "array") && s.Items == nil:
		return false
	case slices.Contains(types, "object"):
		return n.raw["additionalProperties"] == false && s.Properties != nil && len(s.Required) == len(s.Properties) &&
			!slices.ContainsFunc(n.edges, func(e edge) bool { return e.keyword == "properties" && !slices.Contains(s.Required, e.key) })
	}
	return true
}

func characters(values ...any) (n int) {
	for _, v := range values {
		if text, ok := v.(string); ok {
			n += utf8.RuneCountInString(text)
		}
	}
	return n
}
