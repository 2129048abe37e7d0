// Package relay lets a brain that speaks Responses use a server that speaks
// only Chat Completions.
package relay

import (
	"errors"
	"fmt"
	"maps"

	"github.com/oc-runtime/oc/internal/localrun/gateway/models"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

type chatRequest struct {
	Model             string        `json:"model"`
	Messages          []wire.Object `json:"messages"`
	Tools             []wire.Object `json:"tools,omitempty"`
	ToolChoice        any           `json:"tool_choice,omitempty"`
	ParallelToolCalls *bool         `json:"parallel_tool_calls,omitempty"`
	Temperature       *float64      `json:"temperature,omitempty"`
	TopP              *float64      `json:"top_p,omitempty"`
	MaxTokens         *int          `json:"max_tokens,omitempty"`
	MaxCompletion     *int          `json:"max_completion_tokens,omitempty"`
	ResponseFormat    wire.Object   `json:"response_format,omitempty"`
	Stream            bool          `json:"stream"`
	StreamOptions     wire.Object   `json:"stream_options"`
}

// Translate returns the body of the Chat Completions request that stands for
// r, and the types of the tools that it had to leave out.
func Translate(r wire.Request) (body []byte, leftOut []string, err error) {
	if r.Continues {
		return nil, nil, errors.New("this provider stores no conversation, so the brain must send its whole history, not an earlier response's id")
	}
	var in wire.ResponsesRequest
	if err := wire.Decode(r.Body, &in); err != nil {
		return nil, nil, fmt.Errorf("the relay cannot read the request: %w", err)
	}
	out := chatRequest{
		Model: in.Model, Temperature: in.Temperature, TopP: in.TopP, MaxTokens: in.MaxOutputTokens,
		ResponseFormat: responseFormat(in.Text.Format),
		Stream:         true, StreamOptions: wire.Object{"include_usage": true},
	}
	if model := models.Named(in.Model); model.RefusesMaxTokens() || model.ReasoningGPT() {
		out.MaxTokens, out.MaxCompletion = nil, in.MaxOutputTokens // they refuse the older name, which is all that many servers know
	}
	names := newFunctionNames(r.Declared)
	if out.Messages, err = messages(in.Instructions, in.Input, names); err != nil {
		return nil, nil, err
	}
	visible, choice := choose(r.Declared, names, in.ToolChoice)
	if out.Tools, leftOut = tools(visible, names); len(out.Tools) > 0 {
		out.ToolChoice, out.ParallelToolCalls = choice, in.ParallelToolCalls
	}
	return wire.Encode(out), leftOut, nil
}

func responseFormat(format wire.Object) wire.Object {
	switch format["type"] {
	case "json_object":
		return format
	case "json_schema":
		schema := maps.Clone(format)
		delete(schema, "type")
		return wire.Object{"type": "json_schema", "json_schema": schema}
	}
	return nil
}
