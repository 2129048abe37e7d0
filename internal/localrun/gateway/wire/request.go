// Package wire reads and writes the model APIs that brains speak: Anthropic
// Messages, OpenAI Responses and Chat Completions.
package wire

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
)

// API is a model API.
type API string

// The APIs that the gateway understands.
const (
	Messages  API = "messages"
	Responses API = "responses"
	Chat      API = "chat"
)

// Path is how the address of the API ends.
func (a API) Path() string {
	if a == Chat {
		return "/chat/completions"
	}
	return "/" + string(a)
}

// Request is what a brain asked of the model, in any API.
type Request struct {
	API   API
	Model string
	// Main is false for an SDK's side requests, such as for a title.
	Main   bool
	Stream bool
	// Tools are named as offered. One in a namespace reads NAMESPACE__NAME, and
	// a provider's own tool goes by its type.
	Tools []string
	// Continues is true if the request refers to earlier conversation by a provider's id.
	Continues bool
	// Previous is the id of the reply that it follows, if it names one.
	Previous string
	// OneCallAtATime is true if the request forbids several calls in one reply.
	OneCallAtATime bool
	// Threaded is true if the request uses Anthropic's message threads.
	Threaded bool
	// Declared are the Tools of a Responses request, in full.
	Declared []Declared
	// JSON is the whole of Body, with its structure. The caller of Parse sets Header, and URL, which has no query.
	JSON   *Node
	Body   []byte
	Header http.Header
	URL    string
}

// Parse reads the body of a request. Whether a provider would take it is for package rules to say.
func Parse(api API, body []byte) (Request, error) {
	r := Request{API: api, Main: true, Body: body}
	tree, err := readTree(body)
	if err != nil {
		return r, err
	}
	if tree.Kind() != '{' {
		return r, errors.New("it is no JSON object")
	}
	r.read(tree)
	return r, nil
}

func (r *Request) read(body *Node) {
	r.JSON, r.Model, r.Stream = body, body.Get("model").Text(), body.Get("stream").True()
	r.OneCallAtATime = body.Get("parallel_tool_calls").False()
	switch r.API {
	case Messages:
		r.readMessages()
	case Chat:
		for _, tool := range body.Get("tools").List() {
			r.Tools = append(r.Tools, tool.Get("function", "name").Text())
		}
	case Responses:
		r.readResponses()
	}
}

// Content is a list of parts, which all three APIs let a plain string stand for.
type Content []Part

// Part is a piece of a message.
type Part struct {
	Type     string          `json:"type"`
	Text     string          `json:"text"`
	ImageURL json.RawMessage `json:"image_url"`
	Refusal  string          `json:"refusal"`
}

// Text joins the parts that are text.
func (c Content) Text() string {
	var texts []string
	for _, part := range c {
		if part.Text != "" {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// TextOf returns the text of a tool's output. What is not Content stays JSON.
func TextOf(output json.RawMessage) string {
	var content Content
	if Decode(output, &content) != nil {
		return string(output)
	}
	return content.Text()
}

func present(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }
