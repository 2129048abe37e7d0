package compare

import (
	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/scenario"
)

// BuiltIn is the scenario for a project that has none. It uses each tool, and has turns enough to show the history.
func BuiltIn() *scenario.Scenario {
	call := func(text, tool string, args map[string]any) scenario.Reply {
		return scenario.Reply{Text: text, Call: tool, Args: args, Optional: true}
	}
	return &scenario.Scenario{Path: "built-in", Turns: []scenario.Turn{{
		Input: "Keep a note of the number 42, and check it.",
		Model: []scenario.Reply{
			call("I will write it down.", contract.ToolWrite, map[string]any{"path": "note.txt", "content": "42\n"}),
			call("", contract.ToolLs, nil),
			call("", contract.ToolRead, map[string]any{"path": "note.txt"}),
			call("", contract.ToolBash, map[string]any{"command": "cat note.txt; exit 3"}),
			call("", contract.ToolSay, map[string]any{"text": "The note is kept."}),
		},
	}, {
		Input: "Add another number.",
		Model: []scenario.Reply{call("", contract.ToolAsk, map[string]any{"text": "Which one?"})},
	}, {
		Input: "Never mind.",
		Model: []scenario.Reply{{Text: "Then the note stays as it is.", Optional: true}},
	}}}
}
