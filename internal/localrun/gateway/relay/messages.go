package relay

import (
	"fmt"
	"slices"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

// history collects a conversation as Chat messages.
type history struct {
	names    functionNames
	messages []wire.Object
	// callers has the place in messages of each call, by its id. results has the tool messages that follow each place.
	callers map[string]int
	results map[int][]wire.Object
}

func messages(instructions string, items []wire.Item, names functionNames) ([]wire.Object, error) {
	h := history{names: names, callers: map[string]int{}, results: map[int][]wire.Object{}}
	if instructions != "" {
		h.instruct(instructions)
	}
	for _, item := range items {
		if err := h.add(item); err != nil {
			return nil, err
		}
	}
	var all []wire.Object
	for i, message := range h.messages {
		all = append(append(all, message), h.results[i]...)
	}
	return all, nil
}

func (h *history) add(item wire.Item) error {
	switch call, isCall := item.Call(); {
	case isCall:
		turn := h.open("assistant")
		calls, _ := turn["tool_calls"].([]wire.Object)
		turn["tool_calls"] = append(calls, wire.Object{
			"id": call.ID, "type": "function",
			"function": wire.Object{"name": h.names.of(call.Namespace, call.Name), "arguments": call.JSON()},
		})
		h.callers[call.ID] = len(h.messages) - 1
	case item.IsOutput() && item.CallID == "":
		// Responses allows an output that answers no call, and Chat does not.
		h.messages = append(h.messages, wire.Object{"role": "user", "content": wire.TextOf(item.Output)})
	case item.IsOutput():
		h.addResult(item.CallID, wire.TextOf(item.Output))
	case item.Type == "reasoning":
		reasoning, err := openState(item.EncryptedContent)
		for field, text := range reasoning {
			h.open("assistant")[field] = text
		}
		return err
	case !item.IsMessage():
		// The rest belongs to the tools that the relay leaves out.
	case item.Role == "assistant":
		appendText(h.open("assistant"), item.Content.Text())
	case item.Role == "user":
		content, err := userContent(item.Content)
		h.messages = append(h.messages, wire.Object{"role": "user", "content": content})
		return err
	default:
		h.instruct(item.Content.Text())
	}
	return nil
}

// addResult puts a result right after its call, as Chat demands. Responses allows anything between them.
func (h *history) addResult(callID, text string) {
	result := wire.Object{"role": "tool", "tool_call_id": callID, "content": text}
	if place, called := h.callers[callID]; called {
		h.results[place] = append(h.results[place], result)
	} else {
		h.messages = append(h.messages, result) // the brain's mistake, for the provider to name
	}
}

// open returns the last message if it has this role and no result yet, else a new one.
// Responses spreads over several items what Chat wants in one assistant message.
func (h *history) open(role string) wire.Object {
	if last := len(h.messages) - 1; last < 0 || h.messages[last]["role"] != role || len(h.results[last]) > 0 {
		h.messages = append(h.messages, wire.Object{"role": role, "content": ""})
	}
	return h.messages[len(h.messages)-1]
}

// instruct keeps to one system message, at the start, since many models' chat
// templates refuse any other. Later instructions come from the user.
func (h *history) instruct(text string) {
	if slices.ContainsFunc(h.messages, func(message wire.Object) bool { return message["role"] != "system" }) {
		h.messages = append(h.messages, wire.Object{"role": "user", "content": text})
		return
	}
	appendText(h.open("system"), text)
}

func appendText(message wire.Object, text string) {
	if earlier := message["content"].(string); earlier != "" {
		text = earlier + "\n\n" + text
	}
	message["content"] = text
}

// userContent is a plain string unless there are images, which not every server takes.
func userContent(content wire.Content) (any, error) {
	var parts []wire.Object
	hasImages := false
	for _, part := range content {
		switch {
		case part.Type == "input_text", part.Type == "text":
			parts = append(parts, wire.Object{"type": "text", "text": part.Text})
		case part.Type == "input_image" && part.ImageURL != nil:
			parts, hasImages = append(parts, wire.Object{"type": "image_url", "image_url": wire.Object{"url": part.ImageURL}}), true
		default:
			return nil, fmt.Errorf("the relay to Chat Completions cannot carry this %s", part.Type)
		}
	}
	if hasImages {
		return parts, nil
	}
	return content.Text(), nil
}
