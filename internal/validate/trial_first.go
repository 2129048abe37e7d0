package validate

import (
	"errors"
	"net/http"
	"net/netip"
	"slices"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/brain"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/scenario"
)

// firstTrial starts a brain and gives it a plain turn. It runs alone, and the
// others go by the traits that it finds.
type firstTrial struct {
	traits
	config   project.Config
	startErr error
	health   brain.Health

	listeners    []netip.AddrPort
	listenersErr error

	// modelText is what the model said.
	modelText string
	turn      *turn
	// keyAtRest is nil if the key was in no file afterwards.
	keyAtRest *finding
}

func (t *firstTrial) stage(h *harness) {
	t.config = h.Config
	if t.health, t.startErr = h.start(); t.startErr != nil {
		t.turn = &turn{exchange: unsent("a plain turn", t.startErr)}
		return
	}
	if running := h.rig.Brain(); running != nil {
		t.listeners, t.listenersErr = running.Listeners()
	}
	t.modelText = "Hello from " + newMarker() + "."
	plain := turnSpec{sent: "a plain turn", model: reply(scenario.Reply{Text: t.modelText})}
	t.turn = h.run(plain)
	if t.turn.status == http.StatusBadRequest || t.turn.status == http.StatusUnprocessableEntity {
		// If the platform's own fields are the cause, turn.unknown-fields will name it.
		h.contractOnly = true
		if again := h.run(plain); again.status == http.StatusOK {
			t.turn, t.contractOnly = again, true
		}
	}
	t.callsModel, t.callsMCP = t.turn.modelCalls > 0, t.turn.mcpRequests > 0
	t.staysBusy, t.leavesOpen = t.turn.stillBusy() != nil, errors.Is(t.turn.err, errLeftOpen)
	t.leavesToolsOpen = t.turn.leftOpen != ""
	t.largeLines = t.turn.longest >= contract.LargeBytes
	for _, request := range t.turn.requests {
		if len(request.Tools) > len(t.offered) {
			t.offered = request.Tools
		}
		if len(request.Tools) == len(t.offered) {
			t.api, t.streams, t.thinks, t.oneCallAtATime = request.API, request.Stream, simulator.ShowsThinking(request), request.OneCallAtATime
		}
	}
	t.aheadOfLoop = max(0, slices.IndexFunc(t.turn.requests, t.inLoop))
	t.keyAtRest = h.findKey()
}

// withoutStream is the verdict of a check on the stream, when there is none.
func (t *firstTrial) withoutStream() *finding {
	if t.turn.status == http.StatusOK {
		return nil
	}
	return skip("the plain turn gave no stream").unless("turn.completes")
}

func (t *firstTrial) completes() *finding {
	found := t.turn.unfinished()
	switch {
	case found == nil && t.turn.steps == 0:
		return breach(t.turn.sent, "at least one step before done", "only %s", t.turn.lastLine).
			fixedBy("Stream each of the SDK's events as a step. The platform logs a turn with none as `empty_turn`.")
	case found == nil:
		return nil
	case t.turn.status >= http.StatusBadRequest && t.turn.status < http.StatusInternalServerError:
		return found.unless("health.version")
	case t.turn.status != http.StatusOK, t.turn.done != nil && t.turn.done.reason == contract.ReasonError:
		return found.fixedBy(t.turn.likelyFix("Fix what the error names; `oc runtime dev -m hello` shows such a turn as it happens."))
	}
	return found.unless("stream.ndjson", "stream.done")
}
