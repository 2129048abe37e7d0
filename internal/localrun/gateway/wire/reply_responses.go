package wire

import (
	"encoding/json"
	"strings"
)

type response struct {
	ID         string
	Output     []Item
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	Usage      *struct {
		Input   int64 `json:"input_tokens"`
		Output  int64 `json:"output_tokens"`
		Details struct {
			Cached int64 `json:"cached_tokens"`
		} `json:"input_tokens_details"`
	}
}

func (r *Reply) responsesEvent(data []byte) Delta {
	var event struct {
		Type            string
		Item            Item
		Response, Delta json.RawMessage
	}
	r.note(data, Decode(data, &event))
	switch event.Type {
	case "response.output_text.delta":
		r.unfinished.WriteString(TextOf(event.Delta))
	case "response.output_item.done":
		r.addItem(event.Item)
		return Delta{Output: true}
	case "response.completed", "response.incomplete":
		r.wholeResponse(event.Response)
		r.Done = true
	case "response.failed":
		r.fail(event.Response)
	case "error":
		r.fail(data)
	}
	return Delta{Output: strings.HasSuffix(event.Type, ".delta")}
}

func (r *Reply) wholeResponse(body []byte) {
	var whole response
	r.note(body, Decode(body, &whole))
	r.ID = whole.ID
	r.stopped(whole.Incomplete.Reason)
	if r.text.Len() == 0 && len(r.calls) == 0 {
		r.thinking.Reset()
		for _, item := range whole.Output {
			r.addItem(item)
		}
	}
	if usage := whole.Usage; usage != nil {
		r.Usage = openAIUsage(usage.Input, usage.Details.Cached, usage.Output)
	}
}

func (r *Reply) addItem(item Item) {
	r.unfinished.Reset()
	switch call, isCall := item.Call(); {
	case isCall:
		r.calls = append(r.calls, &partialCall{ToolCall: call})
	case item.Type == "reasoning":
		r.thought = true
		r.thinking.WriteString(item.Summary.Text() + item.Content.Text()) // DeepSeek gives the text itself
	case item.Type == "message":
		r.text.WriteString(item.Content.Text())
		for _, part := range item.Content {
			r.text.WriteString(part.Refusal)
			r.traits.Refusal = r.traits.Refusal || part.Refusal != ""
		}
	default:
		r.traits.Other = true
	}
}
