package wire

import "encoding/json"

type contentBlock struct {
	Type, Text, Thinking, ID, Name string
	Input                          json.RawMessage
}

type message struct {
	ID         string
	Content    []contentBlock
	Usage      json.RawMessage
	StopReason string `json:"stop_reason"`
}

func (r *Reply) messagesEvent(data []byte) Delta {
	var event struct {
		Type         string
		Index        int
		Message      message
		ContentBlock contentBlock `json:"content_block"`
		Delta        struct {
			Text, Thinking string
			StopReason     string `json:"stop_reason"`
			PartialJSON    string `json:"partial_json"`
		}
		Usage json.RawMessage
	}
	r.note(data, json.Unmarshal(data, &event))
	switch event.Type {
	case "message_start":
		r.ID = event.Message.ID
		r.messagesUsage(event.Message.Usage)
	case "content_block_start":
		r.addBlock(event.Index, event.ContentBlock)
	case "content_block_delta":
		r.text.WriteString(event.Delta.Text)
		r.thinking.WriteString(event.Delta.Thinking)
		if call := r.callAt(event.Index); call != nil {
			call.arguments.WriteString(event.Delta.PartialJSON)
		}
		return Delta{Text: event.Delta.Text, Output: true}
	case "message_delta":
		r.messagesUsage(event.Usage)
		r.stopped(event.Delta.StopReason)
	case "message_stop":
		r.Done = true
	case "error":
		r.fail(data)
	}
	return Delta{}
}

func (r *Reply) wholeMessage(body []byte) {
	var whole message
	r.note(body, json.Unmarshal(body, &whole))
	for i, block := range whole.Content {
		r.addBlock(i, block)
	}
	r.ID = whole.ID
	r.messagesUsage(whole.Usage)
	r.stopped(whole.StopReason)
}

func (r *Reply) stopped(reason string) {
	switch reason {
	case "refusal":
		r.traits.Refusal = true
	case "max_tokens", "model_context_window_exceeded", "max_output_tokens":
		r.traits.Truncated = true
	}
}

func (r *Reply) addBlock(index int, block contentBlock) {
	r.text.WriteString(block.Text)
	r.thinking.WriteString(block.Thinking)
	switch block.Type {
	case "text":
	case "thinking":
		r.thought = true
	case "redacted_thinking":
		r.traits.HiddenThinking = true
	case "tool_use":
		r.calls = append(r.calls, &partialCall{index: index, ToolCall: ToolCall{ID: block.ID, Name: block.Name, Arguments: string(block.Input)}})
	default:
		r.traits.Other = true
	}
}

// messagesUsage overwrites the counts that are given: a stream's are cumulative.
func (r *Reply) messagesUsage(usage json.RawMessage) {
	if present(usage) {
		err := json.Unmarshal(usage, &r.Usage)
		r.note(usage, err)
		r.Usage.Reported = err == nil
	}
}
