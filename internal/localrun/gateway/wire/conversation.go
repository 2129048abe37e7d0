package wire

import (
	"slices"
	"strings"
)

// These read the conversation on demand, since decoding all its text would delay each request.

// ToolResult is a tool's answer, as the brain passed it to the model.
type ToolResult struct{ CallID, Text string }

// Instructions are the system's and the developer's texts, in order.
func (r Request) Instructions() []string {
	return append(r.system(), r.textsBy("system", "developer")...)
}

// system leaves out a header that Claude puts there, which is for Anthropic's accounts and differs in each request.
func (r Request) system() []string {
	texts := slices.Concat(textsIn(r.JSON.Get("system")), textsIn(r.JSON.Get("instructions")))
	return slices.DeleteFunc(texts, func(text string) bool { return strings.HasPrefix(text, "x-anthropic-billing-header:") })
}

// Texts are the user's and the assistant's, in order.
func (r Request) Texts() []string {
	if input := r.JSON.Get("input"); input.Kind() == '"' {
		return textsIn(input)
	}
	return r.textsBy("user", "assistant")
}

// ToolResults are in order.
func (r Request) ToolResults() (results []ToolResult) {
	add := func(callID, content *Node) {
		results = append(results, ToolResult{CallID: callID.Text(), Text: strings.Join(textsIn(content), "\n")})
	}
	for _, entry := range r.history() {
		if entry.Get("role").Is("tool") {
			add(entry.Get("tool_call_id"), entry.Get("content"))
		} else if entry.Get("type").Is("function_call_output", "custom_tool_call_output") {
			add(entry.Get("call_id"), entry.Get("output"))
		}
		for _, block := range entry.Get("content").List() {
			if block.Get("type").Is("tool_result") {
				add(block.Get("tool_use_id"), block.Get("content"))
			}
		}
	}
	return results
}

func (r Request) history() []*Node {
	if r.API == Responses {
		return r.JSON.Get("input").List()
	}
	return r.JSON.Get("messages").List()
}

func (r Request) textsBy(roles ...string) (texts []string) {
	for _, entry := range r.history() {
		if entry.Get("role").Is(roles...) {
			texts = append(texts, textsIn(entry.Get("content"))...)
		}
	}
	return texts
}

// textsIn reads a string, or a list of parts. It leaves out what is empty.
func textsIn(content *Node) []string {
	texts := []string{content.Text()}
	for _, part := range content.List() {
		texts = append(texts, part.Get("text").Text())
	}
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}
