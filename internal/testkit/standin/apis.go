package standin

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
)

// Every answer reports 100 fresh input tokens, 20 cached ones, and 7 of output.

func (a answer) messages(body []byte) {
	var request struct {
		Model  string
		Stream bool
	}
	_ = json.Unmarshal(body, &request)
	usage := object{"input_tokens": 100, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 0, "output_tokens": 1}
	message := object{"id": "msg_" + a.id, "type": "message", "role": "assistant", "model": request.Model, "content": []object{}, "usage": usage}
	var content []object
	stop := "end_turn"
	if a.Reasoning != "" {
		content = append(content, object{"type": "thinking", "thinking": a.Reasoning, "signature": "signed"})
	}
	if a.Text != "" {
		content = append(content, object{"type": "text", "text": a.Text})
	}
	if a.Tool != "" {
		content, stop = append(content, object{"type": "tool_use", "id": "toolu_" + a.id, "name": a.Tool, "input": json.RawMessage(a.Args)}), "tool_use"
	}
	if !request.Stream {
		message["content"], message["stop_reason"], usage["output_tokens"] = content, stop, 7
		_ = json.NewEncoder(a.w).Encode(message)
		return
	}
	a.send(object{"type": "message_start", "message": message})
	a.send(object{"type": "ping"})
	for i, block := range content {
		a.streamBlock(i, block)
	}
	a.send(object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": 7}})
	a.send(object{"type": "message_stop"})
}

func (a answer) streamBlock(index int, block object) {
	kind, field, text := "input_json_delta", "partial_json", a.Args
	if name := block["type"].(string); name == "tool_use" {
		block["input"] = object{}
	} else {
		kind, field, text, block[name] = name+"_delta", name, block[name].(string), ""
	}
	a.send(object{"type": "content_block_start", "index": index, "content_block": block})
	for _, token := range tokens(text) {
		a.send(object{"type": "content_block_delta", "index": index, "delta": object{"type": kind, field: token}})
	}
	if field == "thinking" {
		a.send(object{"type": "content_block_delta", "index": index, "delta": object{"type": "signature_delta", "signature": "signed"}})
	}
	a.send(object{"type": "content_block_stop", "index": index})
}

func (a answer) chat(body []byte, steps []Step) {
	if objection := a.objection(body, steps); objection != "" {
		a.reject(http.StatusBadRequest, "invalid_request_error", objection)
		return
	}
	send := func(delta object, finish any) {
		a.send(object{"id": a.id, "object": "chat.completion.chunk", "choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}})
	}
	send(object{"role": "assistant", "content": nil}, nil)
	for _, token := range tokens(a.Reasoning) {
		send(object{"content": nil, "reasoning_content": token}, nil)
	}
	for _, token := range tokens(a.Text) {
		send(object{"content": token, "reasoning_content": nil}, nil)
	}
	finish := "stop"
	if a.Tool != "" {
		finish = "tool_calls"
		send(object{"tool_calls": []object{{"index": 0, "id": "call_" + a.id, "type": "function", "function": object{"name": a.Tool, "arguments": ""}}}}, nil)
		for _, token := range tokens(a.Args) {
			send(object{"tool_calls": []object{{"index": 0, "function": object{"arguments": token}}}}, nil)
		}
	}
	send(object{}, finish)
	a.send(object{"choices": []object{}, "usage": object{"prompt_tokens": 120, "prompt_cache_hit_tokens": 20, "completion_tokens": 7}})
	_, _ = io.WriteString(a.w, "data: [DONE]\n\n")
}

type chatTool struct{ Function struct{ Name string } }

// objection holds a request to DeepSeek's rules for roles, tool results and reasoning.
func (a answer) objection(body []byte, steps []Step) string {
	var request struct {
		Tools    []chatTool
		Messages []struct {
			Role       string
			Reasoning  string                `json:"reasoning_content"`
			ToolCallID string                `json:"tool_call_id"`
			ToolCalls  []struct{ ID string } `json:"tool_calls"`
		}
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return err.Error()
	}
	if a.Tool != "" && !slices.ContainsFunc(request.Tools, func(tool chatTool) bool { return tool.Function.Name == a.Tool }) {
		return "the tool " + a.Tool + " is not on offer"
	}
	var unanswered []string
	for _, message := range request.Messages {
		switch {
		case !slices.Contains([]string{"system", "user", "assistant", "tool"}, message.Role):
			return "unknown role " + message.Role
		case message.Role == "tool" && len(unanswered) > 0 && unanswered[0] == message.ToolCallID:
			unanswered = unanswered[1:]
		case message.Role == "tool", len(unanswered) > 0:
			return "tool_calls must be followed by a tool message for each"
		case len(message.ToolCalls) > 0 && !slices.ContainsFunc(steps, func(step Step) bool { return step.Tool != "" && step.Reasoning == message.Reasoning }):
			return "reasoning_content must be passed back"
		}
		for _, call := range message.ToolCalls {
			unanswered = append(unanswered, call.ID)
		}
	}
	return ""
}

func (a answer) responses() {
	a.send(object{"type": "response.created", "response": object{"id": "resp_" + a.id}})
	if a.Reasoning != "" {
		a.plainReasoning()
	}
	if a.Text != "" {
		item := object{"type": "message", "id": "msg_" + a.id, "role": "assistant", "content": []object{}}
		a.send(object{"type": "response.output_item.added", "output_index": 1, "item": item})
		for _, token := range tokens(a.Text) {
			a.send(object{"type": "response.output_text.delta", "output_index": 1, "content_index": 0, "delta": token})
		}
		item["content"] = []object{{"type": "output_text", "text": a.Text}}
		a.send(object{"type": "response.output_item.done", "output_index": 1, "item": item})
	}
	if a.Tool != "" {
		item := object{"type": "function_call", "call_id": "call_" + a.id, "namespace": "mcp__oc", "name": a.Tool, "arguments": a.Args}
		a.send(object{"type": "response.output_item.done", "output_index": 2, "item": item})
	}
	usage := object{"input_tokens": 120, "input_tokens_details": object{"cached_tokens": 20}, "output_tokens": 7, "total_tokens": 127}
	a.send(object{"type": "response.completed", "response": object{"id": "resp_" + a.id, "usage": usage}})
}

// plainReasoning is DeepSeek's, which has the text itself where OpenAI's has encrypted_content.
func (a answer) plainReasoning() {
	item := object{"type": "reasoning", "id": "rs_" + a.id, "summary": []object{}, "content": []object{}}
	a.send(object{"type": "response.output_item.added", "output_index": 0, "item": item})
	for _, token := range tokens(a.Reasoning) {
		a.send(object{"type": "response.reasoning_text.delta", "output_index": 0, "content_index": 0, "delta": token})
	}
	item["content"] = []object{{"type": "reasoning_text", "text": a.Reasoning}}
	a.send(object{"type": "response.output_item.done", "output_index": 0, "item": item})
}
