package validate

import (
	"bytes"
	"slices"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/localrun/tools"
	"github.com/oc-runtime/oc/internal/scenario"
)

// askTrial has the model ask, and then try to go on. It watches for a loop that
// is still running after done, and during the turn that brings the answer.
type askTrial struct {
	traits
	turn, next *turn
	// bait is the call that follows ask, and answer is in the next turn's input.
	bait   sampleCall
	answer string
	// beforeNext is all the traffic up to the next turn.
	beforeNext calls
}

func (t *askTrial) stage(h *harness) {
	if t.traits = h.traits; !h.callsModel || !h.offers(contract.ToolAsk) {
		return
	}
	ask := scenario.Reply{Call: contract.ToolAsk, Args: object{"text": "Which branch?"}}
	t.bait, t.answer = h.newSampleCall(), newMarker()
	t.turn = h.run(turnSpec{sent: "in which the model calls ask, and then another tool if it can", model: h.play(reply(ask), reply(t.bait.Reply))})
	if t.turn.done == nil {
		return
	}
	h.await(t.turn.traffic.refused.done, nil, quietWindow)
	t.beforeNext = t.turn.traffic.read()
	t.next = h.run(turnSpec{
		sent: "with the answer to an ask", input: []string{"The branch " + t.answer + "."},
		model: h.play(reply(scenario.Reply{Text: simulator.ClosingText, Delay: quietWindow})),
	})
}

func (t *askTrial) stopped() *finding {
	const expected = "no tool call after ask, and no step of its turn after done"
	stale := func(r gateway.Request) bool {
		return t.inLoop(r) && !r.Continues && !bytes.Contains(r.Body, []byte(t.answer))
	}
	switch seen := t.beforeNext; {
	case seen.refusedFor == tools.AfterAsk:
		return breach(t.turn.sent, expected, "%s was called after ask", seen.refusedTool)
	case slices.ContainsFunc(seen.requests[len(t.turn.requests):], t.inLoop):
		return breach(t.turn.sent, expected, "the model was called after done, so the agent's loop is still running")
	case seen.refusedFor == tools.BetweenTurns:
		return breach(t.turn.sent, expected, "%s was called after done, so the agent's loop is still running", seen.refusedTool).unless("tools.idle")
	case slices.ContainsFunc(t.next.requests, stale):
		return breach(t.next.sent, expected, "the model was sent the conversation without that answer, so the earlier turn's loop is still running").unless("turn.input")
	case slices.ContainsFunc(t.next.toolCalls, func(call tools.Call) bool { return call.Subject == t.bait.subject }):
		return breach(t.next.sent, expected, "%s ran, which the model had called after ask in the turn before", t.bait.Call)
	}
	return nil
}
