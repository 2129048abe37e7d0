package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/oc-runtime/oc/internal/contract"
)

type admittedKey struct{}

// admitted is how a call gets through the SDK to its tool.
type admitted struct {
	turn *Turn
	call *Call
}

var errBetweenTurns = errors.New("the MCP endpoint is live only during a turn")

// admit ties each MCP request to the open turn, or refuses it.
func (h *Host) admit(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		turn := h.enter()
		if turn != nil {
			defer turn.running.Done()
			var cancel context.CancelFunc
			ctx, cancel = context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(turn.ctx, cancel)()
			if turn.hooks.Request != nil {
				turn.hooks.Request(ctx, method)
			}
		}
		if params, ok := request.GetParams().(*mcp.CallToolParamsRaw); ok && params != nil {
			return h.serveCall(turn, params, func(call *Call) (mcp.Result, error) {
				return next(context.WithValue(ctx, admittedKey{}, admitted{turn, call}), method, request)
			})
		} else if turn == nil {
			return nil, errBetweenTurns
		}
		return next(ctx, method, request)
	}
}

// serveCall gives every call an outcome. run has the SDK check the arguments, and then comes to Turn.run.
func (h *Host) serveCall(turn *Turn, params *mcp.CallToolParamsRaw, run func(*Call) (mcp.Result, error)) (mcp.Result, error) {
	call := Call{Tool: params.Name, Args: params.Arguments}
	ended := h.follow(call)
	defer func() { ended(call) }()
	if reason := h.refusal(turn, call.Tool); reason != "" {
		if h.options.Refused != nil {
			h.options.Refused(call.Tool, reason)
		}
		turn.reject(&call, contract.ToolRefused, fmt.Sprintf("refused: %s was called %s", call.Tool, reason))
		return textResult(call), nil
	}
	if !slices.Contains(contract.Tools(), call.Tool) {
		turn.reject(&call, contract.ToolUnknown, fmt.Sprintf("MCP error %d: Tool %s not found", jsonrpc.CodeInvalidParams, call.Tool))
		return textResult(call), nil
	}
	result, err := run(&call)
	if call.Outcome == "" {
		why := err
		if answer, ok := result.(*mcp.CallToolResult); ok && answer != nil {
			why = answer.GetError()
		}
		turn.reject(&call, contract.ToolBadArguments, fmt.Sprint(why))
	}
	return result, err
}

func (h *Host) follow(call Call) (ended func(Call)) {
	if h.options.Follow == nil {
		return func(Call) {}
	}
	return h.options.Follow(call)
}

// reject may be called on a nil Turn.
func (t *Turn) reject(call *Call, outcome contract.ToolOutcome, why string) {
	if call.Outcome, call.Result = outcome, why; t != nil && t.hooks.Rejected != nil {
		t.hooks.Rejected(*call)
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

// run carries out an admitted call between its hooks.
func (t *Turn) run(ctx context.Context, call *Call, tool func() (string, error)) *mcp.CallToolResult {
	var err error
	if t.hooks.Began != nil {
		err = t.hooks.Began(ctx, *call)
	}
	if err == nil {
		err = ctx.Err()
	}
	if err == nil {
		call.Result, err = tool()
	}
	switch call.Outcome, call.Aborted = contract.ToolOK, ctx.Err() != nil; {
	case err != nil && call.Aborted:
		call.Outcome, call.Result = contract.ToolAbandoned, "the attempt ended before the call did"
	case err != nil:
		call.Outcome, call.Result = contract.ToolError, err.Error()
	case call.Tool == contract.ToolAsk:
		t.asked.Store(true)
	}
	if call.Result = t.host.options.Secret.String(call.Result); t.hooks.Ended != nil {
		t.hooks.Ended(*call)
	}
	return textResult(*call)
}

func textResult(call Call) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: call.Result}}, IsError: call.IsError()}
}
