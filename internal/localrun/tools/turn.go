package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/oc-runtime/oc/internal/contract"
)

// Call is one use of a tool.
type Call struct {
	Tool string
	// Args are as the brain sent them.
	Args json.RawMessage
	// Subject is the main argument: the command, the path or the text.
	Subject string

	// The rest is set once the tool has run.
	Result  string
	IsError bool
	// Aborted means that the turn was over before the call had ended.
	Aborted bool
	// Exec is set for a command that ran to its end, or to its timeout.
	Exec *contract.ExecCompleted
}

// Hooks follow a turn's use of the host. Each may be nil, may block, and may
// be called for several requests at once. Their ctx ends with the turn.
type Hooks struct {
	// Request comes first for every MCP request, such as "tools/list".
	Request func(ctx context.Context, method string)
	// Began comes before a tool runs. An error goes to the model in its place.
	Began func(ctx context.Context, call Call) error
	// Ended comes once for each Began, before the brain gets the result.
	Ended func(call Call)
}

// Turn is the time during which tools run.
type Turn struct {
	host    *Host
	hooks   Hooks
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	asked   atomic.Bool
	// requests maps the context of each open HTTP request to what it is. closed ends them.
	requests sync.Map
	closed   chan struct{}
	closing  sync.Once
}

// Open lets tools run until ctx ends or the turn is closed. Between the two,
// calls count as coming after an abort.
func (h *Host) Open(ctx context.Context, hooks Hooks) *Turn {
	turn := &Turn{host: h, hooks: hooks, closed: make(chan struct{})}
	turn.ctx, turn.cancel = context.WithCancel(ctx)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.turn = turn
	return turn
}

// Asked reports whether ask has been called.
func (t *Turn) Asked() bool { return t.asked.Load() }

// closeGrace is for a client that closes as it sends done. The two arrive on different connections.
const closeGrace = time.Second

// Finish is Close for a turn that has sent done. It names a request that the brain has left open, if there is one.
func (t *Turn) Finish() (open string) {
	defer t.Close()
	t.detach()
	giveUp := time.After(closeGrace)
	for request, what := range t.requests.Range {
		select {
		case <-request.(context.Context).Done():
		case <-t.ctx.Done():
		case <-giveUp:
			return what.(string)
		}
	}
	return ""
}

func (t *Turn) detach() {
	t.host.mu.Lock()
	defer t.host.mu.Unlock()
	if t.host.turn == t {
		t.host.turn = nil
	}
}

// Close ends running commands and waits for them. No hook is called after it.
func (t *Turn) Close() {
	t.cancel()
	t.detach()
	t.closing.Do(func() { close(t.closed) })
	t.running.Wait()
	// In production the endpoint goes away, and idle connections with it.
	t.host.server.SetKeepAlivesEnabled(false)
	t.host.server.SetKeepAlivesEnabled(true)
}

// enter returns the open turn, which cannot close until running.Done is called.
func (h *Host) enter() *Turn {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.turn != nil {
		h.turn.running.Add(1)
	}
	return h.turn
}

type turnKey struct{}

var errBetweenTurns = errors.New("the MCP endpoint is live only during a turn")

// admit ties each MCP request to the open turn, or refuses it.
func (h *Host) admit(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		turn := h.enter()
		if turn != nil {
			defer turn.running.Done()
			var cancel context.CancelFunc
			ctx, cancel = context.WithCancel(context.WithValue(ctx, turnKey{}, turn))
			defer cancel()
			defer context.AfterFunc(turn.ctx, cancel)()
			if turn.hooks.Request != nil {
				turn.hooks.Request(ctx, method)
			}
		}
		if call, ok := request.(*mcp.CallToolRequest); ok && call.Params != nil {
			if reason := h.refusal(turn, call.Params.Name); reason != "" {
				return h.refuse(call.Params.Name, reason), nil
			}
			if !slices.Contains(contract.Tools(), call.Params.Name) {
				return textResult(fmt.Sprintf("MCP error %d: Tool %s not found", jsonrpc.CodeInvalidParams, call.Params.Name), true), nil
			}
		} else if turn == nil {
			return nil, errBetweenTurns
		}
		return next(ctx, method, request)
	}
}

func (h *Host) refusal(turn *Turn, tool string) Refusal {
	switch {
	case turn == nil:
		return BetweenTurns
	case turn.ctx.Err() != nil:
		return AfterAbort
	case turn.Asked():
		return AfterAsk
	case slices.Contains(contract.Tools(), tool) && !slices.Contains(h.options.Enabled, tool):
		return Disabled
	}
	return ""
}

func (h *Host) refuse(tool string, reason Refusal) *mcp.CallToolResult {
	if h.options.Refused != nil {
		h.options.Refused(tool, reason)
	}
	return textResult(fmt.Sprintf("refused: %s was called %s", tool, reason), true)
}

// run carries out an admitted call between its hooks.
func (t *Turn) run(ctx context.Context, call Call, tool func(*Call) (string, error)) *mcp.CallToolResult {
	var err error
	if t.hooks.Began != nil {
		err = t.hooks.Began(ctx, call)
	}
	if err == nil {
		err = ctx.Err()
	}
	if err == nil {
		call.Result, err = tool(&call)
	}
	if err != nil {
		call.Result, call.IsError = err.Error(), true
	} else if call.Tool == contract.ToolAsk {
		t.asked.Store(true)
	}
	call.Result, call.Aborted = t.host.options.Secret.String(call.Result), ctx.Err() != nil
	if t.hooks.Ended != nil {
		t.hooks.Ended(call)
	}
	return textResult(call.Result, call.IsError)
}

func textResult(text string, isError bool) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: isError}
}
