package rules

import (
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

func chatTable() Table {
	return newTable("chat", "OpenAI Chat Completions", openAIRules(), chatSettingRules(), chatCallRules(" The following tool_call_ids did not have response messages: "))
}

func (r *request) readChat() {
	r.shapeChat()
	p, x := &r.pairing, newExchange()
	closeExchange := func() {
		if open, message := x.close(); message != nil {
			p.note(&p.unanswered, at(message, "%s", open))
		}
	}
	for _, message := range r.messages() {
		if id := message.Get("tool_call_id").Text(); !message.Get("role").Is("tool") {
			closeExchange()
		} else if x.answered[id] = true; x.calls[id] == nil {
			p.note(&p.strayResult, at(message, "Invalid parameter: messages with role 'tool' must be a response to a preceding message with 'tool_calls'."))
		}
		for _, call := range message.Get("tool_calls").List() {
			x.add(call.Get("id").Text(), message)
		}
	}
	closeExchange()
}

func (r *request) shapeChat() {
	content := text + list
	role := oneOf("role", "system developer user assistant tool function")
	var (
		request = &shape{
			required: []field{typed("model", text), typed("messages", list)}, optional: []field{typed("tools", list+null)},
			foreign: strings.Fields("input instructions max_output_tokens system previous_response_id"),
		}
		spoken   = &shape{required: []field{role, typed("content", content)}}
		calling  = &shape{required: []field{role}, optional: []field{typed("content", content+null), typed("tool_calls", list+null)}}
		result   = &shape{required: []field{typed("tool_call_id", text), typed("content", content)}}
		part     = &shape{required: []field{oneOf("type", "text image_url input_audio file refusal")}}
		call     = &shape{required: []field{typed("id", text), oneOf("type", "function custom")}}
		called   = &shape{required: []field{typed("name", text), typed("arguments", text)}}
		tool     = &shape{required: []field{oneOf("type", "function"), typed("function", object)}}
		function = &shape{required: []field{typed("name", text)}, optional: []field{typed("parameters", object+null)}, others: strings.Fields("description strict")}
	)
	r.expect(r.JSON, request)
	for _, node := range r.tools() {
		if !node.Get("type").Is("custom") {
			r.expect(node, tool)
			r.expect(node.Get("function"), function)
		}
	}
	for _, message := range r.messages() {
		switch {
		case message.Get("role").Is("tool"):
			r.expect(message, result)
		case message.Get("tool_calls").Set(), message.Get("function_call").Set(), message.Get("refusal").Set(), message.Get("audio").Set():
			r.expect(message, calling)
		default:
			r.expect(message, spoken)
		}
		for _, node := range message.Get("content").List() {
			r.expect(node, part)
		}
		for _, node := range message.Get("tool_calls").List() {
			r.expect(node, call)
			r.expect(node.Get("function"), called)
		}
	}
}

func chatSettingRules() []Rule {
	return []Rule{{
		ID: "max-tokens", Code: "unsupported_parameter", Source: openAITypes + "; " + gitHub + "langgenius/dify/issues/24307",
		Says: "There is no `max_tokens` for the o series, or for GPT-5 up to 5.6.",
		Fix:  "Send `max_completion_tokens` instead.",
		check: func(r *request) *flaw {
			return when(r.model.RefusesMaxTokens() && r.JSON.Get("max_tokens").Set(), r.JSON.Get("max_tokens"),
				"Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
		},
	}, {
		ID: "stream-options", Source: openAITypes,
		Says: "`stream_options` comes only with `stream: true`.",
		Fix:  "Leave it out of a request that does not stream.",
		check: func(r *request) *flaw {
			return when(!r.Stream && r.JSON.Get("stream_options").Set(), r.JSON.Get("stream_options"), "The 'stream_options' parameter is only allowed when 'stream' is enabled.")
		},
	}, {
		ID: "effort-with-tools", Source: gitHub + "openai/openai-openapi/issues/541",
		Says: "On GPT-5.4, function tools come with no `reasoning_effort` but `none`.",
		Fix:  "Leave out the effort, or use the Responses API.",
		check: func(r *request) *flaw {
			effort := r.JSON.Get("reasoning_effort")
			return when(r.model.RefusesEffortWithChatTools() && effort.Set() && !effort.Is("none") && len(functions(r.JSON.Get("tools"))) > 0, effort,
				"Function tools with reasoning_effort are not supported for %s in /v1/chat/completions. Please use /v1/responses instead.", r.Model)
		},
	}}
}

// chatCallRules takes the provider's words that lead up to the ids of unanswered calls.
func chatCallRules(beforeIDs string) []Rule {
	return []Rule{{
		ID: "empty-list", Code: "empty_array", Source: gitHub + "openai/openai-node/pull/1341",
		Says: "Neither `messages` nor a message's `tool_calls` is an empty list.",
		Fix:  "Leave `tool_calls` out of a reply that made no call.",
		check: func(r *request) *flaw {
			check := func(node *wire.Node) *flaw {
				return when(node.Kind() == '[' && len(node.List()) == 0, node,
					"Invalid '{path}': empty array. Expected an array with minimum length 1, but got an empty array instead.")
			}
			if len(r.messages()) == 0 {
				return check(r.JSON.Get("messages"))
			}
			return first(r.messages(), func(message *wire.Node) *flaw { return check(message.Get("tool_calls")) })
		},
	}, {
		ID: "stray-result", Source: gitHub + "miurla/morphic/issues/136",
		Says: "Each tool message answers a call of the assistant's message before it.", Fix: keepCallsWithResults,
		check: func(r *request) *flaw { return r.pairing.strayResult },
	}, {
		ID: "unanswered-call", Source: gitHub + "aliasrobotics/cai/issues/111",
		Says: "A message with `tool_calls` is followed at once by a tool message for each.",
		Fix:  answerEveryCall("tool message"),
		check: func(r *request) *flaw {
			open := r.pairing.unanswered
			if open == nil {
				return nil
			}
			return at(open.at, "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'.%s%s", beforeIDs, open.message)
		},
	}}
}
