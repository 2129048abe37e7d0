package rules

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator/stamp"
)

const (
	words  = `{"type":"text","text":"Fine."}`
	marked = `{"type":"text","text":"Fine.","cache_control":{"type":"ephemeral"}}`
	haiku  = `"claude-haiku-4-5-20251001"`
	opus55 = `"claude-opus-5-5"`
)

func user(blocks ...string) string { return `{"role":"user","content":` + array(blocks...) + `}` }

func assistant(blocks ...string) string {
	return `{"role":"assistant","content":` + array(blocks...) + `}`
}

func use(id string) string {
	return fmt.Sprintf(`{"type":"tool_use","id":%q,"name":"ls","input":{}}`, id)
}

func result(id string) string {
	return fmt.Sprintf(`{"type":"tool_result","tool_use_id":%q,"content":"ok"}`, id)
}

func tool(name, rest string) string {
	return fmt.Sprintf(`{"name":%q,"input_schema":{"type":"object"}%s}`, name, rest)
}

func toolWith(schema string) string {
	return array(`{"name":"ls","strict":true,"input_schema":` + schema + `}`)
}

// thought is a block of a reply to hello, with the text shown in place of "Hm".
func thought(t testing.TB, index uint16, shown string) string {
	seal := stamp.Seal{Index: index, Text: stamp.Sum(0, []byte("Hm")), Context: ThinkingContext(legal().request(t, "messages"))}
	return signed(shown, seal.String())
}

func signed(text, signature string) string {
	return fmt.Sprintf(`{"type":"thinking","thinking":%q,"signature":%q}`, text, signature)
}

// loop is a conversation whose last reply has these blocks ahead of a call.
func loop(blocks ...string) string {
	return array(hello, assistant(append(blocks, use("a"))...), user(result("a")))
}

func thread(previous string) string {
	return fmt.Sprintf(`{"type":"continue","previous_message_id":%q}`, previous)
}

