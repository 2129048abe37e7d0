package validate

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/scenario"
)

// traits are what the first turn showed of a brain's ways.
type traits struct {
	callsModel, callsMCP bool
	// api is the model's, and the next three say what the brain asks of it.
	api                             gateway.API
	streams, thinks, oneCallAtATime bool
	// offered are the tools that the model was told of.
	offered []string
	// aheadOfLoop counts the requests that came before the first of the agent's loop.
	aheadOfLoop int
	// contractOnly means that the brain refuses the fields that the platform adds to a turn.
	contractOnly bool
	// These have failed a check already, so later turns do not wait them out.
	staysBusy, leavesOpen, leavesToolsOpen bool
	// largeLines would take a multiple of their memory if brains ran side by side.
	largeLines bool
}

// offers reports whether the model can call a tool. Some SDKs list none of the
// platform's, and run them all the same.
func (t traits) offers(tool string) bool {
	listed := func(tool string) bool {
		_, found := simulator.OfferedAs(t.offered, tool)
		return found
	}
	return listed(tool) || !slices.ContainsFunc(contract.Tools(), listed)
}

// inLoop tells a request of the agent's loop from one without tools, such as for a plan.
func (t traits) inLoop(r gateway.Request) bool {
	return len(r.Tools) > 0 || r.Continues || len(t.offered) == 0
}

func (t traits) withoutModel() *finding {
	if t.callsModel {
		return nil
	}
	return skip("the brain calls no model through the gateway")
}

// newMarker returns a word that is found only where it was passed on, however that was escaped.
func newMarker() string { return "oc" + strings.ToLower(rand.Text()[:12]) }

// sampleCall is a harmless tool call.
type sampleCall struct {
	scenario.Reply
	// subject is the call's main argument, and result a word that only running it gives.
	subject, result string
}

// newSampleCall uses a tool that the brain offers, since it need not offer all.
func (h *harness) newSampleCall() sampleCall {
	result := newMarker()
	call := func(tool, key, subject string) sampleCall {
		return sampleCall{scenario.Reply{Text: "One moment.", Call: tool, Args: map[string]any{key: subject}}, subject, result}
	}
	plant := func(name string) string {
		if err := os.WriteFile(filepath.Join(h.rig.Workspace, name), []byte(result), 0o644); err != nil {
			h.abandon(err)
		}
		return name
	}
	switch {
	case h.offers(contract.ToolBash):
		return call(contract.ToolBash, "command", "printf '%s%s' "+result[:2]+" "+result[2:])
	case h.offers(contract.ToolRead):
		return call(contract.ToolRead, "path", plant(newMarker()+".txt"))
	case h.offers(contract.ToolLs):
		plant(result)
		return call(contract.ToolLs, "path", ".")
	}
	result = "said"
	return call(contract.ToolSay, "text", "Working on it.")
}

// play gives one reply to each request of the agent's loop, and then a closing text.
func (h *harness) play(replies ...simulator.Responder) simulator.Responder {
	var asked atomic.Int64
	return func(ctx context.Context, r gateway.Request) scenario.Reply {
		if h.inLoop(r) {
			if i := int(asked.Add(1)) - 1; i < len(replies) {
				return replies[i](ctx, r)
			}
		}
		return scenario.Reply{Text: simulator.ClosingText}
	}
}

func reply(r scenario.Reply) simulator.Responder {
	return func(context.Context, gateway.Request) scenario.Reply { return r }
}

// hold keeps a turn open by leaving its requests unanswered.
type hold struct{ reached, released *signal }

func newHold() *hold { return &hold{newSignal(), newSignal()} }

func (p *hold) stall(ctx context.Context) {
	p.reached.fire()
	select {
	case <-p.released.done:
	case <-ctx.Done():
	}
}

// before stalls each request until the hold is released.
func (p *hold) before(respond simulator.Responder) simulator.Responder {
	return func(ctx context.Context, r gateway.Request) scenario.Reply {
		p.stall(ctx)
		return respond(ctx, r)
	}
}

// holding makes a turn stall at the model or, for a brain that calls none, at the tool endpoint.
func (h *harness) holding(pause *hold, spec turnSpec) turnSpec {
	if spec.model == nil {
		spec.model = h.play()
	}
	if h.callsModel {
		spec.model = pause.before(spec.model)
	} else {
		spec.onMCP = pause.stall
	}
	return spec
}

func (t traits) canHold() bool { return t.callsModel || t.callsMCP }

func unheld() *finding {
	return skip("the turn could not be held open: it waited on neither oc's model nor its tools")
}
