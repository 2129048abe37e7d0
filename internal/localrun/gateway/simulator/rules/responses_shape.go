package rules

import (
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

// responsesShapes are by the type of a tool or an item, or by the name of another part. Codex sends
// fields that the SDK's types lack, so a request and an item are not held to a full list.
func responsesShapes() map[string]*shape {
	names, content := strings.Fields, text+list
	webSearch := &shape{others: names("type external_web_access filters search_content_types search_context_size user_location")}
	return map[string]*shape{
		"a request": {
			optional: []field{typed("input", content), typed("tools", list+null), typed("instructions", text+null), typed("previous_response_id", text+null)},
			foreign:  names("messages max_tokens max_completion_tokens response_format reasoning_effort system"),
		},
		"a model":  {required: []field{typed("model", text)}},
		"an input": {required: []field{typed("input", content)}},
		"a tool":   {required: []field{typed("type", text)}},
		"function": {
			required: []field{typed("name", text)}, optional: []field{typed("parameters", object+null)},
			others: names("type description strict allowed_callers async defer_loading output_schema"),
		},
		"custom":             {required: []field{typed("name", text)}, others: names("type description format allowed_callers async defer_loading")},
		"web_search":         webSearch,
		"web_search_preview": webSearch,
		"file_search":        {required: []field{typed("vector_store_ids", list)}, others: names("type filters max_num_results ranking_options")},
		"code_interpreter":   {required: []field{typed("container", text+object)}, others: names("type allowed_callers")},

		"message": {
			required: []field{oneOf("role", "user assistant system developer"), typed("content", content)},
			foreign:  names("tool_calls tool_call_id"),
		},
		"a part":               {required: []field{oneOf("type", "input_text input_image input_file input_audio output_text refusal")}},
		"function_call":        {required: []field{typed("call_id", text), typed("name", text), typed("arguments", text)}, foreign: names("parsed_arguments")},
		"function_call_output": {required: []field{typed("output", content)}},
		"reasoning":            {required: []field{typed("summary", list)}},
	}
}

func (r *request) shapeResponses() {
	shapes := responsesShapes()
	r.expect(r.JSON, shapes["a request"])
	// A stored prompt may bring both.
	if !r.JSON.Get("prompt").Set() {
		r.expect(r.JSON, shapes["a model"])
		if !r.Continues {
			r.expect(r.JSON, shapes["an input"])
		}
	}
	var expectTools func(tools *wire.Node)
	expectTools = func(tools *wire.Node) {
		for _, tool := range tools.List() {
			r.expect(tool, shapes["a tool"])
			r.expect(tool, shapes[tool.Get("type").Text()])
			expectTools(tool.Get("tools"))
		}
	}
	expectTools(r.JSON.Get("tools"))
	for _, it := range r.items {
		if it.reference {
			continue
		}
		r.expect(it.Node, shapes[it.kind])
		parts := it.Get("content")
		if it.isOutput() {
			parts = it.Get("output")
		} else if it.kind != "message" {
			continue
		}
		for _, part := range parts.List() {
			r.expect(part, shapes["a part"])
		}
	}
}
