package trace

import (
	"encoding/json"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/scenario"
)

func replyOf(call gateway.Call) ModelReply {
	said := call.Reply
	reply := ModelReply{
		Status: call.Status, ID: call.ReplyID, Error: call.Failure, Refused: call.Refused,
		Thinking: said.Thinking, HiddenThinking: said.HiddenThinking, Text: said.Text, Empty: said.Empty, Refusal: said.Refusal, Cut: said.Cut,
		Usage: call.Usage, FirstTokenMS: contract.Milliseconds(call.FirstToken), DurationMS: contract.Milliseconds(call.Duration),
	}
	for _, made := range said.ToolCalls() {
		request := ToolRequest{Tool: made.Tool}
		if made.Args != nil {
			request.Args, _ = json.Marshal(made.Args) // they came from JSON, or scenario.Load has tried this
		}
		reply.Calls = append(reply.Calls, request)
	}
	if said.RetryAfter != nil {
		reply.RetryAfterMS = new(said.RetryAfter.Milliseconds())
	}
	if call.Broke != nil {
		reply.Rule, reply.Path = call.Broke.Rule.ID, call.Broke.Path
	}
	return reply
}

// Script returns what would make the scripted model reply the same.
func (r ModelReply) Script() scenario.Reply {
	reply := scenario.Reply{Thinking: r.Thinking, HiddenThinking: r.HiddenThinking, Text: r.Text, Empty: r.Empty, Refusal: r.Refusal, Cut: r.Cut}
	for _, call := range r.Calls {
		reply.Calls = append(reply.Calls, scenario.Call{Tool: call.Tool, Args: call.Arguments()})
	}
	if len(reply.Calls) == 1 {
		reply.Call, reply.Args, reply.Calls = reply.Calls[0].Tool, reply.Calls[0].Args, nil
	}
	if r.Error != nil && r.Cut == "" {
		reply.Error = r.Status
	}
	if r.RetryAfterMS != nil {
		reply.RetryAfter = new(time.Duration(*r.RetryAfterMS) * time.Millisecond)
	}
	return reply
}

// Arguments is nil if the call has none, or they are no object.
func (r ToolRequest) Arguments() (arguments map[string]any) {
	_ = json.Unmarshal(r.Args, &arguments) // see above
	return arguments
}

// String spells equal calls alike, whatever the order of their keys.
func (r ToolRequest) String() string {
	if len(r.Args) == 0 {
		return r.Tool + " {}"
	}
	return r.Tool + " " + string(contract.Canonical(r.Args))
}

// Subject is the call's main argument: the command, the path or the text.
func (r ToolRequest) Subject() string {
	if names := contract.ToolArguments(r.Tool); len(names) > 0 {
		subject, _ := r.Arguments()[names[0]].(string)
		return subject
	}
	return string(r.Args)
}
