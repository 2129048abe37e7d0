package yamlfile

import (
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/oc-runtime/oc/internal/problem"
)

// These bound the memory and time that a document takes, which its size does not.
const (
	// maxEntries counts keys and items of lists, with each alias written out.
	maxEntries = 100_000
	// maxKeys is for one mapping. yaml.v3 compares each key with every other, so all mappings together may cost as much as two of that size.
	maxKeys       = 5000
	maxDepth      = 100
	maxAliasBytes = 16 << 20
)

// CheckSize refuses YAML or JSON that has too many entries, without building them.
func CheckSize(name, text string) error {
	counts := map[landmark]int{}
	for found, at := range outline(text) {
		// Each use of such a tag would hold a copy of its prefix, and oc takes no tags of the user's.
		if found == blockLine && strings.HasPrefix(text[at:], "%TAG") {
			return problem.New(problem.Local, "%s:%d: oc reads no %%TAG directive", name, lineAt(text, at)).Hint("remove the line")
		} else if found == blockLine {
			continue
		}
		if counts[found]++; counts[found] > maxEntries {
			what := map[landmark]string{entry: "keys and list items", comment: "comments"}[found]
			return problem.New(problem.Local, "%s:%d: more than %d %s", name, lineAt(text, at), maxEntries, what).
				Hint("check that this is the right file, and shorten or split it")
		}
	}
	return nil
}

// meter walks a document as decoding will, through its aliases, and stops at the first limit.
type meter struct {
	file                          *File
	entries, keyPairs, aliasBytes int
}

// walk is told which alias, if any, led to the node.
func (m *meter) walk(node, alias *yaml.Node, depth int) error {
	if alias == nil && node.Kind == yaml.AliasNode {
		alias = node
	}
	node = resolve(node)
	blamed, fix := node, "check that this is the right file, and shorten or split it"
	if alias != nil {
		blamed, fix = alias, "use fewer aliases, and none inside the value that it stands for"
		m.aliasBytes += len(node.Value)
	}
	if node.Kind == yaml.MappingNode {
		m.entries += len(node.Content) / 2
		if err := m.checkKeys(node); err != nil {
			return err
		}
	} else {
		m.entries += len(node.Content)
	}
	switch {
	case depth > maxDepth:
		return m.file.errorOn(blamed, "values are nested more than %d deep", maxDepth).Hint("%s", fix)
	case m.entries > maxEntries:
		return m.file.errorOn(blamed, "more than %d keys and list items, with each alias written out", maxEntries).Hint("%s", fix)
	case m.aliasBytes > maxAliasBytes:
		return m.file.errorOn(blamed, "aliases repeat more than %d MB of text", maxAliasBytes>>20).Hint("%s", fix)
	}
	for _, child := range node.Content {
		if err := m.walk(child, alias, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// checkKeys finds a repeated key before yaml.v3 does, which writes an error for every pair of them.
func (m *meter) checkKeys(mapping *yaml.Node) error {
	lines := map[string]int{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		name := key.Value
		if key.Kind == yaml.AliasNode {
			name = "*" + name
		}
		m.keyPairs += 2*len(lines) + 1
		switch first, repeated := lines[name]; {
		case resolve(key).Kind != yaml.ScalarNode:
			return m.file.errorOn(key, "a key cannot be a list or a mapping").Hint("put text that starts with { or [ in quotes")
		case repeated:
			return m.file.errorOn(key, "mapping key %.80q already defined at line %d", name, first).Hint("give each key once")
		case len(lines) == maxKeys || m.keyPairs > 2*maxKeys*maxKeys:
			return m.file.errorOn(key, "more than %d keys in one mapping, or thousands in each of several", maxKeys).Hint("move bulky data to a file of its own")
		}
		lines[name] = key.Line
	}
	return nil
}
