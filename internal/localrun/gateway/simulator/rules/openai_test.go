package rules

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator/stamp"
)

// illegalOpenAI is for both APIs, given how each offers a function.
func illegalOpenAI(offer func(fields string) string, textField, effortField, effort string) map[string][]example {
	strict := func(schema string) string { return offer(`"name":"ls","strict":true,"parameters":` + schema) }
	long := `"` + strings.Repeat("word", 1_050_000) + `"`
	return map[string][]example{
		"key":             {with("Incorrect API key").under("Authorization", "").under("X-Api-Key", key)},
		"required-field":  {with("Missing required parameter: 'model'.", "model", "-")},
		"field-type":      {with("Invalid type for 'tools': expected an array, but got an object instead.", "tools", "{}")},
		"unknown-field":   {with("inputSchema'.", "tools", offer(`"name":"ls","inputSchema":{}`)), with("Unknown parameter: 'system'.", "system", `"Be kind."`)},
		"retired-model":   {with("gpt-5-codex", "model", `"gpt-5-codex"`)},
		"effort":          {with("Unsupported value: 'off'", effortField, effort)},
		"window":          {with("exceeds the context window", textField, array(`{"role":"user","content":`+long+`}`))},
		"tool-name":       {with("does not match pattern", "tools", offer(`"name":"oc.ls"`))},
		"strict-root":     {with("at the top level", "tools", strict(`{"anyOf":[]}`))},
		"strict-closed":   {with("properties.a, 'additionalProperties' is required", "tools", strict(`{"type":"object","additionalProperties":false,"required":["a"],"properties":{"a":{"type":"object"}}}`))},
		"strict-required": {with("Missing 'b'", "tools", strict(`{"type":"object","additionalProperties":false,"required":["a"],"properties":{"a":{},"b":{}}}`))},
	}
}

func responsesFunction(fields string) string { return `[{"type":"function",` + fields + `}]` }

func call(id, callID string) string {
	if id != "" {
		id = fmt.Sprintf(`"id":%q,`, id)
	}
	return fmt.Sprintf(`{"type":"function_call",%s"call_id":%q,"name":"ls","arguments":"{}"}`, id, callID)
}

func output(callID string) string {
	return fmt.Sprintf(`{"type":"function_call_output","call_id":%q,"output":"ok"}`, callID)
}

func reasoning(s stamp.Stamp, encrypted string) string {
	return fmt.Sprintf(`{"type":"reasoning","id":%q,"summary":[],"encrypted_content":%q}`, s.ID("rs_", 0), encrypted)
}

func reference(id string) string { return fmt.Sprintf(`{"type":"item_reference","id":%q}`, id) }

// firstCall is the first call of a reply, and its output.
func firstCall(s stamp.Stamp) string {
	return call(s.ID("fc_", 0), s.ID("call_", 0)) + ", " + output(s.ID("call_", 0))
}

func responseID(s stamp.Stamp, calls int) string { return strconv.Quote(s.ID("resp_", calls)) }

