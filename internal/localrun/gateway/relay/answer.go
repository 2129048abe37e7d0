package relay

import (
	"net/http"
	"time"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

// keepAliveEvery is far below the five minutes after which Codex drops a silent stream.
const keepAliveEvery = 10 * time.Second

// Answer writes a Chat Completions reply to the brain as a Responses one.
// Text is passed on as it comes, and tool calls once they are whole.
type Answer struct {
	out       *wire.ResponseWriter
	request   wire.Request
	written   int
	lastAlive time.Time
}

// NewAnswer begins the answer to r.
func NewAnswer(w http.ResponseWriter, r wire.Request) *Answer {
	return &Answer{out: wire.NewResponseWriter(w, r), request: r, lastAlive: time.Now()}
}

// Add passes on what an event of the provider's stream added.
func (a *Answer) Add(delta wire.Delta) {
	a.out.Text(delta.Text)
	a.written += len(delta.Text)
	if time.Since(a.lastAlive) > keepAliveEvery {
		a.out.KeepAlive()
		a.lastAlive = time.Now()
	}
}

// Finish writes the rest of reply, and ends the answer.
func (a *Answer) Finish(reply *wire.Reply) {
	if reply.Fault != nil {
		// The answer has only a code in which to tell the brain whether to retry.
		fault := *reply.Fault
		fault.Status = fault.PlainStatus()
		a.out.Fail(&fault)
		return
	}
	answer := reply.Answer()
	a.out.Text(answer.Text[a.written:])
	if reasoning := reply.Reasoning(); len(reasoning) > 0 {
		a.out.Reasoning("", packState(reasoning))
	}
	switch reply.Finish {
	case "length":
		a.out.Cut("max_output_tokens", answer.Usage)
	case "content_filter":
		a.out.Cut("content_filter", answer.Usage)
	default:
		names := newFunctionNames(a.request.Declared)
		for _, call := range answer.Calls {
			a.out.Call(a.unflatten(call, names))
		}
		a.out.Complete(answer.Usage)
	}
}

// unflatten gives a call the namespace and the kind that the brain declared.
func (a *Answer) unflatten(flat wire.ToolCall, names functionNames) wire.ToolCall {
	for _, tool := range a.request.Declared {
		if isFunction(tool) && names.of(tool.Namespace, tool.Name) == flat.Name {
			call := wire.NewToolCall(tool, flat.Arguments)
			call.ID = flat.ID
			return call
		}
	}
	return flat
}
