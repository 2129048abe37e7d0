package scenario

import (
	"reflect"
	"slices"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"
)

// inlineWidth is the most text that a mapping may hold and still be written on one line.
const inlineWidth = 70

// layOut chooses each value's YAML style. Left to itself, yaml.v3 writes blocks
// that read back wrong for text that starts with a newline or a tab.
func layOut(value reflect.Value) *yaml.Node {
	if short, ok := value.Interface().(interface{ shortForm() any }); ok {
		value = reflect.ValueOf(short.shortForm())
	}
	switch value.Kind() {
	case reflect.String:
		return textNode(value.String())
	case reflect.Pointer, reflect.Interface:
		if !value.IsNil() {
			return layOut(value.Elem())
		}
	case reflect.Slice:
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, element := range value.Seq2() {
			list.Content = append(list.Content, layOut(element))
		}
		return list
	case reflect.Map:
		keys := value.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		var pairs []*yaml.Node
		for _, key := range keys {
			pairs = append(pairs, layOut(key), layOut(value.MapIndex(key)))
		}
		return mapping(pairs)
	case reflect.Struct:
		var pairs []*yaml.Node
		for field, content := range value.Fields() {
			key, option, _ := strings.Cut(field.Tag.Get("yaml"), ",")
			if key != "-" && (option != "omitempty" || !content.IsZero() && (content.Kind() != reflect.Map || content.Len() > 0)) {
				pairs = append(pairs, textNode(key), layOut(content))
			}
		}
		return mapping(pairs)
	}
	var scalar yaml.Node
	_ = scalar.Encode(value.Interface()) // a number, a duration, a boolean or null
	return &scalar
}

func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(text, "\uFFFD")}
	hidden := strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) && c != '\n' && c != '\t' })
	if hidden || text == "<<" || strings.TrimLeftFunc(text, unicode.IsSpace) != text {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

func mapping(pairs []*yaml.Node) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode, Content: pairs}
	if width(node) <= inlineWidth {
		node.Style = yaml.FlowStyle
	}
	return node
}

// width is the length of node's text. A list, or text of several lines, never fits on a line.
func width(node *yaml.Node) int {
	if node.Kind == yaml.SequenceNode || strings.Contains(node.Value, "\n") {
		return inlineWidth + 1
	}
	total := len(node.Value)
	for _, child := range node.Content {
		total += width(child)
	}
	return total
}
