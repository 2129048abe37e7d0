package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
)

type chatDelta struct {
	Content, Refusal string
	// DeepSeek and llama.cpp use the first field, Ollama and vLLM the second.
	ReasoningContent *string `json:"reasoning_content"`
	Reasoning        *string
	ToolCalls        []struct {
		Index    int
		ID       string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

type chatUsage struct {
	Prompt     int64 `json:"prompt_tokens"`
	Completion int64 `json:"completion_tokens"`
	CacheHits  int64 `json:"prompt_cache_hit_tokens"`
	Details    struct {
		Cached int64 `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
}

func (r *Reply) chatChunk(data []byte) Delta {
	var chunk struct {
		Error   json.RawMessage
		Usage   *chatUsage
		Choices []struct {
			Delta, Message *chatDelta
			FinishReason   string `json:"finish_reason"`
		}
	}
	err := json.Unmarshal(data, &chunk)
	garbled := r.note(data, err) && r.Relayed && !sparesAnswer(err)
	if usage := chunk.Usage; usage != nil {
		r.Usage = openAIUsage(usage.Prompt, cmp.Or(usage.Details.Cached, usage.CacheHits), usage.Completion)
	}
	switch {
	case string(data) == "[DONE]":
		r.Done = true
	case present(chunk.Error):
		r.fail(data)
	case garbled:
		r.Fault, r.Done = &Fault{Status: http.StatusBadGateway, Message: "cannot read the provider's reply: " + err.Error()}, true
	case len(chunk.Choices) > 0:
		choice := chunk.Choices[0]
		r.Finish = cmp.Or(choice.FinishReason, r.Finish)
		if r.Finish == "insufficient_system_resource" {
			r.fail([]byte("the provider ran out of capacity during the reply (insufficient_system_resource)"))
		}
		return r.addChatDelta(cmp.Or(choice.Delta, choice.Message, &chatDelta{}))
	}
	return Delta{}
}

// sparesAnswer reports whether err cost only the usage or the reasoning.
func sparesAnswer(err error) bool {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return false
	}
	field := strings.ToLower(mismatch.Field)
	return strings.HasPrefix(field, "usage") || strings.Contains(field, "reasoning")
}

func (r *Reply) addChatDelta(delta *chatDelta) Delta {
	text := delta.Content + delta.Refusal
	r.text.WriteString(text)
	r.traits.Refusal = r.traits.Refusal || delta.Refusal != ""
	reasoned := r.addReasoning("reasoning_content", delta.ReasoningContent) + r.addReasoning("reasoning", delta.Reasoning)
	for _, part := range delta.ToolCalls {
		// Some servers give every call the index 0, and tell them apart by id.
		call := r.callAt(part.Index)
		if call == nil || part.ID != "" && part.ID != call.ID {
			call = &partialCall{index: part.Index, ToolCall: ToolCall{ID: part.ID}}
			r.calls = append(r.calls, call)
		}
		call.Name = cmp.Or(call.Name, part.Function.Name)
		call.arguments.WriteString(part.Function.Arguments)
	}
	return Delta{Text: text, Output: len(text)+reasoned+len(delta.ToolCalls) > 0}
}

func (r *Reply) addReasoning(field string, text *string) int {
	if text == nil {
		return 0
	}
	if r.reasoning == nil {
		r.reasoning = map[string]*strings.Builder{}
	}
	if r.reasoning[field] == nil {
		r.reasoning[field] = &strings.Builder{}
	}
	r.reasoning[field].WriteString(*text)
	return len(*text)
}
