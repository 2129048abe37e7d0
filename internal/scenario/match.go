package scenario

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/oc-runtime/oc/internal/yamlfile"
)

// Match is a test of a text. One of its fields is set.
type Match struct {
	// Text is a substring.
	Text string `yaml:"-"`
	// Regex is in RE2's syntax, with ^ and $ for each line.
	Regex string `yaml:"regex,omitempty"`
	// Not holds if none of its own does.
	Not Matches `yaml:"not,omitempty"`
}

// matchMapping is a Match without the methods that read and write it.
type matchMapping Match

// Matches must all hold. A file may give one without a list.
type Matches []Match

// Contains returns the test for a substring.
func Contains(text string) Matches { return Matches{{Text: text}} }

// Holds tests a text. Load has checked the regex.
func (m Match) Holds(text string) bool {
	if m.Not != nil {
		return !slices.ContainsFunc(m.Not, func(other Match) bool { return other.Holds(text) })
	}
	return m.Index(text) >= 0
}

// Index is where a Text or a Regex matches, or -1.
func (m Match) Index(text string) int {
	if m.Regex == "" {
		return strings.Index(text, m.Text)
	}
	if span := regexp.MustCompile("(?m)" + m.Regex).FindStringIndex(text); span != nil {
		return span[0]
	}
	return -1
}

// Count is how often a Text or a Regex matches.
func (m Match) Count(text string) int {
	if m.Regex == "" {
		return strings.Count(text, m.Text)
	}
	return len(regexp.MustCompile("(?m)"+m.Regex).FindAllStringIndex(text, -1))
}

// Hold reports whether all of them do.
func (all Matches) Hold(text string) bool {
	return !slices.ContainsFunc(all, func(m Match) bool { return !m.Holds(text) })
}

// String is about as a file has it.
func (m Match) String() string {
	switch {
	case m.Not != nil:
		return "{not: " + m.Not.String() + "}"
	case m.Regex != "":
		return fmt.Sprintf("{regex: %.300s}", m.Regex)
	}
	return fmt.Sprintf("%.300q", m.Text)
}

func (all Matches) String() string {
	if len(all) == 1 {
		return all[0].String()
	}
	var each []string
	for _, m := range all {
		each = append(each, m.String())
	}
	return "[" + strings.Join(each, ", ") + "]"
}

// TypeOf implements yamlfile.Either.
func (Match) TypeOf(kind yaml.Kind) reflect.Type {
	if kind == yaml.MappingNode {
		return reflect.TypeFor[matchMapping]()
	}
	return reflect.TypeFor[string]()
}

// TypeOf implements yamlfile.Either.
func (Matches) TypeOf(kind yaml.Kind) reflect.Type {
	if kind == yaml.SequenceNode {
		return reflect.TypeFor[[]Match]()
	}
	return reflect.TypeFor[Match]()
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (m *Match) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return node.Decode(&m.Text)
	}
	err := node.Decode((*matchMapping)(m))
	if m.Regex == "" && m.Not == nil {
		m.Not = Matches{} // which check refuses
	}
	return err
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (all *Matches) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.SequenceNode {
		return node.Decode((*[]Match)(all))
	}
	*all = make(Matches, 1)
	return node.Decode(&(*all)[0])
}

func (m Match) shortForm() any {
	if m.Regex == "" && m.Not == nil {
		return m.Text
	}
	return matchMapping(m)
}

func (all Matches) shortForm() any {
	if len(all) == 1 {
		return all[0].shortForm()
	}
	return []Match(all)
}

// check refuses a test that cannot hold, or cannot be made.
func (all Matches) check(file *yamlfile.File, keys ...string) error {
	for i, m := range all {
		at := append(slices.Clip(keys), strconv.Itoa(i))
		_, err := regexp.Compile(m.Regex)
		switch {
		case err != nil:
			return file.ErrorAt(at, "%.300s", err.Error()).Hint("use RE2's syntax, in single quotes; it has no lookahead, so write {not: …} for that")
		case m.Not == nil:
			continue
		case m.Regex != "":
			return file.ErrorAt(at, "a match cannot have both regex and not").Hint("make them two items of a list")
		case len(m.Not) == 0:
			return file.ErrorAt(at, "this match is empty").Hint("write a text, {regex: …} or {not: …}")
		case slices.ContainsFunc(m.Not, func(other Match) bool { return other.Text == "" && other.Regex == "" && other.Not == nil }):
			return file.ErrorAt(at, `{not: ""} can never hold, since every text contains ""`).Hint("for an empty text, write {not: {regex: .}}")
		}
		if err := m.Not.check(file, at...); err != nil {
			return err
		}
	}
	return nil
}