func illegalMessages(t testing.TB) map[string][]example {
	const threads, unanswered = "message-threads-2026-08-12", "messages.1: `tool_use` ids were found without `tool_result` blocks immediately after: "
	signature, stored := stamp.Seal{}.String(), issued(stamp.Stored)
	return map[string][]example{
		"key":     {with("invalid x-api-key").under("Authorization", "Bearer other")},
		"version": {with("anthropic-version: header is required").under("Anthropic-Version", "")},
		"required-field": {
			with("max_tokens: Field required", "max_tokens", "-"),
			with("messages.1.content.0.input: Field required", "messages", array(hello, assistant(`{"type":"tool_use","id":"a","name":"ls"}`), user(result("a")))),
		},
		"field-type": {
			with("tools: Input should be a valid list", "tools", "null"),
			with("messages.0.role: Input should be 'user'", "messages", `[{"role":"tool","content":"ok"}]`),
			with("messages.0.content.0.type", "messages", array(user(`{"type":"input_text","text":"Hi"}`))),
			with("messages.1.content.0.input: Input should be a valid dictionary", "messages", array(hello, assistant(`{"type":"tool_use","id":"a","name":"ls","input":"{}"}`), user(result("a")))),
		},
		"unknown-field": {
			with("max_completion_tokens: Extra inputs are not permitted", "max_completion_tokens", "9"),
			with("tools.0.annotations: Extra", "tools", array(tool("ls", `,"annotations":{}`))).under("Anthropic-Beta", "any-2026"),
			with("messages.0.id: Extra", "messages", `[{"role":"user","content":"Hi","id":"msg_1"}]`),
			with("messages.0.content.0.name: Extra", "messages", array(user(`{"type":"text","text":"Hi","name":""}`))),
		},
		"beta-field": {with("context_management: Extra", "context_management", "{}").under("Anthropic-Beta", "any-2026")},
		"sampling":   {with("top_k: Extra", "top_k", "5").under("Anthropic-Version", "2026-10-21")},
		"message-count": {
			with("at least one message", "messages", "[]"),
			with("at most 100000", "messages", array(slices.Repeat([]string{hello}, 100_001)...)),
		},
		"window": {
			with("> 200000 maximum", "model", haiku, "system", `"`+strings.Repeat("word", 200_000)+`"`),
			with("prompt is too long", "system", `"`+strings.Repeat("word", 1_000_000)+`"`),
		},
		"cache-marks": {with("Found 5.", "tools", array(tool("ls", `,"cache_control":{}`)), "system", array(marked), "messages", array(user(marked, marked, marked)))},
		"tool-name": {
			with("tools.0.name: String should match", "tools", array(tool("oc.ls", ""))),
			with("should match", "tools", array(tool(strings.Repeat("a", 129), ""))),
		},
		"tool-twice":     {with("Tool names must be unique", "tools", array(tool("ls", ""), tool("ls", "")))},
		"schema-union":   {with("at the top level", "tools", toolWith(`{"type":"object","anyOf":[]}`))},
		"schema-root":    {with("tools.0.input_schema.type", "tools", toolWith(`{"type":"string"}`))},
		"strict-pattern": {with("Unsupported regex", "tools", toolWith(`{"type":"object","properties":{"a":{"items":{"pattern":"(?!x)"}}}}`)), with("", "tools", toolWith(`{"type":"object","pattern":"(a)\\1"}`))},
		"all-deferred":   {with("All tools have defer_loading", "tools", array(tool("ls", `,"defer_loading":true`)))},
		"forced-tool":    {with("not supported for this model", "model", `"claude-fable-5-1"`, "tool_choice", `{"type":"any"}`)},
		"system-first":   {with("messages.0: use the top-level 'system'", "messages", array(`{"role":"system","content":"Be kind."}`, hello))},
		"empty-message":  {with("messages.1: all messages must have non-empty content", "messages", array(hello, assistant(), hello)), with("", "messages", `[{"role":"user","content":""}]`)},
		"empty-text":     {with("must be non-empty", "messages", loop(`{"type":"text","text":""}`))},
		"blank-text":     {with("non-whitespace text", "messages", loop(`{"type":"text","text":"\n\n"}`))},
		"empty-error":    {with("`is_error` is true", "messages", array(hello, assistant(use("a")), user(`{"type":"tool_result","tool_use_id":"a","is_error":true,"content":""}`)))},
		"thread":         {with("no thread", "thread", thread(issued(0).ID("msg_", 0))).under("Anthropic-Beta", threads)},
		"call-id":        {with("should match pattern", "messages", array(hello, assistant(use("ls:1")), user(result("ls:1"))))},
		"call-twice":     {with("messages.3.content.0: `tool_use` ids must be unique", "messages", array(hello, assistant(use("a")), user(result("a")), assistant(use("a")), user(result("a"))))},
		"result-twice":   {with("a single result", "messages", array(hello, assistant(use("a")), user(result("a")), user(result("a"))))},
		"stray-result": {
			with("messages.0.content.0: unexpected `tool_use_id`", "messages", array(user(result("a")))),
			with("found in `tool_result` blocks: b", "messages", array(hello, assistant(use("a")), user(result("b")))),
		},
		"unanswered-call": {
			with(unanswered+"a.", "messages", array(hello, assistant(use("a")), hello)),
			with(unanswered+"b, c.", "messages", array(hello, assistant(use("a"), use("b"), use("c")), user(result("a")))),
			with(unanswered+"a.", "messages", array(hello, assistant(use("a")), user(words, result("a")))),
			with(unanswered+"a.", "messages", array(hello, assistant(use("a")), hello, assistant(words), user(result("a")))),
			with(stored.ID("toolu_", 1), "thread", thread(stored.ID("msg_", 2)), "messages", array(user(result(stored.ID("toolu_", 0))))).under("Anthropic-Beta", threads),
		},
		"prefill": {with("must end with a user message", "messages", array(hello, assistant(words)))},
		"thinking-type": {
			with(`"thinking.type.enabled" is not supported`, "thinking", `{"type":"enabled","budget_tokens":1024}`),
			with("adaptive", "model", haiku, "thinking", `{"type":"adaptive"}`),
			with("disabled", "model", `"claude-mythos-preview"`, "thinking", `{"type":"disabled"}`),
		},
		"thinking-budget": {
			with("1024", "model", haiku, "thinking", `{"type":"enabled","budget_tokens":1023}`),
			with("must be greater", "model", haiku, "thinking", `{"type":"enabled","budget_tokens":2000}`),
		},
		"signature": {
			with("messages.1.content.0: Invalid `signature` in `thinking` block", "messages", loop(signed("", "made-up"))),
			with("", "messages", loop(signed("", ""))).in(Setting{Foreign: true}),
			with("", "messages", loop(signed("", signature[:len(signature)-1]))).in(Setting{Foreign: true}),
			with("`data`", "messages", loop(`{"type":"redacted_thinking","data":"made-up"}`)),
		},
		"thinking-changed": {
			with("cannot be modified", "messages", loop(thought(t, 0, "Hm, no"))),
			with("messages.1.content.1", "messages", loop(thought(t, 0, "Hm"), thought(t, 2, "Hm"))),
			with("", "messages", loop(thought(t, 1, "Hm"), thought(t, 0, "Hm"))),
		},
		"thinking-context": {with("bound to a different conversation", "model", opus55, "system", `"It is noon."`, "messages", loop(thought(t, 0, "Hm")))},
	}
}

