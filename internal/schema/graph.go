package schema

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// node is a subschema, with its links.
type node struct {
	schema *jsonschema.Schema
	// raw is the same subschema with its numbers as they were written.
	raw   map[string]any
	path  string
	base  *url.URL
	edges []edge
	// limits are the numeric keywords that are judged here.
	limits []limit
	// library validates a value against this subschema alone.
	library func() (*jsonschema.Resolved, error)
}

// edge leads from a schema to the one under a keyword; key is the name or index, if the keyword has several.
type edge struct {
	keyword, key string
	pattern      *regexp.Regexp
	to           *node
}

// inPlace lists the keywords whose subschema applies to the same value, and not to a part of it.
var inPlace = []string{"$ref", "$dynamicRef", "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"}

var typeNames = []string{"object", "array", "string", "number", "integer", "boolean", "null"}

type graph struct {
	nodes []*node
	// named finds a schema that has an $id or an anchor, and paths any by its pointer.
	named, paths map[string]*node
}

// home is the address given to a schema, so that its parts can be referred to. Nothing is fetched from it.
var home = &url.URL{Scheme: "schema", Host: "local", Path: "/root"}

func newGraph(root *jsonschema.Schema, tree any) (*graph, error) {
	if _, err := root.Resolve(&jsonschema.ResolveOptions{BaseURI: home.String(), Loader: refuseRemote}); err != nil {
		return nil, err
	}
	g := &graph{named: map[string]*node{}, paths: map[string]*node{}}
	g.named[home.String()] = g.add(root, tree, "", home)
	for _, n := range g.nodes {
		if err := errors.Join(g.link(n), n.checkType()); err != nil {
			return nil, err
		}
		if root.Schema == draft7 && n.schema.Ref != "" {
			// Draft-07 ignores whatever stands beside a $ref.
			n.edges = slices.DeleteFunc(n.edges, func(e edge) bool { return e.keyword != "$ref" })
			n.raw = nil
		}
		n.library = sync.OnceValues(func() (*jsonschema.Resolved, error) { return resolvePart(root, n.path) })
	}
	done := map[*node]bool{}
	for _, n := range g.nodes {
		if err := n.checkCycle(done); err != nil {
			return nil, err
		}
	}
	return g, nil
}

func refuseRemote(*url.URL) (*jsonschema.Schema, error) {
	return nil, errors.New("a $ref to another document is not fetched: put its schema under $defs")
}

func resolvePart(root *jsonschema.Schema, path string) (*jsonschema.Resolved, error) {
	address := *home
	address.Fragment = path
	part := &jsonschema.Schema{Schema: root.Schema, Ref: address.String()}
	return part.Resolve(&jsonschema.ResolveOptions{Loader: func(*url.URL) (*jsonschema.Schema, error) { return root, nil }})
}

func (g *graph) add(s *jsonschema.Schema, raw any, path string, base *url.URL) *node {
	n := &node{schema: s, path: path, base: base}
	n.raw, _ = raw.(map[string]any)
	g.nodes, g.paths[path] = append(g.nodes, n), n
	if id, err := base.Parse(s.ID); err == nil && s.ID != "" {
		g.named[id.String()] = n
		if id.Fragment == "" {
			n.base = id
		}
	}
	if anchor := cmp.Or(s.Anchor, s.DynamicAnchor); anchor != "" {
		g.named[n.base.String()+"#"+anchor] = n
	}
	g.addChildren(n)
	return n
}

