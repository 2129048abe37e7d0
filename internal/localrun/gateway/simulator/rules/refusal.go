package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

// Refusal is a broken rule: what the provider answers, and what the author needs to see.
type Refusal struct {
	Rule Rule
	wire.Error
	// Path names the offending part as the provider does, and Part is the start of its JSON. Both may be empty.
	Path, Part string
	// Outline has a line for each message near that part.
	Outline []string
}

// flaw is what a rule found.
type flaw struct {
	at *wire.Node
	// message is the provider's wording, in which {path} is that of at, or of its member that is missing.
	message, missing string
	// param replaces the path as OpenAI's param.
	param string
}

func at(node *wire.Node, message string, args ...any) *flaw {
	return &flaw{at: node, message: fmt.Sprintf(message, args...)}
}

// when returns a flaw if a condition holds.
func when(broken bool, node *wire.Node, message string, args ...any) *flaw {
	if !broken {
		return nil
	}
	return at(node, message, args...)
}

func (f *flaw) in(param string) *flaw {
	if f != nil {
		f.param = param
	}
	return f
}

func newRefusal(api wire.API, rule Rule, found *flaw) *Refusal {
	const longestMessage, longestPath, longestPart = 1000, 200, 300
	steps := found.at.Path()
	r := &Refusal{Rule: rule, Path: shorten(spell(api, steps), longestPath), Outline: outline(api, found.at)}
	if found.missing != "" {
		steps = append(steps, found.missing)
	}
	path := shorten(spell(api, steps), longestPath)
	r.Error = wire.Error{
		Status: rule.Status, Code: rule.Code, Param: cmp.Or(found.param, path),
		Message: shorten(strings.Replace(found.message, "{path}", path, 1), longestMessage),
	}
	if r.Path != "" {
		r.Part = shorten(found.at.Raw, longestPart)
	}
	return r
}

// Found sets out the provider's answer and the offending part, on several lines.
func (r *Refusal) Found() string {
	lines := []string{fmt.Sprintf("the provider answers %d: %s", r.Status, r.Message)}
	if r.Part != "" {
		lines = append(lines, r.Path+" is "+r.Part)
	}
	if len(r.Outline) > 0 {
		lines = slices.Concat(lines, []string{"the conversation there:"}, r.Outline)
	}
	return strings.Join(lines, "\n")
}

// Expected is the rule with its name.
func (r *Refusal) Expected() string { return fmt.Sprintf("%s (rule %s)", r.Rule.Says, r.Rule.ID) }

// spell writes a path as messages.1.content for Anthropic, and as messages[1].content for OpenAI.
func spell(api wire.API, steps []any) string {
	var path strings.Builder
	for _, step := range steps {
		if _, isIndex := step.(int); isIndex && api != wire.Messages {
			fmt.Fprintf(&path, "[%d]", step)
		} else {
			fmt.Fprintf(&path, ".%v", step)
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}

func shorten[T ~string | ~[]byte](text T, longest int) string {
	if len(text) <= longest {
		return string(text)
	}
	return strings.ToValidUTF8(string(text[:longest]), "") + "…"
}

// outline is empty for a part that is outside the conversation.
func outline(api wire.API, part *wire.Node) (lines []string) {
	steps := part.Path()
	if len(steps) < 2 || steps[0] != "messages" && steps[0] != "input" {
		return nil
	}
	for range steps[1:] {
		part = part.Parent()
	}
	offender, _ := steps[1].(int)
	for i, message := range part.List() {
		if i >= offender-2 && i <= offender+2 {
			mark := " "
			if i == offender {
				mark = ">"
			}
			lines = append(lines, fmt.Sprintf("%s %s %s", mark, spell(api, []any{steps[0], i}), shorten(describe(message), 200)))
		}
	}
	if offender == len(part.List())-1 {
		lines = append(lines, "  (nothing follows)")
	}
	return lines
}

// describe sums up a message, an item or a block, in any API.
func describe(node *wire.Node) string {
	const longestText, longestID, mostParts = 40, 64, 6
	if text := cmp.Or(node.Get("text"), node); text.Kind() == '"' {
		return fmt.Sprintf("%q", shorten(text.Bytes(), longestText))
	}
	role, id := node.Get("role"), cmp.Or(node.Get("call_id"), node.Get("tool_use_id"), node.Get("tool_call_id"), node.Get("id"))
	if node.Get("role").Set() && !role.Is("tool") {
		id = nil
	}
	var words []string
	for _, word := range []*wire.Node{cmp.Or(role, node.Get("type")), cmp.Or(node.Get("name"), node.Get("function", "name")), id} {
		words = append(words, shorten(word.Bytes(), longestID))
	}
	head := strings.Join(strings.Fields(strings.Join(words, " ")), " ")
	if !role.Set() {
		return head
	}
	parts := slices.Concat(node.Get("content").List(), node.Get("tool_calls").List())
	if node.Get("content").Kind() == '"' {
		parts = slices.Insert(parts, 0, node.Get("content"))
	}
	var described []string
	for _, part := range parts[:min(len(parts), mostParts)] {
		described = append(described, describe(part))
	}
	return head + ": " + cmp.Or(strings.Join(described, ", "), "(empty)")
}
