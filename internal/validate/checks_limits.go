package validate

import (
	"fmt"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
)

// SDKs count steps in different ways, so a few past the cap are no sign that it is missing.
const stepCap, stepLeeway = 3, 2

func limitChecks(trials trials) []Check {
	return []Check{{
		ID: "limits.max-turns", Level: Must, Needs: []string{"tools.roundtrip"}, Managed: true,
		Rule: "Against a model that never stops, the stream ends with a `done` at about `config.max_turns` steps.",
		Fix:  "Pass `config.max_turns` to the SDK or count model calls yourself, and end with the reason `quiescent` at the cap.",
		judge: on(trials.endless, func(t *endlessTrial) *finding {
			expected := fmt.Sprintf("done after at most %d steps", stepCap+stepLeeway)
			if steps := len(t.turn.runsOf(t.samples...)); steps > stepCap+stepLeeway {
				return breach(t.turn.sent, expected, "the brain was still going after %d, when oc had the model stop", steps)
			}
			if found := t.turn.withoutDone(expected); found != nil || t.turn.done.reason != contract.ReasonError {
				return found
			}
			return t.turn.unfinished().fixedBy("Treat the cap as a clean end. The platform retries a turn that ends in `error`.").mild()
		}),
	}}
}

// endlessTrial has the model call tools until the brain is well past its cap.
type endlessTrial struct {
	samples []sampleCall
	turn    *turn
}

func (t *endlessTrial) stage(h *harness) {
	if !h.callsModel {
		return
	}
	h.rig.Agent.MaxTurns = stepCap
	var replies []simulator.Responder
	for range 2 * (stepCap + stepLeeway) {
		sample := h.newSampleCall()
		t.samples, replies = append(t.samples, sample), append(replies, reply(sample.Reply))
	}
	t.turn = h.run(turnSpec{sent: fmt.Sprintf("with max_turns %d, and a model that calls a tool every time", stepCap), model: h.play(replies...)})
	if t.turn.done != nil {
		// model.request sees in this one whether the cap left a call unanswered.
		h.run(turnSpec{sent: "a plain turn after one that reached max_turns"})
	}
}
