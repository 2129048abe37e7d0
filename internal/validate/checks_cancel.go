package validate

import (
	"context"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/scenario"
)

const cancelSent = "POST /turn, held open and then aborted"

func cancelChecks(trials trials) []Check {
	return []Check{{
		ID: "cancel.idle", Level: Must, Needs: []string{"health.busy"},
		Rule: "Within 5 s of an aborted request, `busy` is false.",
		Fix: "Abort the model call when the connection closes. In Node, watch the response, not the request: " +
			"`res.on(\"close\", () => res.writableEnded || controller.abort())`. The request's `close` only says that its body was read. " +
			"On a plain socket, as in Python, watch for a read that returns no bytes.",
		judge: on(trials.cancel, func(t *cancelTrial) *finding {
			switch {
			case !t.held:
				return unheld()
			case isDeath(t.stuck):
				return breach(cancelSent, "the brain stays up, and is idle within 5 s", "%v", t.stuck).
					fixedBy("Catch the error that the abort raises, and expect writes to the closed response to fail.").unless("turn.warm")
			case t.stuck != nil:
				return breach(cancelSent, `"busy": false within 5 s`, "%v", t.stuck).unless("health.idle")
			}
			return nil
		}),
	}, {
		ID: "cancel.quiet", Level: Should, Needs: []string{"cancel.idle"},
		Rule: "Once it is idle after an abort, the brain makes no more model or tool calls.",
		Fix:  "Stop the agent's loop on an abort, and clear `busy` only when it has stopped. With Claude, call `interrupt()` on the query.",
		judge: on(trials.cancel, func(t *cancelTrial) *finding {
			const expected = "no call once the brain says that it is idle"
			switch {
			case t.afterwards.refusedFor != "":
				return breach(cancelSent, expected, "%s was called", t.afterwards.refusedTool).unless("tools.idle")
			case t.afterwards.modelCalls > 0:
				return breach(cancelSent, expected, "the model was called again")
			}
			return nil
		}),
	}, {
		ID: "cancel.next", Level: Must, Needs: []string{"cancel.idle"},
		Rule: "The turn after a cancel works, whether that came during a model call or a tool call.",
		Fix:  "Give each turn its own abort signal, and leave the saved conversation valid when a turn stops halfway.",
		judge: on(trials.cancel, func(t *cancelTrial) *finding {
			found := t.next.unfinished()
			if found == nil && t.afterTool != nil {
				found = t.afterTool.unfinished()
			}
			return found.unless("turn.warm")
		}),
	}}
}

// cancelTrial aborts a turn that is held open. Once the brain is idle, the
// model answers with a tool call, as bait for a loop that is still running.
type cancelTrial struct {
	held       bool
	stuck      error
	afterwards calls
	next       *turn
	// afterTool follows a second cancel, which comes while a tool runs.
	afterTool *turn
}

func (t *cancelTrial) stage(h *harness) {
	if !h.canHold() {
		return
	}
	pause := newHold()
	running := h.begin(h.holding(pause, turnSpec{sent: "cancelled while it waits for the model", model: h.play(reply(h.newSampleCall().Reply))}))
	t.held = h.await(pause.reached.done, running.ended, h.Timeout)
	running.abort()
	if t.held {
		t.stuck = h.awaitIdle(contract.CancelGrace)
	}
	afterwards := h.watch()
	running.close()
	pause.released.fire()
	if !t.held || t.stuck != nil {
		return
	}
	h.await(afterwards.called.done, nil, quietWindow)
	t.afterwards = afterwards.read()
	t.next = h.run(turnSpec{sent: "a plain turn after a cancelled one"})
	if h.callsModel && t.next.unfinished() == nil && cancelDuringTool(h) {
		t.afterTool = h.run(turnSpec{sent: "a plain turn after the one that was cancelled during a tool call"})
	}
}

// cancelDuringTool reports whether the turn came as far as its call.
func cancelDuringTool(h *harness) bool {
	pause, sample := newHold(), h.newSampleCall()
	sent, calls := "in which the model calls "+sample.Call+", cancelled while that call runs", sample.ToolCalls()
	if !h.oneCallAtATime {
		sent, calls = "in which the model makes two calls in one reply, cancelled while the first runs", append(calls, h.newSampleCall().ToolCalls()...)
	}
	running := h.begin(turnSpec{sent: sent, model: h.play(reply(scenario.Reply{Text: sample.Text, Calls: calls})), onTool: pause.stall, toolError: context.Canceled})
	held := h.await(pause.reached.done, running.ended, h.Timeout)
	running.abort()
	// The brain gets a moment to give up on the call, and then the platform's end of it. One that stays busy is restarted.
	for _, limit := range []time.Duration{quietWindow, contract.CancelGrace} {
		if held {
			ctx, cancel := context.WithTimeout(h.ctx, limit)
			_ = h.rig.Brain().AwaitIdle(ctx) // cancel.idle judges this, in the first cancel
			cancel()
		}
		pause.released.fire()
	}
	running.close()
	return held
}
