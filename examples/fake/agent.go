package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
)

// toolPrefix is how the Claude Agent SDK names the tools of the MCP server "oc".
const toolPrefix = "mcp__oc__"

// agent is the state of one turn.
type agent struct {
	model    *model
	endpoint endpoint
	request  turnRequest
	tools    toolServer
	emit     func(event object)
	usage    usage
	asked    bool
}

// runTurn emits events in the shapes of the Claude Agent SDK, and returns the
// reason for the done line.
func runTurn(ctx context.Context, m *model, request turnRequest, emit func(object)) (string, error) {
	a := &agent{model: m, request: request, tools: toolServer(request.Config.MCPEndpoint), emit: emit}
	a.endpoint = request.Config.Profile.endpoint(request.Config.Model)
	emit(object{"type": "system", "subtype": "init", "model": a.endpoint.model})
	err := a.loop(ctx)

	result := object{"type": "result", "subtype": "success", "is_error": err != nil, "usage": a.usage}
	if err != nil {
		result["subtype"], result["result"] = "error_during_execution", err.Error()
	}
	var refusal *statusError
	if errors.As(err, &refusal) && refusal.url == a.endpoint.url {
		result["api_error_status"] = refusal.status
	}
	emit(result)

	if a.asked {
		return "awaiting_input", err
	}
	return "quiescent", err
}

// loop goes on until the model calls no tool, asks, or reaches the step cap.
func (a *agent) loop(ctx context.Context) error {
	config := a.request.Config
	tools, err := a.tools.list(ctx)
	if err != nil {
		return err
	}
	skills, err := listSkills()
	if err != nil {
		return err
	}
	system := config.SystemPrompt + skills
	journal, err := openJournal(config.StateDir, a.request.TurnID)
	if err != nil {
		return err
	}
	for _, input := range a.request.Input {
		journal.add("user", []object{{"type": "text", "text": input.Content}})
	}

	for range cmp.Or(config.MaxTurns, 24) {
		answer, err := a.model.complete(ctx, a.endpoint, modelRequest{
			Model: a.endpoint.model, System: system, MaxTokens: 8192, Stream: true, Tools: tools, Messages: journal.Messages,
		})
		if err != nil {
			return err
		}
		a.usage.add(answer.Usage)
		a.emit(object{"type": "assistant", "message": answer})
		journal.add("assistant", answer.Content)

		results := a.callTools(ctx, answer)
		if len(results) > 0 {
			a.emit(object{"type": "user", "message": message{"user", results}})
			journal.add("user", results)
		}
		// Saved only here, where every tool call has its result, as the API demands.
		if err := journal.save(); err != nil || len(results) == 0 || a.asked {
			return err
		}
	}
	return nil
}

// callTools returns a tool_result block for each tool_use block. A failure is
// a result too: the model decides what to do about it.
func (a *agent) callTools(ctx context.Context, answer modelAnswer) []object {
	var results []object
	for _, block := range answer.Content {
		if block["type"] != "tool_use" {
			continue
		}
		name, _ := block["name"].(string)
		text, err := "", errors.New("not run: the reply was cut short")
		if !answer.cutShort() {
			text, err = a.callTool(ctx, strings.TrimPrefix(name, toolPrefix), block["input"])
		}
		if err != nil {
			text = cmp.Or(err.Error(), "the tool failed")
		}
		results = append(results, object{"type": "tool_result", "tool_use_id": block["id"], "content": text, "is_error": err != nil})
	}
	return results
}

func (a *agent) callTool(ctx context.Context, name string, arguments any) (string, error) {
	if a.asked {
		return "", errors.New("not run: the turn is waiting for the user's answer")
	}
	if path, isSkill := skillPath(name, arguments); isSkill {
		content, err := os.ReadFile(path)
		return string(content), err
	}
	text, err := a.tools.call(ctx, name, arguments)
	a.asked = name == "ask" && err == nil
	return text, err
}
