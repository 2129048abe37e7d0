package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

const mcpVersion = "2025-06-18"

// toolServer is the URL of the platform's MCP server, which keeps no session
// and answers in plain JSON.
type toolServer string

// list connects, and returns the tools as the Messages API wants them.
func (s toolServer) list(ctx context.Context) ([]object, error) {
	hello := object{"protocolVersion": mcpVersion, "capabilities": object{}, "clientInfo": object{"name": "brain", "version": "1"}}
	if err := s.request(ctx, "initialize", hello, nil); err != nil {
		return nil, err
	}
	if err := s.send(ctx, object{"jsonrpc": "2.0", "method": "notifications/initialized"}, nil); err != nil {
		return nil, err
	}
	var listing struct {
		Tools []struct {
			Name, Description string
			InputSchema       object
		}
	}
	if err := s.request(ctx, "tools/list", object{}, &listing); err != nil {
		return nil, err
	}
	var tools []object
	for _, tool := range listing.Tools {
		tools = append(tools, object{"name": toolPrefix + tool.Name, "description": tool.Description, "input_schema": tool.InputSchema})
	}
	return tools, nil
}

func (s toolServer) call(ctx context.Context, name string, arguments any) (string, error) {
	var result struct {
		Content []struct{ Text string }
		IsError bool
	}
	if err := s.request(ctx, "tools/call", object{"name": name, "arguments": arguments}, &result); err != nil {
		return "", err
	}
	var text strings.Builder
	for _, part := range result.Content {
		text.WriteString(part.Text)
	}
	if result.IsError {
		return "", errors.New(text.String())
	}
	return text.String(), nil
}

func (s toolServer) request(ctx context.Context, method string, params object, result any) error {
	response := struct {
		Result any
		Error  *struct{ Message string }
	}{Result: result}
	if err := s.send(ctx, object{"jsonrpc": "2.0", "id": rand.Text(), "method": method, "params": params}, &response); err != nil {
		return err
	}
	if response.Error != nil {
		return fmt.Errorf("%s: %s", method, response.Error.Message)
	}
	return nil
}

func (s toolServer) send(ctx context.Context, in object, out any) error {
	header := http.Header{
		"Accept":               {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {mcpVersion},
		// The server goes away between turns, so no connection is worth keeping.
		"Connection": {"close"},
	}
	return post(ctx, http.DefaultClient, string(s), header, in, func(body io.Reader) error {
		if out == nil {
			return nil
		}
		return json.NewDecoder(body).Decode(out)
	})
}
