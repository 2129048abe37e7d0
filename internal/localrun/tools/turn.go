package tools

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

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
	Outcome contract.ToolOutcome
	// Aborted means that the turn was over before the call had ended.
	Aborted bool
	// Exec is set for a command that ran to its end, or to its timeout.
	Exec *contract.ExecCompleted
}

// IsError reports whether the brain is told that the call failed.
func (c Call) IsError() bool { return c.Outcome != contract.ToolOK }

// Hooks follow a turn's use of the host. Each may be nil, may block, and may
// be called for several requests at once. Their ctx ends with the turn.
type Hooks struct {
	// Request comes first for every MCP request, such as "tools/list".
	Request func(ctx context.Context, method string)
	// Began comes before a tool runs. An error goes to the model in its place.
	Began func(ctx context.Context, call Call) error
	// Ended comes once for each Began, before the brain gets the result.
	Ended func(call Call)
	// Rejected takes the place of both for a call that is not run.
	Rejected func(call Call)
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
