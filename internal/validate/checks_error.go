package validate

import (
	"net/http"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/scenario"
)

func errorChecks(trials trials) []Check {
	return []Check{{
		ID: "error.model", Level: Must, Needs: []string{"turn.completes"}, Managed: true,
		Rule: "A fatal model error ends in `done` with the reason `error` and an `error`. The next turn works.",
		Fix: "Catch the failure, and end with `{\"kind\":\"done\",\"reason\":\"error\",\"error\":{\"type\":…,\"message\":…}}`. " +
			"Some SDKs report it in an event instead of throwing.",
		judge: on(trials.failure, func(t *failureTrial) *finding {
			if t.failed == nil {
				return traits{}.withoutModel()
			}
			if found := t.failed.notEndedWith(contract.ReasonError); found != nil {
				return found
			}
			if !t.failed.done.hasError {
				return breach(t.failed.sent, "an error in the done line", "%s", t.failed.lastLine)
			}
			return t.next.unfinished().fixedBy("Keep nothing of a failed turn that the next one would trip over.").unless("turn.warm")
		}),
	}}
}

// failureTrial has the model fail, and then work again.
type failureTrial struct {
	failed, next *turn
	// keyAtRest is nil if the key was in no file afterwards.
	keyAtRest *finding
}

func (t *failureTrial) stage(h *harness) {
	if !h.callsModel {
		return
	}
	// A 400 is the one failure that no SDK retries for long.
	t.failed = h.run(turnSpec{sent: "in which the model answers 400", model: reply(scenario.Reply{Error: http.StatusBadRequest})})
	t.next = h.run(turnSpec{sent: "a plain turn after one that failed"})
	t.keyAtRest = h.findKey()
}
