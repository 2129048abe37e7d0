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

// habits are what the first turn showed of a brain's ways.
type habits struct {
	callsModel, callsMCP bool
	// offered are the tools that the model was told of.
	offered []string
	// contractOnly means that the brain refuses the fields that the platform adds to a turn.
	contractOnly bool
	// staysBusy and leavesOpen have failed a check already, so later turns do not wait them out.
	staysBusy, leavesOpen bool
}

// offers reports whether the model can call a tool. Some SDKs list none of the
// platform's, and run them all the same.
func (h habits) offers(tool string) bool {
	listed := func(tool string) bool {
		_, found := simulator.OfferedAs(h.offered, tool)
		return found
	}
	return listed(tool) || !slices.ContainsFunc(contract.Tools(), listed)
}

func (h habits) withoutModel() *finding {
	if h.callsModel {
		return nil
	}
	return skip("the brain calls no model through the gateway")
}

// newMarker returns a word that is found only where it was passed on, however that was escaped.
func newMarker() string { return "oc" + strings.ToLower(rand.Text()[:12]) }

// errand is a harmless tool call.
type errand struct {
	scenario.Reply
	// subject is the call's main argument, and result a word that only running it gives.
	subject, result string
}

// newErrand uses a tool that the brain offers, since it need not offer all.
func (b *bench) newErrand() errand {
	result := newMarker()
	call := func(tool, key, subject string) errand {
		return errand{scenario.Reply{Text: "One moment.", Call: tool, Args: map[string]any{key: subject}}, subject, result}
	}
	plant := func(name string) string {
		if err := os.WriteFile(filepath.Join(b.rig.Workspace, name), []byte(result), 0o644); err != nil {
			b.abandon(err)
		}
		return name
	}
	switch {
	case b.offers(contract.ToolBash):
		return call(contract.ToolBash, "command", "printf '%s%s' "+result[:2]+" "+result[2:])
	case b.offers(contract.ToolRead):
		return call(contract.ToolRead, "path", plant(newMarker()+".txt"))
	case b.offers(contract.ToolLs):
		plant(result)
		return call(contract.ToolLs, "path", ".")
	}
	result = "said"
	return call(contract.ToolSay, "text", "Working on it.")
}

// play gives one reply to each request of the agent's loop, and then a closing
// text. Requests without tools, such as for a plan, do not use up a reply.
func (b *bench) play(replies ...simulator.Responder) simulator.Responder {
	var asked atomic.Int64
	return func(ctx context.Context, r gateway.Request) scenario.Reply {
		if len(r.Tools) > 0 || r.Continues || len(b.offered) == 0 {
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

func (h *hold) stall(ctx context.Context) {
	h.reached.fire()
	select {
	case <-h.released.done:
	case <-ctx.Done():
	}
}

// before stalls each request until the hold is released.
func (h *hold) before(respond simulator.Responder) simulator.Responder {
	return func(ctx context.Context, r gateway.Request) scenario.Reply {
		h.stall(ctx)
		return respond(ctx, r)
	}
}

// holding makes a turn stall at the model or, for a brain that calls none, at the tool endpoint.
func (b *bench) holding(h *hold, spec turnSpec) turnSpec {
	if spec.model == nil {
		spec.model = b.play()
	}
	if b.callsModel {
		spec.model = h.before(spec.model)
	} else {
		spec.onMCP = h.stall
	}
	return spec
}

func (h habits) canHold() bool { return h.callsModel || h.callsMCP }

func unheld() *finding {
	return skip("the turn could not be held open: it waited on neither oc's model nor its tools")
}
