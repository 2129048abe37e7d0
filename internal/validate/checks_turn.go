package validate

import (
	"cmp"
	"net/http"
)

func turnChecks(trials trials) []Check {
	afterPlainTurn := []string{"turn.completes"}
	return []Check{{
		ID: "turn.completes", Level: Must, Needs: []string{"health.ready"},
		Rule:  "A plain turn gives 200, at least one step, and ends `quiescent`.",
		Fix:   "Answer `POST /turn` with 200, stream the SDK's events, and end with `{\"kind\":\"done\",\"reason\":\"quiescent\"}`.",
		judge: on(trials.first, (*firstTrial).completes),
	}, {
		ID: "turn.conflict", Level: Must, Needs: afterPlainTurn,
		Rule: "A second turn gets 409, and the first goes on unharmed.",
		Fix:  "While `busy`, answer `POST /turn` with 409 at once, and leave the running turn and `busy` as they are.",
		judge: on(trials.held, func(t *heldTrial) *finding {
			switch {
			case !t.open:
				return t.notOpen()
			case t.second.status == 0:
				return t.second.answer("409 Conflict").unless("health.responsive")
			case t.second.status != http.StatusConflict:
				return t.second.answer("409 Conflict")
			case t.busyDropped:
				return breach(t.second.sent+"; then GET /healthz", `"busy": true, since the first turn is still running`, "the refusal cleared busy")
			}
			found := t.turn.unfinished().unless("tools.roundtrip")
			if found != nil {
				found.sent = "POST /turn, held open while a second turn got its 409"
			}
			return found
		}),
	}, {
		ID: "turn.race", Level: Should, Needs: []string{"turn.conflict"},
		Rule: "Of two turns whose bodies arrive slowly and overlap, only one runs.",
		Fix:  "Test and set `busy` in one step, with no `await` or read of the body between the two.",
		judge: on(trials.race, func(t *raceTrial) *finding {
			const sent, expected = "two POST /turn, each body in two halves, interleaved", "200 for one, and 409 for the other"
			if !t.held {
				return unheld()
			}
			if a, b := t.turns[0].status, t.turns[1].status; (a == http.StatusOK) == (b == http.StatusOK) {
				return breach(sent, expected, "%d and %d", a, b)
			}
			return nil
		}),
	}, {
		ID: "turn.version", Level: Should, Needs: afterPlainTurn,
		Rule: "A foreign `contract_version` gets a 4xx and starts nothing.",
		Fix:  "Compare `contract_version` with `\"1\"` before anything else, and answer 426 if it differs.",
		judge: on(trials.refusal, func(t *refusalTrial) *finding {
			if found := t.foreign.notRefused(); found != nil || t.foreign.modelCalls+len(t.foreign.toolCalls) == 0 {
				return found
			}
			return breach(t.foreign.sent, "no model or tool call", "%d, but the turn ran all the same", t.foreign.status).unless("tools.idle")
		}),
	}, {
		ID: "turn.malformed", Level: Should, Needs: afterPlainTurn,
		Rule: "Bad JSON gets a 4xx, and the brain stays up.",
		Fix:  "Catch the error from parsing the body, and answer 400.",
		judge: on(trials.refusal, func(t *refusalTrial) *finding {
			if found := t.malformed.notRefused(); found != nil || !isDeath(t.malformed.stuck) {
				return found.unless("turn.warm")
			}
			return breach(t.malformed.sent, "the brain stays up", "%v", t.malformed.stuck).unless("turn.warm")
		}),
	}, {
		ID: "turn.unknown-fields", Level: Must, Needs: afterPlainTurn,
		Rule: "Fields that the brain does not know are ignored, and none beyond the contract's is needed.",
		Fix:  "Parse leniently: no `DisallowUnknownFields`, `.strict()` or `extra=\"forbid\"`. The platform already sends `attempt`, and at times `config.deadline_s`.",
		judge: on(trials.unknownFields, func(t *unknownFieldsTrial) *finding {
			return cmp.Or(t.turn.unfinished(), t.bare.unfinished().unless("turn.warm"))
		}),
	}, {
		ID: "turn.input", Level: Must, Needs: afterPlainTurn, Managed: true,
		Rule:  "Input reaches the model intact: several items, 256 KB, a character split across packets, U+2028.",
		Fix:   "Collect the whole body as bytes before decoding it as UTF-8, lift the framework's size limit, and pass on every item of `input`.",
		judge: on(trials.input, (*inputTrial).intact),
	}, {
		ID: "turn.config", Level: Should, Needs: afterPlainTurn, Managed: true,
		Rule: "`model` and the whole `system_prompt` reach the model: after a tool call, on a later turn and after a restore too.",
		Fix:  "Pass `config.system_prompt` to the SDK, and `config.model` without its `provider/` prefix. Do so when you resume a conversation as well as when you start one.",
		judge: func(c *checkRun) *finding {
			return each(
				on(trials.config, (*configTrial).honoured),
				also(trials.warm, func(t *warmTrial) *finding { return t.notBuiltIn(c.Config.Agent.Model) }),
			)(c)
		},
	}, {
		ID: "turn.warm", Level: Must, Needs: afterPlainTurn,
		Rule: "One process serves several turns.",
		Fix:  "Keep the server running after a turn, and make anew whatever a turn uses up, such as an `AbortController`.",
		judge: on(trials.warm, func(t *warmTrial) *finding {
			if t.restarted {
				why := cmp.Or(t.first.stuck, errNotIdle)
				return breach("two turns, one after the other", "the same process takes both", "after the first, %v", why).unless("health.idle")
			}
			return cmp.Or(t.first.unfinished(), t.second.unfinished())
		}),
	}}
}

// notRefused is nil if the answer was a 4xx.
func (t *turn) notRefused() *finding {
	if t.status >= http.StatusBadRequest && t.status < http.StatusInternalServerError {
		return nil
	}
	return t.answer("a 4xx")
}
