package yamlfile

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/testkit"
)

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func TestBulkIsRefusedBeforeItIsBuilt(t *testing.T) {
	const many = 1_000_000
	for _, c := range []struct{ text, want string }{
		{strings.Repeat("a: b\n", 2000), `f:2: mapping key "a" already defined at line 1`},
		{numbered("a%d: %d\n", maxKeys+1), "f:5001: more than 5000 keys"},
		{strings.Repeat("- {"+numbered("a%d: %d,", 2000)+"}\n", 14), "thousands in each of several"},
		{"- &a " + strings.Repeat("x", 1<<20) + strings.Repeat("\n- *a", 900), "f:18: aliases repeat more than 16 MB"},
		{"m0: &m0 {a: 1}\n" + numbered("m%[2]d: &m%[2]d {<<: [*m%[1]d, *m%[1]d]}\n", 40), "with each alias written out"},
		{"a: &a [*a]", "nested more than 100 deep"},
		{strings.Repeat("[", 500) + strings.Repeat("]", 500), "nested more than 100 deep"},
		{strings.Repeat("- a\n", many), "f:100001: more than 100000 keys and list items"},
		{strings.Repeat("- a\u2028", many), "more than 100000 keys and list items"},
		{"a: it's\n  'tis\nb: [" + strings.Repeat("a,", many) + "]", "f:3: more than 100000"},
		{strings.Repeat("---\n", many), "more than 100000"},
		{strings.Repeat("#\n", many), "more than 100000 comments"},
		{"%TAG !a! b\n---\n", "no %TAG"},
		{"a: {{ name }}", "a key cannot be a list or a mapping"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Decode("f", c.text, new(any))
		runtime.ReadMemStats(&after)
		if err == nil || !strings.Contains(err.Error(), c.want) || problem.HintOf(err) == "" {
			t.Errorf("%.30q: got %.200v, want %q and a hint", c.text, err, c.want)
		}
		if used := (after.TotalAlloc - before.TotalAlloc) >> 20; used > 50 {
			t.Errorf("%.30q took %d MB", c.text, used)
		}
	}
	if _, err := Decode("f", numbered("a%d: %d\n", maxKeys), new(any)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
}

// entriesIn counts as outline does: in brackets, the bracket stands for the first entry, or for none.
func entriesIn(node *yaml.Node) int {
	count := len(node.Content)
	if node.Kind == yaml.MappingNode {
		count /= 2
	}
	if node.Style&yaml.FlowStyle != 0 {
		count = max(count, 1)
	}
	for _, child := range node.Content {
		count += entriesIn(child)
	}
	return count
}

func anyNode(depth int) *rapid.Generator[*yaml.Node] {
	pieces := rapid.SampledFrom([]string{"a", "a", "a", " ", "\n", "- ", ": ", ":", ",", "[", "]", "{", "#", " #", "'", `"`, `\`, "|", "? ", "---", "&", "é"})
	return rapid.Custom(func(r *rapid.T) *yaml.Node {
		kinds := []yaml.Kind{yaml.ScalarNode, yaml.SequenceNode, yaml.MappingNode}
		node := &yaml.Node{Kind: rapid.SampledFrom(kinds[:min(1+2*depth, 3)]).Draw(r, "kind"), Anchor: rapid.SampledFrom([]string{"", "", "x"}).Draw(r, "anchor")}
		if node.Kind == yaml.ScalarNode {
			node.Tag, node.Value = "!!str", strings.Join(rapid.SliceOfN(pieces, 0, 6).Draw(r, "text"), "")
			node.Style = rapid.SampledFrom([]yaml.Style{0, yaml.SingleQuotedStyle, yaml.DoubleQuotedStyle, yaml.LiteralStyle, yaml.FoldedStyle}).Draw(r, "style")
			return node
		}
		node.Style = rapid.SampledFrom([]yaml.Style{0, 0, yaml.FlowStyle}).Draw(r, "style")
		for _, child := range rapid.SliceOfN(anyNode(depth-1), 0, 3).Draw(r, "children") {
			if node.Kind == yaml.MappingNode {
				node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: "k" + strings.TrimSpace(pieces.Draw(r, "key"))})
			}
			node.Content = append(node.Content, child)
		}
		return node
	})
}

func TestOutlineCountsWhatTheParserBuilds(t *testing.T) {
	testkit.Property(t, func(r *rapid.T) {
		var text strings.Builder
		encoder := yaml.NewEncoder(&text)
		encoder.SetIndent(rapid.IntRange(2, 4).Draw(r, "indent"))
		var parsed yaml.Node
		if encoder.Encode([]*yaml.Node{anyNode(3).Draw(r, "document")}) != nil || yaml.Unmarshal([]byte(text.String()), &parsed) != nil {
			r.Skip("yaml.v3 cannot read all that it writes")
		}
		got := 0
		for found := range outline(text.String()) {
			if found == entry {
				got++
			}
		}
		if want := entriesIn(parsed.Content[0]); got != want {
			r.Fatalf("%d entries, want %d, in:\n%s", got, want, &text)
		}
	})
}
