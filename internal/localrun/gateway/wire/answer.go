package wire

import (
	"crypto/rand"
	"encoding/json"

	"github.com/oc-runtime/oc/internal/contract"
)

// Object is a JSON object under construction.
type Object = map[string]any

// Answer is a model's whole reply, in any API.
type Answer struct {
	Thinking, Text string
	Calls          []ToolCall
	Usage          contract.Usage
	Traits
}

// Traits are what an Answer has besides its words.
type Traits struct {
	// HiddenThinking is reasoning that shows no text.
	HiddenThinking bool
	Refusal        bool
	// Truncated means that the model reached its limit of tokens.
	Truncated bool
	// Other is a part of a kind that is not read, such as a tool search.
	Other bool
}

// ToolCall is a call by the model. Only Responses has namespaces.
type ToolCall struct {
	ID        string
	Namespace string
	Name      string
	// Arguments is the text of a JSON object, or any text if the tool is Freeform.
	Arguments string
	Freeform  bool
}

// FreeformArgument holds a freeform tool's text wherever arguments must be an object.
const FreeformArgument = "input"

// NewToolCall returns a call of tool, given the arguments as a JSON object.
func NewToolCall(tool Declared, arguments string) ToolCall {
	call := ToolCall{Namespace: tool.Namespace, Name: tool.Name, Arguments: arguments, Freeform: tool.Freeform()}
	var wrapped map[string]string
	if call.Freeform && json.Unmarshal([]byte(arguments), &wrapped) == nil {
		call.Arguments = wrapped[FreeformArgument]
	}
	return call
}

// JSON returns the arguments as a JSON object.
func (c ToolCall) JSON() string {
	if !c.Freeform {
		return c.Arguments
	}
	return string(marshal(Object{FreeformArgument: c.Arguments}))
}

// NewID returns an id that no other process will repeat. Claude drops the
// part of its history in which an id comes twice.
func NewID(prefix string) string { return prefix + rand.Text() }
