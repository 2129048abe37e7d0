package rules

import (
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

// The kinds of value, as wire.Node.Kind gives them. A field may allow several.
const (
	text, number, boolean = `"`, "0", "t"
	object, list, null    = "{", "[", "n"
)

// shape is what an object of one sort may hold.
type shape struct {
	// required and optional give the kinds of the fields that are judged.
	required, optional []field
	// others are the names of the remaining fields. If it is nil, any name is taken but those in foreign.
	others, foreign []string
}

type field struct {
	name, kinds string
	// values, if set, are all the strings that the field may be.
	values []string
}

func oneOf(name, values string) field { return field{name, text, strings.Fields(values)} }

func typed(name, kinds string) field { return field{name: name, kinds: kinds} }

func (s *shape) knows(name string) bool {
	named := func(f field) bool { return f.name == name }
	if s.others == nil {
		return !slices.Contains(s.foreign, name)
	}
	return slices.ContainsFunc(s.required, named) || slices.ContainsFunc(s.optional, named) || slices.Contains(s.others, name)
}

// shaped is a part of a request, with the shape that it must have.
type shaped struct {
	node *wire.Node
	*shape
}

func (r *request) expect(node *wire.Node, s *shape) {
	if node != nil && s != nil {
		r.shaped = append(r.shaped, shaped{node, s})
	}
}

// wording is how a provider words the flaws of a shape.
type wording struct {
	missing, unknown string
	wrongKind        func(node *wire.Node, kinds string) *flaw
	wrongValue       func(node *wire.Node, values []string) *flaw
}

func (w wording) missingField(r *request) *flaw {
	return first(r.shaped, func(s shaped) *flaw {
		return first(s.required, func(f field) *flaw {
			if s.node.Kind() != '{' || s.node.Get(f.name) != nil {
				return nil
			}
			return &flaw{at: s.node, missing: f.name, message: w.missing}
		})
	})
}

func (w wording) unknownField(r *request) *flaw {
	return first(r.shaped, func(s shaped) *flaw {
		return first(s.node.Members(), func(member *wire.Node) *flaw {
			if s.knows(member.Name()) {
				return nil
			}
			return &flaw{at: member, message: w.unknown}
		})
	})
}

func (w wording) wrongField(r *request) *flaw {
	return first(r.shaped, func(s shaped) *flaw {
		if s.node.Kind() != '{' {
			return w.wrongKind(s.node, object)
		}
		check := func(f field) *flaw {
			switch value := s.node.Get(f.name); {
			case value == nil:
			case strings.IndexByte(f.kinds, value.Kind()) < 0:
				return w.wrongKind(value, f.kinds)
			case f.values != nil && !value.Is(f.values...):
				return w.wrongValue(value, f.values)
			}
			return nil
		}
		if found := first(s.required, check); found != nil {
			return found
		}
		return first(s.optional, check)
	})
}

func quoteAll(values []string) string { return "'" + strings.Join(values, "', '") + "'" }

// subschemas calls check on a JSON Schema and on each one inside it, up to the first flaw.
func subschemas(schema *wire.Node, check func(*wire.Node) *flaw) *flaw {
	if found := check(schema); found != nil {
		return found
	}
	return first(schema.Members(), func(keyword *wire.Node) *flaw {
		var inner []*wire.Node
		switch keyword.Name() {
		case "properties", "$defs", "definitions":
			inner = keyword.Members()
		case "anyOf", "oneOf", "allOf", "prefixItems":
			inner = keyword.List()
		case "items":
			inner = []*wire.Node{keyword}
		}
		return first(inner, func(schema *wire.Node) *flaw { return subschemas(schema, check) })
	})
}

// isName reports whether a string is made of letters, digits, _ and -, and is not empty.
func isName(node *wire.Node) bool {
	name := node.Bytes()
	return len(name) > 0 && !slices.ContainsFunc(name, func(c byte) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '_' && c != '-'
	})
}
