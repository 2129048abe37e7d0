package rules

import (
	"cmp"
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

const extraInputs = "{path}: Extra inputs are not permitted"

func messagesShapeRules() []Rule {
	words := wording{
		missing: "{path}: Field required", unknown: extraInputs,
		wrongKind: func(node *wire.Node, kinds string) *flaw {
			names := map[string]string{text: "string", number: "integer", boolean: "boolean", object: "dictionary", list: "list"}
			return at(node, "{path}: Input should be a valid %s", names[kinds[:1]])
		},
		wrongValue: func(node *wire.Node, values []string) *flaw {
			return at(node, "{path}: Input should be %s", quoteAll(values))
		},
	}
	return []Rule{{
		ID: "required-field", Source: anthropicTypes, check: words.missingField,
		Says: "Each required field is there, such as `max_tokens`, a tool's `input_schema` and a call's `input`.",
		Fix:  "Add the field, under that very name. What MCP calls `inputSchema` is `input_schema` here.",
	}, {
		ID: "field-type", Source: anthropicTypes, check: words.wrongField,
		Says: "Each field has its type, and a role or a block's `type` is one that the API has.",
		Fix:  "Give the field that type, or leave it out. A call's `input` is an object, and a result's `content` a string or a list of blocks.",
	}, {
		ID: "unknown-field", Source: anthropicTypes, check: words.unknownField,
		Says: "The request, its tools, messages and blocks have no unknown field. Under a beta header, only MCP's and OpenAI's fields count as unknown.",
		Fix:  "Copy only the API's own fields. An MCP tool becomes `{name, description, input_schema}`, and a message `{role, content}`.",
	}, {
		ID: "beta-field", Source: anthropicErrors,
		Says: "`context_management`, `mcp_servers` and `thread` each come with their beta header.",
		Fix:  "Name the field's beta in the header `anthropic-beta`, or leave the field out.",
		check: func(r *request) *flaw {
			needs := func(name string, granted bool) *flaw {
				return when(r.JSON.Get(name).Set() && !granted, r.JSON.Get(name), "%s", extraInputs)
			}
			return cmp.Or(
				needs("context_management", r.hasBeta("context-management") || r.hasBeta("compact")),
				needs("mcp_servers", r.hasBeta("mcp-client")),
				needs("thread", r.hasBeta("message-threads")))
		},
	}}
}

// messagesShapes are by the type of a block, or by the name of another part.
func messagesShapes(beta bool) map[string]*shape {
	names, content := strings.Fields, list+text
	blockType := oneOf("type", `text image document search_result thinking redacted_thinking tool_use tool_result server_tool_use
		web_search_tool_result web_fetch_tool_result code_execution_tool_result bash_code_execution_tool_result
		text_editor_code_execution_tool_result tool_search_tool_result container_upload tool_reference browser_state`)
	if beta {
		blockType.values = nil
	}
	shapes := map[string]*shape{
		"a request": {
			required: []field{typed("model", text), typed("max_tokens", number), typed("messages", list)},
			optional: []field{typed("system", content), typed("tools", list), typed("stream", boolean+null), typed("tool_choice", object+null), typed("thinking", object+null)},
			others: names(`cache_control container diagnostics inference_geo metadata output_config service_tier speed stop_sequences
				temperature top_k top_p context_management mcp_servers thread`),
		},
		"a message":        {required: []field{oneOf("role", "user assistant system"), typed("content", content)}, others: []string{}},
		"a system message": {optional: []field{typed("content", content)}},
		"a tool": {
			required: []field{typed("name", text), typed("input_schema", object)},
			others:   names("type description allowed_callers cache_control defer_loading eager_input_streaming input_examples strict"),
		},
		"a block":           {required: []field{blockType}},
		"text":              {required: []field{typed("text", text)}, others: names("type cache_control citations")},
		"image":             {required: []field{typed("source", object)}},
		"thinking":          {required: []field{typed("thinking", text), typed("signature", text)}, others: names("type")},
		"redacted_thinking": {required: []field{typed("data", text)}, others: names("type")},
		"tool_use": {
			required: []field{typed("id", text), typed("name", text), typed("input", object)},
			others:   names("type cache_control caller toolset_name"),
		},
		"tool_result": {
			required: []field{typed("tool_use_id", text)}, optional: []field{typed("content", content+null), typed("is_error", boolean+null)},
			others: names("type cache_control status toolset_name"),
		},
	}
	if beta {
		foreign := names("inputSchema outputSchema annotations execution _meta isError parameters function tool_calls tool_call_id partial_json")
		for _, s := range shapes {
			s.others, s.foreign = nil, foreign
		}
	}
	return shapes
}

func (r *request) shapeMessages() {
	shapes := messagesShapes(r.hasBeta(""))
	r.expect(r.JSON, shapes["a request"])
	for _, tool := range r.ownTools() {
		r.expect(tool, shapes["a tool"])
	}
	var expectBlocks func(content *wire.Node)
	expectBlocks = func(content *wire.Node) {
		for _, node := range content.List() {
			r.expect(node, shapes["a block"])
			r.expect(node, shapes[node.Get("type").Text()])
			if node.Get("type").Is("tool_result") {
				expectBlocks(node.Get("content"))
			}
		}
	}
	expectBlocks(r.JSON.Get("system"))
	for _, message := range r.messages() {
		if message.Get("role").Is("system") {
			r.expect(message, shapes["a system message"])
		} else {
			r.expect(message, shapes["a message"])
		}
		expectBlocks(message.Get("content"))
	}
}
