package validate

import (
	"bytes"
	"slices"
	"sync"

	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/tools"
	"github.com/oc-runtime/oc/internal/phrase"
)

const (
	// keptRequests bounds the model requests that are kept whole.
	keptRequests = 12
	// Of tool calls, many are kept, so that a brain's own do not crowd out its model's. So only the start of each is.
	keptToolCalls, keptToolBytes = 1000, 512
)

// traffic is what reached the model and the tools during some time.
type traffic struct {
	// refused fires at the first tool call that is not run, and called at that or a model request.
	called, refused *signal
	// after says what the brain had been sent by then.
	after string

	mu   sync.Mutex
	seen calls
}

// calls is a reading of traffic.
type calls struct {
	modelCalls, mcpRequests int
	requests                []gateway.Request
	toolCalls               []tools.Call
	// refusedTool is the first that was not run, and refusedFor is why.
	refusedTool string
	refusedFor  tools.Refusal
	// refused is the first request that broke a provider's rule.
	refused *refused
}

func newTraffic(after string) *traffic {
	return &traffic{after: after, called: newSignal(), refused: newSignal()}
}

func (t *traffic) update(change func(*calls)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.seen)
}

func (t *traffic) read() (seen calls) {
	t.update(func(c *calls) { seen = *c })
	return seen
}

func (t *traffic) modelCalled(r gateway.Request) {
	if !r.Main {
		return
	}
	t.update(func(c *calls) {
		if c.modelCalls++; len(c.requests) < keptRequests {
			c.requests = append(c.requests, r)
		}
	})
	t.called.fire()
}

func (t *traffic) toolEnded(call tools.Call) {
	kept := tools.Call{
		Tool: call.Tool, Args: bytes.Clone(call.Args[:min(len(call.Args), keptToolBytes)]),
		Subject: phrase.Start(call.Subject, keptToolBytes), Result: phrase.Start(call.Result, keptToolBytes),
	}
	t.update(func(c *calls) {
		if len(c.toolCalls) < keptToolCalls {
			c.toolCalls = append(c.toolCalls, kept)
		}
	})
}

func (t *traffic) toolRefused(tool string, reason tools.Refusal) {
	t.update(func(c *calls) {
		if c.refusedFor == "" {
			c.refusedTool, c.refusedFor = excerpt(tool), reason
		}
	})
	t.called.fire()
	t.refused.fire()
}

// modelHeard reports whether a marker was anywhere in a request to the model.
func (c calls) modelHeard(marker string) bool { return len(requestsWith(c.requests, marker)) > 0 }

func requestsWith(requests []gateway.Request, marker string) []gateway.Request {
	return slices.DeleteFunc(slices.Clone(requests), func(r gateway.Request) bool { return !bytes.Contains(r.Body, []byte(marker)) })
}

// runsOf leaves out the calls that the brain made of its own accord, as to read its notes.
func (c calls) runsOf(samples ...sampleCall) []tools.Call {
	return slices.DeleteFunc(slices.Clone(c.toolCalls), func(call tools.Call) bool {
		return !slices.ContainsFunc(samples, func(s sampleCall) bool { return call.Tool == s.Call && call.Subject == s.subject })
	})
}

func (c calls) toolCall(tool string) (tools.Call, bool) {
	if i := slices.IndexFunc(c.toolCalls, func(call tools.Call) bool { return call.Tool == tool }); i >= 0 {
		return c.toolCalls[i], true
	}
	return tools.Call{}, false
}