func illegalResponses() map[string][]example {
	stored, unstored, sealed := issued(stamp.Stored), issued(stamp.Reasoned|stamp.Followed), stamp.Seal{}.String()
	later := stamp.New(stored.ID("resp_", 1))
	later.Flags = stamp.Stored
	examples := illegalOpenAI(responsesFunction, "input", "reasoning", `{"effort":"off"}`)
	examples["required-field"] = append(examples["required-field"], with("'input[0].summary'", "input", `[{"type":"reasoning"}]`))
	examples["field-type"] = append(examples["field-type"], with("Invalid value for 'input[0].content[0].type': 'text'", "input", array(user(words))))
	examples["unknown-field"] = append(examples["unknown-field"], with("Unknown parameter: 'tools[0].name'.", "tools", `[{"type":"web_search","name":"web"}]`),
		with("'input[0].parsed_arguments'", "input", array(`{"parsed_arguments":null,`+call("", "a")[1:], output("a"))))
	maps.Copy(examples, map[string][]example{
		"two-histories": {with("Mutually exclusive", "previous_response_id", responseID(stored, 0), "conversation", `"conv_1"`)},
		"previous-response": {
			with("'resp_1' not found", "previous_response_id", `"resp_1"`),
			with("not found", "previous_response_id", strconv.Quote(stored.ID("msg_", 0))),
			with("not found", "previous_response_id", responseID(unstored, 0)).in(Setting{Foreign: true}),
		},
		"item-twice": {
			with("Duplicate item found with id fc_1", "input", array(call("fc_1", "a"), call("fc_1", "a"), output("a"))),
			with("Duplicate item", "previous_response_id", responseID(later, 0), "input", array(firstCall(stored), hello)),
		},
		"item-not-stored": {
			with("Items are not persisted", "store", "false", "input", array(reasoning(unstored, ""), firstCall(unstored))),
			with("not found", "input", array(reference(issued(0).ID("msg_", 0)), hello)),
		},
		"stray-result": {
			with("No tool call found for function call output with call_id a.", "input", array(hello, output("a"))),
			with("No tool call found", "previous_response_id", responseID(stored, 0), "input", array(output(later.ID("call_", 0)))),
		},
		"unanswered-call": {
			with("No tool output found for function call a.", "input", array(call("", "a"), hello)),
			with(stored.ID("call_", 1), "previous_response_id", responseID(stored, 2), "input", array(output(stored.ID("call_", 0)))),
			with(stored.ID("call_", 0), "input", array(reference(stored.ID("fc_", 0)), hello)),
		},
		"lone-reasoning":    {with("without its required following item", "input", array(reasoning(unstored, sealed), hello))},
		"lost-reasoning":    {with("without its required 'reasoning' item: '"+unstored.ID("rs_", 0), "input", array(hello, firstCall(unstored)))},
		"encrypted-content": {with("could not be verified", "input", array(reasoning(unstored, sealed[1:]), firstCall(unstored)))},
	})
	return examples
}

func legalResponses() map[string]example {
	stored, unstored := issued(stamp.Stored|stamp.Reasoned|stamp.Followed), issued(stamp.Reasoned|stamp.Followed)
	return map[string]example{
		"encrypted reasoning, unstored":     legal("store", "false", "input", array(reasoning(unstored, stamp.Seal{}.String()), firstCall(unstored))),
		"stored reasoning, by its id":       legal("input", array(reasoning(stored, ""), firstCall(stored))),
		"references":                        legal("input", array(reference(stored.ID("rs_", 0)), reference(stored.ID("fc_", 0)), output(stored.ID("call_", 0)))),
		"a reference, and a call by value":  legal("input", array(reference(stored.ID("rs_", 0)), call("", "a"), output("a"))),
		"no reasoning, and no ids":          legal("input", array(call("", unstored.ID("call_", 0)), output(unstored.ID("call_", 0)))),
		"reasoning that nothing followed":   legal("input", array(reasoning(issued(stamp.Reasoned), stamp.Seal{}.String()), hello)),
		"a message between call and output": legal("input", array(call("", "a"), hello, output("a"))),
		"the previous response's call":      legal("previous_response_id", responseID(stored, 1), "input", array(output(stored.ID("call_", 0)))),
		"an earlier oc's response":          legal("previous_response_id", `"resp_OLD"`, "input", array(output("a"))).in(Setting{Foreign: true}),
		"a conversation":                    legal("conversation", `"conv_1"`, "input", array(output("a"))),
		"truncation":                        legal("truncation", `"auto"`, "input", `"`+strings.Repeat("word", 1_050_000)+`"`),
		"a loose schema, not strict":        legal("tools", responsesFunction(`"name":"ls","parameters":{"anyOf":[],"properties":{"a":{}}}`)),
		"a field of Codex's":                legal("client_metadata", "{}"),
	}
}

func chatFunction(fields string) string { return `[{"type":"function","function":{` + fields + `}}]` }

