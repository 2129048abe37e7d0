package yamlfile

import (
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"
)

// Blank is a key or a list item with nothing written after it.
type Blank struct {
	Keys []string
	Line int
	// InBraces means that it is a key of a {…} mapping, which is what a comma makes of the text after it.
	InBraces bool
}

// Blanks lists them in the file's order. Decoding leaves no sign of one.
func (f *File) Blanks() []Blank { return blanksIn(f.root, nil) }

func blanksIn(node *yaml.Node, keys []string) (blanks []Blank) {
	for i, value := range node.Content {
		key, line := strconv.Itoa(i), value.Line
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			continue
		} else if node.Kind == yaml.MappingNode {
			key, line = node.Content[i-1].Value, node.Content[i-1].Line
		}
		if value.Value == "" && isNull(value) {
			blanks = append(blanks, Blank{slices.Concat(keys, []string{key}), line, node.Style&yaml.FlowStyle != 0})
		} else if len(value.Content) > 0 {
			blanks = append(blanks, blanksIn(value, append(slices.Clip(keys), key))...)
		}
	}
	return blanks
}
