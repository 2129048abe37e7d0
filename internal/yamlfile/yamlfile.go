// Package yamlfile reads the YAML files that users write, strictly, with
// errors that give the line and the fix.
package yamlfile

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/textfile"
)

// File is a decoded document that can still point at its own lines.
type File struct {
	name string
	// text has "\n" for all that yaml.v3 counts as a line end.
	text string
	root *yaml.Node
}

// Read decodes the file at path into the struct that target points to. Fields
// that the file does not mention keep their values.
func Read(path string, limit int64, target any) (*File, error) {
	text, err := textfile.Read(path, limit)
	if err != nil {
		return nil, err
	}
	return Decode(path, text, target)
}

// Decode is Read for text at hand. Errors call it by the given name.
func Decode(name, text string, target any) (*File, error) {
	f := &File{name: name, text: text}
	for _, lineEnd := range []string{"\u0085", "\u2028", "\u2029"} {
		f.text = strings.ReplaceAll(f.text, lineEnd, "\n")
	}
	err := CheckSize(name, f.text)
	if err != nil {
		return nil, err
	}
	if f.root, err = f.parse(text); err != nil {
		return nil, err
	}
	if err := (&meter{file: f}).walk(f.root, nil, 0); err != nil {
		return nil, err
	}
	if err := (shapeChecker{f}).check(f.root, reflect.TypeOf(target), ""); err != nil {
		return nil, err
	}
	if err := f.root.Decode(target); err != nil {
		return nil, f.syntaxError(err)
	}
	return f, nil
}

func (f *File) parse(text string) (*yaml.Node, error) {
	root := &yaml.Node{Kind: yaml.MappingNode}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for found := false; ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, f.syntaxError(err)
		case isNull(document.Content[0]):
		case found:
			return nil, problem.New(problem.Local, "%s:%d: a second YAML document starts here", f.name, document.Line).
				Hint("remove the --- line, so that the file is one document")
		default:
			root, found = document.Content[0], true
		}
	}
}

// Has reports whether the file gives a value at a dotted path such as
// "hands.network" or "turns.0.input".
func (f *File) Has(path string) bool {
	node, found := f.find(path)
	return found && !isNull(node)
}

// Names reports whether the file has the dotted path, even with no value.
func (f *File) Names(path string) bool {
	_, found := f.find(path)
	return found
}

// Errorf returns an error that points at the line of the dotted path, or of
// the nearest part of it that exists.
func (f *File) Errorf(path, format string, args ...any) *problem.Error {
	return f.ErrorAt(strings.Split(path, "."), format, args...)
}

// ErrorAt is Errorf for keys that may hold a dot.
func (f *File) ErrorAt(keys []string, format string, args ...any) *problem.Error {
	node, _ := f.follow(keys)
	if node == f.root {
		return problem.New(problem.Local, "%s: %w", f.name, fmt.Errorf(format, args...))
	}
	return f.errorOn(node, format, args...)
}

// Line is that of the value which the keys lead to, or of the nearest part of it that exists.
func (f *File) Line(keys ...string) int {
	node, _ := f.follow(keys)
	return node.Line
}

// errorOn adds the cause, if the value is wrong in a way that its author may not see.
func (f *File) errorOn(node *yaml.Node, format string, args ...any) *problem.Error {
	err := fmt.Errorf(format, args...)
	if found, ok := valueSlip(startOfLine(node.Value)); ok {
		err = fmt.Errorf("%w: it has %s; %s%s", err, found.cause, found.fix, f.show(node.Line))
	}
	return problem.New(problem.Local, "%s:%d: %w", f.name, node.Line, err)
}

// OneOf checks that the value at the dotted path is among the allowed ones, in
// upper or lower case, and gives it their spelling.
func OneOf[T ~string](f *File, path string, value *T, allowed ...T) error {
	names := make([]string, len(allowed))
	for i, candidate := range allowed {
		if strings.EqualFold(string(candidate), string(*value)) {
			*value = candidate
			return nil
		}
		names[i] = string(candidate)
	}
	return f.Errorf(path, "%s cannot be %.80q", path, *value).Hint("use one of: %s", strings.Join(names, ", "))
}

func (f *File) find(path string) (deepest *yaml.Node, found bool) {
	return f.follow(strings.Split(path, "."))
}

func (f *File) follow(keys []string) (deepest *yaml.Node, found bool) {
	node := f.root
	for _, part := range keys {
		next := child(node, part)
		if next == nil {
			return node, false
		}
		node = next
	}
	return node, true
}

func child(node *yaml.Node, name string) *yaml.Node {
	node = resolve(node)
	if node.Kind == yaml.SequenceNode {
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(node.Content) {
			return node.Content[i]
		}
		return nil
	}
	// Decoding applies merge keys, so an inherited value is found too.
	var entries map[string]yaml.Node
	if node.Decode(&entries) != nil {
		return nil
	}
	if entry, ok := entries[name]; ok {
		return &entry
	}
	return nil
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }
