package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/oc-runtime/oc/internal/contract"
)

// Reply puts a provider's answer together, from its events or its whole body.
// It reads what it knows and passes over the rest.
type Reply struct {
	API API
	// ID is the provider's, by which a later request may continue. It is not read from Chat Completions.
	ID string
	// Done is set by a stream's last event.
	Done bool
	// Finish is Chat's finish_reason.
	Finish string
	Fault  *Fault
	Usage  contract.Usage
	// Unread is why a part of the reply is missing here.
	Unread error
	// Relayed means that the brain gets only what is read here, so a part of the answer must not go missing.
	Relayed bool

	thinking, text strings.Builder
	traits         Traits
	// unfinished is the text of a Responses item that has yet to come whole.
	unfinished strings.Builder
	// thought is whether there was a thinking block or a reasoning item.
	thought bool
	calls   []*partialCall
	// reasoning holds Chat's reasoning texts, by the field that the provider uses.
	reasoning map[string]*strings.Builder
}

type partialCall struct {
	ToolCall
	index     int
	arguments strings.Builder
}

// Delta is what one event added.
type Delta struct {
	Text string
	// Output is true for text, reasoning or a part of a call.
	Output bool
}

// Event reads the data of a stream's next event.
func (r *Reply) Event(data []byte) Delta {
	switch r.API {
	case Messages:
		return r.messagesEvent(data)
	case Responses:
		return r.responsesEvent(data)
	}
	return r.chatChunk(data)
}

// Whole reads the body of an answer that is not a stream. It leaves Done unset if that is no answer.
func (r *Reply) Whole(body []byte) {
	var shape struct{ Error, Content, Output, Choices json.RawMessage }
	_ = json.Unmarshal(body, &shape) // what is not a JSON object is no answer
	switch {
	case present(shape.Error):
		r.fail(body)
	case r.API == Messages && present(shape.Content):
		r.wholeMessage(body)
	case r.API == Responses && present(shape.Output):
		r.wholeResponse(body)
	case r.API == Chat && present(shape.Choices):
		r.chatChunk(body)
	default:
		return
	}
	r.Done = true
}

// Answer returns what has been read so far.
func (r *Reply) Answer() Answer {
	reasoning := r.Reasoning()
	answer := Answer{Thinking: cmp.Or(r.thinking.String(), reasoning["reasoning_content"], reasoning["reasoning"]), Text: r.text.String() + r.unfinished.String(), Usage: r.Usage, Traits: r.traits}
	answer.Truncated = answer.Truncated || r.Finish == "length"
	answer.HiddenThinking = answer.HiddenThinking || r.thought && answer.Thinking == ""
	for _, partial := range r.calls {
		call := partial.ToolCall
		if partial.arguments.Len() > 0 {
			call.Arguments = partial.arguments.String()
		}
		if call.Arguments == "" && !call.Freeform {
			call.Arguments = "{}"
		}
		answer.Calls = append(answer.Calls, call)
	}
	return answer
}

// Reasoning returns a Chat answer's reasoning, by the field that it came in.
func (r *Reply) Reasoning() map[string]string {
	texts := map[string]string{}
	for field, text := range r.reasoning {
		texts[field] = text.String()
	}
	return texts
}

// note keeps the error of decoding data, unless that is no object at all, as a keep-alive or [DONE] is not.
func (r *Reply) note(data []byte, err error) (noted bool) {
	noted = err != nil && bytes.HasPrefix(bytes.TrimSpace(data), []byte("{"))
	if noted {
		r.Unread = err
	}
	return noted
}

func (r *Reply) fail(body []byte) { r.Fault, r.Done = ReadFault(0, body), true }

// callAt returns the latest call with the given index in its stream.
func (r *Reply) callAt(index int) *partialCall {
	for i := len(r.calls) - 1; i >= 0; i-- {
		if r.calls[i].index == index {
			return r.calls[i]
		}
	}
	return nil
}

// openAIUsage converts counts whose input includes the cached tokens.
func openAIUsage(input, cached, output int64) contract.Usage {
	if cached < 0 || cached > input || output < 0 {
		return contract.Usage{}
	}
	return contract.Usage{Reported: true, Input: input - cached, CacheRead: cached, Output: output}
}