func legalMessages(t testing.TB) map[string]example {
	const threads = "message-threads-2026-08-12"
	stored := issued(stamp.Stored)
	return map[string]example{
		"turns of one role in a row": legal("messages", array(hello, hello, assistant(use("a")), assistant(use("b")), user(result("b")), user(result("a"), words), hello)),
		"a result with no content":   legal("messages", array(hello, assistant(use("a")), user(`{"type":"tool_result","tool_use_id":"a"}`))),
		"a result that is not the last of its call": legal("messages", array(hello, assistant(use("a")),
			user(`{"type":"tool_result","tool_use_id":"a","status":"running"}`), assistant(words), user(result("a")))),
		"thinking as it came":              legal("model", opus55, "messages", loop(thought(t, 0, "Hm"), thought(t, 1, "Hm"))),
		"thinking with no text":            legal("messages", loop(thought(t, 0, ""))),
		"a loop with no thinking":          legal("thinking", `{"type":"adaptive"}`, "messages", loop()),
		"an earlier turn's thinking, thin": legal("messages", array(hello, assistant(thought(t, 1, "Hm"), words), hello, assistant(words), hello)),
		"a new prompt on Opus 4.8":         legal("system", `"It is noon."`, "messages", loop(thought(t, 0, "Hm"))),
		"a live provider's signature":      legal("messages", loop(signed("Hm", "EqQBCkYIBx"))).in(Setting{Foreign: true}),
		"warming the cache":                legal("max_tokens", "0"),
		"max_tokens beyond the window":     legal("model", haiku, "max_tokens", "64000", "system", `"`+strings.Repeat("word", 190_000)+`"`),
		"a system message":                 legal("messages", array(hello, `{"role":"system","content":"Be kind."}`)),
		"an assistant message first":       legal("messages", array(assistant(words), hello)),
		"prefill before 4.6, even empty":   legal("model", haiku, "messages", array(hello, assistant())),
		"white space beside other text":    legal("messages", array(user(words, `{"type":"text","text":" "}`))),
		"alternatives below the root":      legal("tools", toolWith(`{"type":"object","properties":{"anyOf":{"anyOf":[]},"a":{"pattern":"\\(?=[(?!]\\\\1"}}}`)),
		"a long name":                      legal("tools", array(tool(strings.Repeat("a", 128), ""))),
		"Anthropic's own tool":             legal("tools", `[{"type":"web_search_20250305","name":"web_search","max_uses":1}]`),
		"sampling under the old version":   legal("temperature", "1"),
		"four cache marks":                 legal("messages", array(user(marked, marked, marked, marked))),
		"a beta's own field":               legal("novelty", "1").under("Anthropic-Beta", "novelty-2027"),
		"a large interleaved budget":       legal("model", haiku, "thinking", `{"type":"enabled","budget_tokens":9000}`).under("Anthropic-Beta", "a, interleaved-thinking-2025-05-14"),
		"a model that no source names":     legal("model", `"claude-next"`, "thinking", `{"type":"enabled","budget_tokens":1024}`, "messages", array(hello, assistant(words))),
		"a model that oc chose":            legal("model", haiku, "thinking", `{"type":"adaptive"}`).in(Setting{AnyModel: true}),
		"a thread":                         legal("thread", thread(stored.ID("msg_", 1)), "messages", array(user(result(stored.ID("toolu_", 0))))).under("Anthropic-Beta", threads),
		"an earlier oc's thread":           legal("thread", thread("msg_OLD"), "messages", array(user(result("a")))).under("Anthropic-Beta", threads).in(Setting{Foreign: true}),
	}
}
