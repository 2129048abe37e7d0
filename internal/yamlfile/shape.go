package yamlfile

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/oc-runtime/oc/internal/problem"
)

// Either is a type that can be written in several forms, and decodes itself.
type Either interface {
	// TypeOf returns the plain type that a node of this kind must fit.
	TypeOf(yaml.Kind) reflect.Type
}

// shapeChecker compares a document with the Go type that it will fill.
// yaml.v3 does that too, but its errors speak of Go types and suggest nothing.
type shapeChecker struct{ file *File }

func (c shapeChecker) check(node *yaml.Node, want reflect.Type, path string) error {
	node = resolve(node)
	for want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	if want.Kind() == reflect.Interface {
		return nil
	}
	if either, ok := reflect.Zero(want).Interface().(Either); ok {
		return c.check(node, either.TypeOf(node.Kind), path)
	}

	switch kind := want.Kind(); {
	case strings.HasPrefix(node.Tag, "!") && !strings.HasPrefix(node.Tag, "!!"):
		return c.file.errorOn(node, "%s starts with \"!\", which YAML reads as a tag", path).Hint("put the whole value in quotes")
	case isNull(node):
		return nil
	case (kind == reflect.Struct || kind == reflect.Map) && node.Kind == yaml.MappingNode:
		return c.checkMapping(node, want, path)
	case kind == reflect.Slice && node.Kind == yaml.SequenceNode:
		for i, item := range node.Content {
			// The items of a list are names and arguments, where this would fail far from its cause.
			if item.Style == 0 && pastedItem.MatchString(item.Value) {
				return c.file.errorOn(item, "%s cannot be %.80q", join(path, strconv.Itoa(i)), item.Value).Hint("if that is meant, put the item in straight quotes")
			}
			if err := c.check(item, want.Elem(), join(path, strconv.Itoa(i))); err != nil {
				return err
			}
		}
		return nil
	case node.Kind == yaml.ScalarNode && fits(node, want):
		return nil
	}
	return c.mismatch(node, want, path)
}

func fits(scalar *yaml.Node, want reflect.Type) bool {
	value := reflect.New(want)
	if scalar.Decode(value.Interface()) != nil {
		return false
	}
	// yaml.v3 would drop the fraction without a word.
	var exact float64
	return !value.Elem().CanInt() || scalar.Decode(&exact) != nil || exact == float64(value.Elem().Int())
}

func (c shapeChecker) checkMapping(node *yaml.Node, want reflect.Type, path string) error {
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		var err error
		switch {
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			err = c.check(value, reflect.SliceOf(want), path)
		case key.ShortTag() == "!!merge":
			err = c.check(value, want, path)
		case want.Kind() == reflect.Map:
			err = c.check(value, want.Elem(), join(path, key.Value))
		default:
			err = c.checkField(key, value, want, path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c shapeChecker) checkField(key, value *yaml.Node, parent reflect.Type, path string) error {
	var known []string
	for field := range parent.Fields() {
		if field.Tag.Get("yaml") == ",inline" && field.Type.Kind() == reflect.Map {
			return nil // it comes last, and takes any other key
		}
		switch name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name {
		case "", "-":
		case key.Value:
			return c.check(value, field.Type, join(path, name))
		default:
			known = append(known, name)
		}
	}
	if found, ok := layoutSlip(c.file.line(key.Line)); ok {
		return c.file.slipError(key.Line, found)
	}
	return c.file.errorOn(key, "unknown key %.200q", join(path, key.Value)).
		Hint("did you mean %q? The keys here are: %s", problem.Nearest(key.Value, known), strings.Join(known, ", "))
}

func (c shapeChecker) mismatch(node *yaml.Node, want reflect.Type, path string) error {
	if found, ok := layoutSlip(c.file.line(node.Line)); ok && node.Kind == yaml.ScalarNode {
		return c.file.slipError(node.Line, found)
	}
	expected, fix := "text", "put the value in quotes"
	switch kind := want.Kind(); {
	case want == reflect.TypeFor[time.Duration]():
		expected, fix = "a duration", "give a number and a unit, such as 200ms or 2s"
	case kind == reflect.Struct || kind == reflect.Map:
		expected, fix = "a mapping", "write \"key: value\" pairs, one a line"
	case kind == reflect.Slice:
		expected, fix = "a list", "write the items in brackets, or one a line after \"- \""
		if node.Kind == yaml.ScalarNode {
			fix = "write it as [" + strings.Join(strings.Fields(strings.ReplaceAll(startOfLine(node.Value), ",", " ")), ", ") + "]"
		}
	case kind == reflect.Bool:
		expected, fix = "true or false", "write true or false, without quotes"
	case kind != reflect.String:
		expected, fix = "a whole number", "write digits only, without quotes or a unit"
	}
	got := fmt.Sprintf("%.80q", node.Value)
	switch node.Kind {
	case yaml.MappingNode:
		got = "a mapping"
	case yaml.SequenceNode:
		got = "a list"
	default:
	}
	if path == "" {
		path = "the file"
	}
	return c.file.errorOn(node, "%s must be %s, not %.80s", path, expected, got).Hint("%.200s", fix)
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}
