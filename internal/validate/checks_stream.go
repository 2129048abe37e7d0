package validate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/contract"
)

func streamChecks(trials trials) []Check {
	ready := []string{"health.ready"}
	return []Check{{
		ID: "stream.ndjson", Level: Must, Needs: ready,
		Rule:  "The stream is uncompressed UTF-8, and each line that is not blank is one JSON object.",
		Fix:   "Write each step as compact JSON and a line feed: no indentation, no `data:` prefix, no compression, and logs to stderr.",
		judge: everyStream(trials, (*exchange).notNDJSON),
	}, {
		ID: "stream.envelope", Level: Must, Needs: ready,
		Rule:  "Each step has a `kind` and an object `msg`.",
		Fix:   "Wrap each event of the SDK as `{\"seq\": n++, \"kind\": event.type, \"msg\": event}`.",
		judge: everyStream(trials, func(x *exchange) *finding { return x.badStep(x.badEnvelope) }),
	}, {
		ID: "stream.seq", Level: Should, Needs: ready,
		Rule:  "Each step has a rising `seq`. The contract shows one, though production never reads it.",
		Fix:   "Number a turn's steps from 0.",
		judge: everyStream(trials, func(x *exchange) *finding { return x.badStep(x.badSeq) }),
	}, {
		ID: "stream.done", Level: Must, Needs: ready,
		Rule: "There is exactly one `done`, it is last, and its reason is `quiescent`, `awaiting_input` or `error`.",
		Fix:  "End every turn with one line such as `{\"kind\":\"done\",\"reason\":\"quiescent\"}`, then close the response. Without it the platform takes the brain to have crashed.",
		judge: on(trials.first, func(t *firstTrial) *finding {
			if found := t.withoutStream(); found != nil {
				return found
			}
			return t.turn.badDone()
		}),
	}, {
		ID: "stream.live", Level: Should, Needs: []string{"turn.completes"},
		Rule: "Steps arrive while the turn runs, not in one burst at its end.",
		Fix:  "Write and flush each step as the SDK yields it, with no buffering or compression in between.",
		judge: on(trials.held, func(t *heldTrial) *finding {
			switch {
			case !t.open:
				return t.notOpen()
			case t.live:
				return nil
			case t.stepsDue:
				return breach("POST /turn, held open after the model's first reply and its tool call", "the steps so far", "no step until the turn was let go")
			}
			return skip("the turn could not be held open at a point where a step was due")
		}),
	}, {
		ID: "stream.native", Level: Must, Needs: []string{"turn.completes"}, Managed: true,
		Rule:  "The translator for the declared `sdk` finds the model's text in the stream, going by `msg.type` as production's does. With `sdk: custom` this is a warning.",
		Fix:   "Stream the SDK's own events unchanged, each with its `type`, and name that SDK as `sdk:` in `runtime.yaml`.",
		judge: on(trials.first, (*firstTrial).native),
	}, {
		ID: "stream.usage", Level: Should, Needs: []string{"stream.native"}, Managed: true,
		Rule: "The translator also finds the turn's token usage.",
		Fix: "Stream the event that holds usage too: `result` for Claude, `turn.completed` for Codex. pi has none, so end with " +
			"`{\"type\":\"result\",\"usage\":{\"input\":…,\"output\":…,\"cacheRead\":…,\"cacheWrite\":…}}`, summed over the turn.",
		judge: on(trials.first, func(t *firstTrial) *finding {
			if t.turn.translator.Result().Usage.Reported {
				return nil
			}
			return breach(t.turn.sent, "a step with valid token counts", "none, among steps whose msg.type is %s", strings.Join(t.turn.types, ", "))
		}),
	}}
}

// everyStream judges the plain turn's stream, and those of a turn with tools and of a failed one.
func everyStream(trials trials, decide func(*exchange) *finding) judge {
	ifAny := func(t *turn) *finding {
		if t == nil {
			return nil
		}
		return decide(t.exchange)
	}
	return each(
		on(trials.first, func(t *firstTrial) *finding { return cmp.Or(t.withoutStream(), decide(t.turn.exchange)) }),
		also(trials.tool, func(t *toolTrial) *finding { return ifAny(t.first.turn) }),
		also(trials.failure, func(t *failureTrial) *finding { return ifAny(t.failed) }),
	)
}

func (x *exchange) badStep(flaw string) *finding {
	switch {
	case x.steps == 0:
		return skip("the stream had no steps")
	case flaw != "":
		return breach(x.sent, `steps such as {"seq":0,"kind":"assistant","msg":{…}}`, "%s", flaw)
	}
	return nil
}

func (x *exchange) notNDJSON() *finding {
	switch {
	case x.notJSON != "":
		return breach(x.sent, "one JSON object on each line", "%s", x.notJSON)
	case x.lastLine == "":
		return skip("the stream had no lines")
	}
	return nil
}

func (t *turn) badDone() *finding {
	const expected = `one last line such as {"kind":"done","reason":"quiescent"}`
	switch {
	case t.done == nil && t.hungUp && !errors.Is(t.err, errFlood), t.done == nil && isDeath(t.err):
		return t.withoutDone(expected).fixedBy(t.likelyFix("End every turn with a `done` line and a line feed, whatever goes wrong in it.")).unless("stream.ndjson")
	case t.done == nil:
		return t.withoutDone(expected).unless("stream.ndjson")
	case t.afterDone != "":
		return breach(t.sent, expected, "%s", t.afterDone)
	case !slices.Contains([]string{contract.ReasonQuiescent, contract.ReasonAwaitingInput, contract.ReasonError}, t.done.reason):
		return breach(t.sent, "the reason quiescent, awaiting_input or error", "the reason %q", excerpt(t.done.reason))
	case t.hungUp:
		return breach(t.sent, "the response ends after done", "%v", t.err).mild()
	}
	return nil
}

func (t *firstTrial) native() *finding {
	switch {
	case t.config.SDK == contract.SDKCustom:
		return breach("", "an sdk that the platform has an adapter for", "with sdk: custom, a session shows tool calls but no text or usage").
			fixedBy("Stream events in the shapes of Claude, Codex or pi, and name that one as `sdk:`.").mild()
	case !t.callsModel:
		return t.withoutModel()
	case strings.Contains(strings.Join(t.turn.texts, ""), t.modelText):
		return nil
	}
	got := "no text, among steps whose msg.type is " + strings.Join(t.turn.types, ", ")
	if len(t.turn.texts) > 0 {
		got = fmt.Sprintf("only %q", t.turn.texts[0])
	}
	return breach(t.turn.sent, fmt.Sprintf("the model's %q, where %s events hold text", t.modelText, t.config.SDK), "%s", got).unless("stream.envelope")
}
