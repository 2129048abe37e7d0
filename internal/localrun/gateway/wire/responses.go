package wire

import (
	"cmp"
	"encoding/json"
)

// ResponsesRequest is the body of POST /v1/responses.
type ResponsesRequest struct {
	Model             string
	Instructions      string
	Input             Items
	Temperature       *float64
	TopP              *float64 `json:"top_p"`
	MaxOutputTokens   *int     `json:"max_output_tokens"`
	ParallelToolCalls *bool    `json:"parallel_tool_calls"`
	ToolChoice        any      `json:"tool_choice"`
	Text              struct{ Format Object }
}

// Items is a conversation, which a plain string from the user may stand for.
type Items []Item

// Item is a message, a call, a call's output, or reasoning.
type Item struct {
	Type             string
	Role             string
	Content          Content
	CallID           string `json:"call_id"`
	Namespace        string
	Name             string
	Arguments        json.RawMessage
	Input            string
	Output           json.RawMessage
	EncryptedContent string `json:"encrypted_content"`
	Summary          Content
}

// Tool is a tool on offer.
type Tool struct {
	Type        string
	Name        string
	Description string
	Parameters  json.RawMessage
}

// Declared is a tool, with the namespace that it is in.
type Declared struct {
	Namespace string
	Tool
}

// Freeform reports whether the tool takes plain text rather than JSON.
func (t Tool) Freeform() bool { return t.Type == "custom" }

// Call returns the call that the item is, if it is one.
func (item Item) Call() (ToolCall, bool) {
	call := ToolCall{ID: item.CallID, Namespace: item.Namespace, Name: item.Name}
	switch item.Type {
	case "function_call":
		call.Arguments = TextOf(item.Arguments)
	case "custom_tool_call":
		call.Arguments, call.Freeform = item.Input, true
	default:
		return call, false
	}
	return call, true
}

// IsOutput reports whether the item is the output of a call.
func (item Item) IsOutput() bool {
	return item.Type == "function_call_output" || item.Type == "custom_tool_call_output"
}

// IsMessage reports whether the item is a message.
func (item Item) IsMessage() bool { return item.Type == "message" || item.Type == "" }

// FlatName joins a tool's namespace, if it has one, to its name.
func FlatName(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "__" + name
}

func (r *Request) readResponses() {
	body := r.JSON
	r.Previous = body.Get("previous_response_id").Text()
	r.Continues = r.Previous != "" || body.Get("conversation").Set()
	r.addTools("", body.Get("tools"))
	for _, item := range r.history() {
		r.Continues = r.Continues || item.Get("id").Set() && ItemType(item) == "item_reference"
		r.addTools("", item.Get("tools"))
	}
}

// ItemType knows that a message and a reference may leave their type out.
func ItemType(item *Node) string {
	switch {
	case item.Get("type").Set():
		return item.Get("type").Text()
	case item.Get("id").Set() && !item.Get("role").Set():
		return "item_reference"
	}
	return "message"
}

func (r *Request) addTools(namespace string, tools *Node) {
	for _, node := range tools.List() {
		tool := Tool{Type: node.Get("type").Text(), Name: node.Get("name").Text(), Description: node.Get("description").Text()}
		if tool.Type == "namespace" {
			r.addTools(tool.Name, node.Get("tools"))
			continue
		}
		if parameters := node.Get("parameters"); parameters.Set() {
			tool.Parameters = parameters.Raw
		}
		r.Tools = append(r.Tools, FlatName(namespace, cmp.Or(tool.Name, tool.Type)))
		r.Declared = append(r.Declared, Declared{Namespace: namespace, Tool: tool})
	}
}

// Lookup finds the tool that Tools lists under name.
func (r Request) Lookup(name string) (Declared, bool) {
	for i, tool := range r.Declared {
		if r.Tools[i] == name {
			return tool, true
		}
	}
	return Declared{}, false
}