func calling(rest string, ids ...string) string {
	var calls []string
	for _, id := range ids {
		calls = append(calls, fmt.Sprintf(`{"id":%q,"type":"function","function":{"name":"ls","arguments":"{}"}}`, id))
	}
	return `{"role":"assistant",` + rest + `"tool_calls":` + array(calls...) + `}`
}

func answering(id string) string {
	return fmt.Sprintf(`{"role":"tool","tool_call_id":%q,"content":"ok"}`, id)
}

func illegalChat() map[string][]example {
	examples := illegalOpenAI(chatFunction, "messages", "reasoning_effort", `"off"`)
	examples["required-field"] = append(examples["required-field"], with("'tools[0].function'", "tools", responsesFunction(`"name":"ls"`)))
	examples["field-type"] = append(examples["field-type"], with("'messages[1].content': expected a string, but got null", "messages", array(hello, `{"role":"assistant","content":null}`, hello)))
	examples["tool-name"] = append(examples["tool-name"], with("string too long", "tools", chatFunction(`"name":"`+strings.Repeat("a", 65)+`"`)))
	maps.Copy(examples, map[string][]example{
		"max-tokens":        {with("Use 'max_completion_tokens'", "max_tokens", "9"), with("", "model", `"o3-mini"`, "max_tokens", "9")},
		"stream-options":    {with("only allowed when 'stream'", "stream_options", "{}")},
		"effort-with-tools": {with("not supported for gpt-5.4", "model", `"gpt-5.4"`, "reasoning_effort", `"low"`, "tools", chatFunction(`"name":"ls"`))},
		"empty-list":        {with("'messages[1].tool_calls': empty array", "messages", array(hello, calling(""), hello))},
		"stray-result":      {with("must be a response to a preceding message", "messages", array(hello, answering("a")))},
		"unanswered-call": {
			with("did not have response messages: b", "messages", array(hello, calling("", "a", "b"), answering("a"))),
			with("must be followed by tool messages", "messages", array(hello, calling("", "a"), hello, answering("a"))),
		},
	})
	return examples
}

func legalChat() map[string]example {
	return map[string]example{
		"no content beside calls": legal("messages", array(hello, hello, calling(`"content":null,`, "a", "b"), answering("b"), answering("a"), calling(`"content":"",`, "c"), answering("c"))),
		"a refusal, as it came":   legal("messages", array(hello, `{"role":"assistant","content":null,"refusal":"No."}`, hello)),
		"max_tokens on GPT-4":     legal("model", `"gpt-4.1"`, "max_tokens", "9"),
		"an effort with tools":    legal("reasoning_effort", `"low"`, "tools", chatFunction(`"name":"ls"`)),
		"DeepSeek's on Ollama":    legal("model", `"deepseek-r1:8b"`, "tool_choice", `"required"`),
	}
}

func illegalDeepSeek() map[string][]example {
	chat := illegalChat()
	return map[string][]example{
		"key": chat["key"], "field-type": chat["field-type"], "empty-list": chat["empty-list"], "stray-result": chat["stray-result"],
		"required-field":  {with("'messages'", "messages", "-")},
		"unanswered-call": {with("insufficient tool messages", "messages", array(hello, calling("", "a")))},
		"reasoning":       {with("must be passed back", "tools", chatFunction(`"name":"ls"`), "messages", array(hello, calling("", "a"), answering("a")))},
		"tool-choice":     {with("Thinking mode does not support this tool_choice", "tool_choice", `"required"`)},
		"json-schema":     {with("unavailable now", "response_format", `{"type":"json_schema"}`)},
	}
}

func legalDeepSeek() map[string]example {
	tools := chatFunction(`"name":"ls"`)
	return map[string]example{
		"reasoning passed back":   legal("tools", tools, "messages", array(hello, calling(`"reasoning_content":"",`, "a"), answering("a"))),
		"thinking turned off":     legal("tools", tools, "thinking", `{"type":"disabled"}`, "tool_choice", `"required"`, "messages", array(hello, calling("", "a"), answering("a"))),
		"sampling while thinking": legal("temperature", "0.2", "presence_penalty", "1", "reasoning_effort", `"minimal"`, "max_tokens", "9"),
	}
}
