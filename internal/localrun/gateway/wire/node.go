package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// These bound the memory that a request takes once it is read. No model's window holds as much.
const (
	MaxValues = 1_000_000
	MaxDepth  = 256
)

// Node is a value in a request, with its place there. A nil Node is one that is absent.
type Node struct {
	// Raw is a part of the request's body.
	Raw []byte

	parent   *Node
	name     []byte
	children []*Node
}

// Kind is the first byte of a value, with '0' for any number and 't' for either boolean. It is 'n' for one that is absent.
func (n *Node) Kind() byte {
	if n == nil {
		return 'n'
	}
	if kind := jsontext.Value(n.Raw).Kind(); kind != 'f' {
		return byte(kind)
	}
	return 't'
}

// Get follows the names of members. Of two with one name, the last counts.
func (n *Node) Get(names ...string) *Node {
	for _, name := range names {
		members := n.Members()
		n = nil
		for _, member := range members {
			if string(member.name) == name {
				n = member
			}
		}
	}
	return n
}

// Members are those of an object.
func (n *Node) Members() []*Node { return n.childrenOf('{') }

// List holds the elements of an array.
func (n *Node) List() []*Node { return n.childrenOf('[') }

func (n *Node) childrenOf(opening byte) []*Node {
	if n == nil || n.Raw[0] != opening {
		return nil
	}
	return n.children
}

// Parent is nil for the body itself.
func (n *Node) Parent() *Node { return n.parent }

// Name is a member's key.
func (n *Node) Name() string { return string(n.name) }

// Set reports whether the value is there, and not null.
func (n *Node) Set() bool { return n.Kind() != 'n' }

// True reports whether the value is true.
func (n *Node) True() bool { return n != nil && n.Raw[0] == 't' }

// False reports whether the value is there, and false.
func (n *Node) False() bool { return n != nil && n.Raw[0] == 'f' }

// Text is empty for what is no string.
func (n *Node) Text() string { return string(n.Bytes()) }

// Bytes is Text with no copy, where the string has no escapes.
func (n *Node) Bytes() []byte {
	if n.Kind() != '"' {
		return nil
	}
	return unquote(n.Raw)
}

// Strings are all those in the value, at any depth. Keys are not among them.
func (n *Node) Strings() (texts []string) {
	if n.Kind() == '"' {
		return []string{n.Text()}
	}
	for _, child := range slices.Concat(n.Members(), n.List()) {
		texts = append(texts, child.Strings()...)
	}
	return texts
}

// Is reports whether the value is one of these strings.
func (n *Node) Is(texts ...string) bool {
	value := n.Bytes()
	return n.Kind() == '"' && slices.ContainsFunc(texts, func(text string) bool { return text == string(value) })
}

// Number is 0 for what is no number.
func (n *Node) Number() float64 {
	if n.Kind() != '0' {
		return 0
	}
	number, _ := strconv.ParseFloat(string(n.Raw), 64) // one out of range is infinite
	return number
}

// Path holds the keys and the indexes that lead to the value, as strings and ints.
func (n *Node) Path() []any {
	switch {
	case n == nil || n.parent == nil:
		return nil
	case n.parent.Kind() == '[':
		return append(n.parent.Path(), slices.Index(n.parent.children, n))
	}
	return append(n.parent.Path(), n.Name())
}

func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted) // what is not UTF-8 becomes U+FFFD
	return text
}

// treeReader makes Nodes in one pass over a body.
type treeReader struct {
	*jsontext.Decoder
	body   []byte
	values int
	// spare are Nodes made ahead, and pending the children of the containers that are still open.
	spare   []Node
	pending []*Node
}

func readTree(body []byte) (*Node, error) {
	t := treeReader{body: body, Decoder: jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))}
	root := &Node{}
	if err := t.read(root); errors.Is(err, io.EOF) {
		return nil, errors.New("it is empty")
	} else if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, fmt.Errorf("at byte %d: %w", syntax.ByteOffset, syntax.Err)
	} else if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(body[t.InputOffset():])) > 0 {
		return nil, fmt.Errorf("more follows its end, at byte %d", t.InputOffset())
	}
	return root, nil
}

func (t *treeReader) read(n *Node) (err error) {
	if t.values++; t.values > MaxValues {
		return fmt.Errorf("it has more than %d values", MaxValues)
	}
	kind := t.PeekKind()
	if kind != '{' && kind != '[' {
		n.Raw, err = t.scalar()
		return err
	}
	if t.StackDepth() == MaxDepth {
		return fmt.Errorf("it is nested more than %d deep", MaxDepth)
	}
	_, err = t.ReadToken()
	start, first := t.InputOffset()-1, len(t.pending)
	for err == nil && t.PeekKind() != '}' && t.PeekKind() != ']' {
		child := t.newChild(n)
		if kind == '{' {
			if child.name, err = t.scalar(); err != nil {
				return err
			}
			child.name = unquote(child.name)
		}
		err = t.read(child)
	}
	if err == nil {
		_, err = t.ReadToken()
	}
	n.Raw, n.children, t.pending = t.body[start:t.InputOffset()], slices.Clone(t.pending[first:]), t.pending[:first]
	return err
}

func (t *treeReader) newChild(parent *Node) *Node {
	if len(t.spare) == 0 {
		t.spare = make([]Node, 128)
	}
	child := &t.spare[0]
	child.parent, t.spare, t.pending = parent, t.spare[1:], append(t.pending, child)
	return child
}

func (t *treeReader) scalar() ([]byte, error) {
	value, err := t.ReadValue()
	if err != nil {
		return nil, err
	}
	end := int(t.InputOffset())
	return t.body[end-len(value) : end], nil
}