func (g *graph) addChildren(n *node) {
	s := n.schema
	one := func(keyword string, child *jsonschema.Schema) {
		if child != nil {
			n.edges = append(n.edges, edge{keyword: keyword, to: g.add(child, n.raw[keyword], n.path+"/"+keyword, n.base)})
		}
	}
	keyed := func(keyword, key string, child *jsonschema.Schema) {
		path := n.path + "/" + keyword + "/" + escape(key)
		e := edge{keyword: keyword, key: key, to: g.add(child, part(n.raw[keyword], key), path, n.base)}
		if keyword == "patternProperties" {
			e.pattern = regexp.MustCompile(key) // the library has compiled it
		}
		n.edges = append(n.edges, e)
	}
	for keyword, child := range map[string]*jsonschema.Schema{
		"items": s.Items, "additionalItems": s.AdditionalItems, "contains": s.Contains, "unevaluatedItems": s.UnevaluatedItems,
		"additionalProperties": s.AdditionalProperties, "propertyNames": s.PropertyNames, "unevaluatedProperties": s.UnevaluatedProperties,
		"not": s.Not, "if": s.If, "then": s.Then, "else": s.Else, "contentSchema": s.ContentSchema,
	} {
		one(keyword, child)
	}
	for keyword, list := range map[string][]*jsonschema.Schema{
		"allOf": s.AllOf, "anyOf": s.AnyOf, "oneOf": s.OneOf, "prefixItems": s.PrefixItems, "items": s.ItemsArray,
	} {
		for i, child := range list {
			keyed(keyword, strconv.Itoa(i), child)
		}
	}
	for keyword, set := range map[string]map[string]*jsonschema.Schema{
		"properties": s.Properties, "patternProperties": s.PatternProperties, "$defs": s.Defs, "definitions": s.Definitions,
		"dependentSchemas": s.DependentSchemas, "dependencies": s.DependencySchemas,
	} {
		for _, key := range slices.Sorted(maps.Keys(set)) {
			keyed(keyword, key, set[key])
		}
	}
	slices.SortStableFunc(n.edges, func(a, b edge) int { return cmp.Compare(a.keyword, b.keyword) })
}

// link adds the edges of a node's references.
func (g *graph) link(n *node) error {
	for _, ref := range []edge{{keyword: "$ref", key: n.schema.Ref}, {keyword: "$dynamicRef", key: n.schema.DynamicRef}} {
		if ref.key == "" {
			continue
		}
		if ref.to = g.target(n.base, ref.key); ref.to == nil {
			return fmt.Errorf("%s %q at #%s leads to no schema", ref.keyword, ref.key, n.path)
		}
		n.edges = append(n.edges, ref)
	}
	return nil
}

func (g *graph) target(base *url.URL, ref string) *node {
	address, err := base.Parse(ref)
	if err != nil {
		return nil
	}
	fragment := address.Fragment
	address.Fragment = ""
	document := g.named[address.String()]
	switch {
	case document == nil:
		return nil
	case fragment == "" || strings.HasPrefix(fragment, "/"):
		return g.paths[document.path+fragment]
	}
	return g.named[document.base.String()+"#"+fragment]
}

// checkType finds a misspelt type, which would otherwise show only after a generation was paid for.
func (n *node) checkType() error {
	for _, name := range n.types() {
		if !slices.Contains(typeNames, name) {
			return fmt.Errorf("type %q at #%s is not one of %s", name, n.path, strings.Join(typeNames, ", "))
		}
	}
	return nil
}

func (n *node) types() []string {
	if n.schema.Type != "" {
		return []string{n.schema.Type}
	}
	return n.schema.Types
}

// checkCycle refuses references that come round without reading any of the value: they would overflow the stack.
func (n *node) checkCycle(done map[*node]bool) error {
	if finished, seen := done[n]; finished {
		return nil
	} else if seen {
		return fmt.Errorf("#%s refers to itself without end", n.path)
	}
	done[n] = false
	for _, e := range n.edges {
		if !slices.Contains(inPlace, e.keyword) {
			continue
		}
		if err := e.to.checkCycle(done); err != nil {
			return err
		}
	}
	done[n] = true
	return nil
}

// part returns a member or element of a decoded value, or nil.
func part(value any, key string) any {
	switch value := value.(type) {
	case map[string]any:
		return value[key]
	case []any:
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(value) {
			return value[i]
		}
	}
	return nil
}
