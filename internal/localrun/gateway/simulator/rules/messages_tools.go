package rules

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

const toolTroubles = anthropicDocs + "agents-and-tools/tool-use/troubleshooting-tool-use"

// Escapes and classes are taken out of a pattern first, since what is in them is no syntax.
var (
	regexLiterals    = regexp.MustCompile(`\\[^1-9]|\[(?:\\.|[^\]\\])*\]`)
	unsupportedRegex = regexp.MustCompile(`\(\?<?[=!]|\\[1-9]`)
)

// ownTools leaves out Anthropic's tools, which have other fields. One in OpenAI's shape is meant as the brain's own.
func (r *request) ownTools() []*wire.Node {
	return slices.DeleteFunc(slices.Clone(r.tools()), func(tool *wire.Node) bool {
		return tool.Get("type").Set() && !tool.Get("type").Is("custom", "function")
	})
}

func eachOwnTool(check func(tool *wire.Node) *flaw) func(*request) *flaw {
	return func(r *request) *flaw { return first(r.ownTools(), check) }
}

func messagesToolRules() []Rule {
	const longestName = 128
	return []Rule{{
		ID: "tool-name", Source: anthropicDocs + "agents-and-tools/tool-use/define-tools",
		Says: "A tool's name has 1 to 128 letters, digits, `_` and `-`.",
		Fix:  "Join a server's name to a tool's with underscores, as in `mcp__oc__bash`.",
		check: eachOwnTool(func(tool *wire.Node) *flaw {
			name := tool.Get("name")
			return when(!isName(name) || len(name.Bytes()) > longestName, name, "{path}: String should match pattern '^[a-zA-Z0-9_-]{1,128}$'")
		}),
	}, {
		ID: "tool-twice", Source: gitHub + "anthropics/claude-code/issues/10687",
		Says: "No two tools have one name.",
		Fix:  "Make the list of tools anew in each turn, instead of adding to the last one.",
		check: func(r *request) *flaw {
			seen := map[string]bool{}
			return first(r.tools(), func(tool *wire.Node) *flaw {
				name := tool.Get("name").Text()
				twice := seen[name]
				seen[name] = name != ""
				return when(twice, tool, "tools: Tool names must be unique.")
			})
		},
	}, {
		ID: "schema-union", Source: gitHub + "anthropics/claude-code/issues/40075",
		Says: "An `input_schema` has no `oneOf`, `anyOf` or `allOf` at its root.",
		Fix:  "Move the alternatives into a property of one object.",
		check: eachOwnTool(func(tool *wire.Node) *flaw {
			schema := tool.Get("input_schema")
			return when(cmp.Or(schema.Get("oneOf"), schema.Get("anyOf"), schema.Get("allOf")) != nil, schema,
				"{path}: input_schema does not support oneOf, allOf, or anyOf at the top level")
		}),
	}, {
		ID: "schema-root", Source: gitHub + "dearlordylord/huly-mcp/issues/66",
		Says: "The root of an `input_schema` has `type: object`.",
		Fix:  "Pass on the schema that `tools/list` gives. For no arguments, write `{\"type\":\"object\"}`.",
		check: eachOwnTool(func(tool *wire.Node) *flaw {
			return when(!tool.Get("input_schema", "type").Is("object"), tool.Get("input_schema"), "{path}.type: Input should be 'object'")
		}),
	}, {
		ID: "strict-pattern", Source: toolTroubles,
		Says: "No `pattern` of a strict tool has a lookaround or a backreference.",
		Fix:  "Simplify the pattern, or leave out `strict`.",
		check: eachOwnTool(func(tool *wire.Node) *flaw {
			if !tool.Get("strict").True() {
				return nil
			}
			return subschemas(tool.Get("input_schema"), func(schema *wire.Node) *flaw {
				pattern := schema.Get("pattern")
				return when(unsupportedRegex.Match(regexLiterals.ReplaceAll(pattern.Bytes(), []byte("x"))), pattern, "{path}: Unsupported regex feature in pattern field")
			})
		}),
	}, {
		ID: "all-deferred", Source: toolTroubles,
		Says: "Not every tool has `defer_loading`.",
		Fix:  "Load at least one tool from the start, such as the tool search itself.",
		check: func(r *request) *flaw {
			loaded := slices.ContainsFunc(r.tools(), func(tool *wire.Node) bool { return !tool.Get("defer_loading").True() })
			return when(len(r.tools()) > 0 && !loaded, r.JSON.Get("tools"), "All tools have defer_loading set. At least one tool must be non-deferred.")
		},
	}, {
		ID: "forced-tool", Source: anthropicErrors,
		Says: "`tool_choice` forces no tool on Fable 5.1 or later, Opus 5.5 or Sonnet 5.5.",
		Fix:  "Use `{\"type\":\"auto\"}`, and ask for the tool in the prompt.",
		check: func(r *request) *flaw {
			choice := r.JSON.Get("tool_choice")
			return when(r.model.RefusesForcedTool() && choice.Get("type").Is("any", "tool"), choice, `{path}: type "tool" and "any" are not supported for this model.`)
		},
	}}
}
