package rules

import "github.com/oc-runtime/oc/internal/localrun/gateway/wire"

func deepSeekTable() Table {
	t := newTable("deepseek", "DeepSeek Chat Completions", bodyRules("`oc`'s own limit"), []Rule{openAIKeyRule()}, openAIShapeRules()[:2],
		chatCallRules(" There are insufficient tool messages following the tool_calls message, for: "), deepSeekRules())
	for i := range t.Rules {
		t.Rules[i].Code = "invalid_request_error"
	}
	return t
}

// ThinkingOff reports whether a request asks for no thinking, in any API.
func ThinkingOff(r wire.Request) bool {
	return r.JSON.Get("thinking", "type").Is("disabled") || r.JSON.Get("reasoning", "effort").Is("none") || r.JSON.Get("reasoning_effort").Is("none")
}

func deepSeekRules() []Rule {
	return []Rule{{
		ID: "reasoning", Source: gitHub + "earendil-works/pi/issues/3636",
		Says: "With tools, and unless thinking is turned off, each assistant message has its `reasoning_content`.",
		Fix:  "Save `reasoning_content` with each reply, and send it back.",
		check: func(r *request) *flaw {
			if len(r.tools()) == 0 || ThinkingOff(r.Request) || r.Foreign {
				return nil
			}
			return first(r.messages(), func(message *wire.Node) *flaw {
				return when(message.Get("role").Is("assistant") && !message.Get("reasoning_content").Set(), message,
					"The `reasoning_content` in the thinking mode must be passed back to the API.")
			})
		},
	}, {
		ID: "tool-choice", Source: gitHub + "XiaomiMiMo/MiMo-Code/issues/2068",
		Says: "Unless thinking is turned off, `tool_choice` is `auto` or `none`.",
		Fix:  "Use `auto`, or send `thinking: {\"type\":\"disabled\"}`.",
		check: func(r *request) *flaw {
			choice := r.JSON.Get("tool_choice")
			return when(choice.Set() && !choice.Is("auto", "none") && !ThinkingOff(r.Request), choice, "Thinking mode does not support this tool_choice")
		},
	}, {
		ID: "json-schema", Source: quoted,
		Says: "`response_format` is not of the type `json_schema`.",
		Fix:  "Ask for `json_object`, and put the schema in the prompt.",
		check: func(r *request) *flaw {
			return when(r.JSON.Get("response_format", "type").Is("json_schema"), r.JSON.Get("response_format"), "This response_format type is unavailable now")
		},
	}}
}
