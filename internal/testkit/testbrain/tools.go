package testbrain

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

const toolPrefix = "mcp__oc__"

// toolClient speaks to a stateless MCP server.
type toolClient struct {
	endpoint  string
	transport *http.Transport
	accept    string
	// offered are the tools as the model gets them.
	offered []object
}

func (b *brain) connect(ctx context.Context, endpoint string) (*toolClient, error) {
	cached := b.is("cached-mcp-client") || b.is("one-connection")
	if c := b.mcp.Load(); c != nil && cached {
		return c, nil
	}
	if b.is("no-tools") {
		return &toolClient{}, nil
	}
	c := &toolClient{endpoint: endpoint, transport: &http.Transport{DisableKeepAlives: !cached}, accept: "application/json, text/event-stream"}
	if b.is("accepts-anything") {
		c.accept = "*/*"
	}
	if b.is("one-connection") {
		c.transport.DialContext = dialOnce()
	}
	var listing struct {
		Tools []struct {
			Name        string
			InputSchema object
		}
	}
	if err := c.request(ctx, "tools/list", object{}, &listing); err != nil {
		return nil, err
	}
	for _, tool := range listing.Tools {
		switch {
		case b.is("read-only-tools") && tool.Name != "read" && tool.Name != "say":
			continue
		case !b.is("bare-tool-names"):
			tool.Name = toolPrefix + tool.Name
		}
		schemaKey := "input_schema"
		if b.is("mcp-schema-key") {
			schemaKey = "inputSchema"
		}
		c.offered = append(c.offered, object{"name": tool.Name, schemaKey: tool.InputSchema})
	}
	if b.is("local-shell") {
		c.offered = append(c.offered, object{"name": "Bash", "input_schema": object{"type": "object"}})
	}
	b.mcp.Store(c)
	return c, nil
}

// openEvents opens the event stream, as the official clients do, if a quirk says so. The function that it returns takes the turn's failure.
func (a *agent) openEvents(ctx context.Context) (finish func(error)) {
	finish = func(error) {}
	if !a.is("event-stream") {
		return finish
	}
	request, _ := http.NewRequestWithContext(context.WithoutCancel(ctx), http.MethodGet, a.tools.endpoint, nil)
	request.Header.Set("Accept", "text/event-stream")
	response, err := a.tools.transport.RoundTrip(request) //nolint:bodyclose // that is the quirk
	if err != nil {
		return finish
	}
	return func(failure error) {
		switch {
		case a.is("never-closed"), a.is("open-after-error") && failure != nil:
		case a.is("closed-just-after-done"):
			time.AfterFunc(50*time.Millisecond, func() { response.Body.Close() })
		default:
			response.Body.Close()
		}
	}
}

func dialOnce() func(context.Context, string, string) (net.Conn, error) {
	var dialled atomic.Bool
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if dialled.Swap(true) {
			return nil, errors.New("the connection to the tools is closed")
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
}

func (c *toolClient) call(ctx context.Context, name string, arguments any) (text string, err error) {
	if c.transport == nil {
		return "", errors.New("no such tool")
	}
	var result struct {
		Content []struct{ Text string }
		IsError bool
	}
	err = c.request(ctx, "tools/call", object{"name": name, "arguments": arguments}, &result)
	for _, part := range result.Content {
		text += part.Text
	}
	if result.IsError {
		return "", errors.New(text)
	}
	return text, err
}

func (c *toolClient) request(ctx context.Context, method string, params object, result any) error {
	header := http.Header{"Accept": {c.accept}, "Mcp-Protocol-Version": {"2025-06-18"}}
	body, err := post(ctx, c.transport, c.endpoint, header, object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
	if err != nil {
		return err
	}
	response := struct {
		Result any
		Error  *struct{ Message string }
	}{Result: result}
	if err := json.Unmarshal(body, &response); err != nil || response.Error == nil {
		return err
	}
	return errors.New(response.Error.Message)
}
