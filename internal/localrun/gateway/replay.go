package gateway

import (
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/scenario"
)

// scriptFor returns the scripted reply that would give the same answer. It is
// the zero value for one that a script has no words for, such as a tool search.
func scriptFor(answer wire.Answer) scenario.Reply {
	reply := scenario.Reply{Text: answer.Text, Refusal: answer.Refusal}
	for _, call := range answer.Calls {
		scripted := scenario.Call{Tool: simulator.BareName(call)}
		_ = json.Unmarshal([]byte(call.JSON()), &scripted.Args) // a model's broken JSON becomes a call without arguments
		reply.Calls = append(reply.Calls, scripted)
	}
	wordless := reply.Text == "" && len(reply.Calls) == 0
	switch {
	case wordless && answer.Other:
		return scenario.Reply{}
	case answer.Refusal:
		reply.Calls = nil
	case answer.Truncated:
		reply.Cut = scenario.CutMaxTokens
	default:
		reply.Empty = wordless && answer.Thinking == "" && !answer.HiddenThinking
	}
	reply.Thinking, reply.HiddenThinking = answer.Thinking, answer.HiddenThinking
	if len(reply.Calls) == 1 {
		reply.Call, reply.Args, reply.Calls = reply.Calls[0].Tool, reply.Calls[0].Args, nil
	}
	return reply
}

// cutScript stands for a stream that ended in failure. A scripted cut is the server's fault, so any other keeps its status.
func cutScript(partial wire.Answer, failure scenario.Reply, dropped bool) scenario.Reply {
	if failure.Error < http.StatusInternalServerError {
		return failure
	}
	partial.Refusal = false
	reply := scriptFor(partial)
	if reply.Empty, reply.Cut = false, scenario.CutError; dropped {
		reply.Cut = scenario.CutDrop
	}
	return reply
}

// retryAfter is nil if the provider named no wait.
func retryAfter(header http.Header) *time.Duration {
	if milliseconds, err := strconv.ParseUint(header.Get("Retry-After-Ms"), 10, 31); err == nil {
		return new(time.Duration(milliseconds) * time.Millisecond)
	}
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 31); err == nil {
		return new(time.Duration(seconds) * time.Second)
	}
	return nil
}
