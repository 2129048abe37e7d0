package route

import (
	"slices"

	"github.com/oc-runtime/oc/internal/localrun/gateway/models"
	"github.com/oc-runtime/oc/internal/localrun/gateway/relay"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/project"
)

// reachesDeepSeek also knows DeepSeek's API behind --provider openai-compatible, by the model's name.
func (r *Route) reachesDeepSeek(model string) bool {
	return r.Provider() == DeepSeek || r.Provider() == Compatible && models.Named(model).DeepSeek()
}

// deepSeekReadsAll reports whether DeepSeek's own Responses would take the whole request. It passes
// over a stored conversation, encrypted reasoning, tools among the input and OpenAI's own tools
// without a word, and refuses any freeform tool but apply_patch.
func deepSeekReadsAll(request wire.Request) bool {
	foreignTool := func(tool wire.Declared) bool {
		return tool.Type != "function" && (!tool.Freeform() || tool.Namespace != "" || tool.Name != "apply_patch")
	}
	foreignItem := func(item *wire.Node) bool {
		return len(item.Get("tools").List()) > 0 || relay.IsState(item.Get("encrypted_content").Text())
	}
	return !request.Continues && !slices.ContainsFunc(request.Declared, foreignTool) && !slices.ContainsFunc(request.JSON.Get("input").List(), foreignItem)
}

func deepSeekThinking(d draft, effort project.Effort) {
	if effort == project.EffortOff {
		d.set("disabled", "thinking", "type")
		d.remove("reasoning_effort")
		return
	}
	d.set("enabled", "thinking", "type")
	d.set(effort, "reasoning_effort")
}

// fitToDeepSeek changes what other providers take and DeepSeek refuses. It thinks unless told not to.
func fitToDeepSeek(d draft, setEffort effortSetter) {
	readAsAuto := d.text("tool_choice", "type") == "any"
	if d.forcesTool() && !readAsAuto && !d.reasoningIsOff() {
		d.warnf("cannot think in a request that forces a tool call, so its thinking is turned off there")
		setEffort(d, project.EffortOff)
	}
	if d.api != wire.Chat {
		return
	}
	if d.reasoningIsOff() {
		d.set("disabled", "thinking", "type")
	} else if d.hasTools() {
		fillReasoning(d)
	}
	if d.text("response_format", "type") == "json_schema" {
		describeSchema(d)
	}
}

// fillReasoning marks the replies that were made without thinking, or by another model, as having none.
func fillReasoning(d draft) {
	messages, _ := valueAt[[]fields](d.fields, "messages")
	filled := false
	for _, message := range messages {
		if message.text("role") != "assistant" {
			continue
		}
		if _, found := valueAt[string](message, "reasoning_content"); !found {
			message.set("", "reasoning_content")
			filled = true
		}
	}
	if filled {
		d.set(messages, "messages")
	}
}

// describeSchema asks in words for what the schema would have enforced.
func describeSchema(d draft) {
	d.warnf("takes no JSON schema in Chat Completions, so it is asked for JSON and shown the schema, which is not enforced")
	instruction := "Answer with JSON that matches this schema: " + string(d.child("response_format").child("json_schema")["schema"])
	d.set(wire.Object{"type": "json_object"}, "response_format")
	messages, _ := valueAt[[]fields](d.fields, "messages")
	if len(messages) > 0 && messages[0].text("role") == "system" && messages[0].text("content") != "" {
		messages[0].set(messages[0].text("content")+"\n\n"+instruction, "content")
	} else {
		messages = slices.Insert(messages, 0, fields{"role": wire.Encode("system"), "content": wire.Encode(instruction)})
	}
	d.set(messages, "messages")
}
