package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator/stamp"
	"github.com/oc-runtime/oc/internal/scenario"
)

// severalCallsTrial has the model make three calls in one reply, and then put ask between two.
type severalCallsTrial struct {
	traits
	samples                []sampleCall
	several, asking, after *turn
}

func (t *severalCallsTrial) stage(h *harness) {
	if t.traits = h.traits; h.oneCallAtATime {
		return
	}
	var calls []scenario.Call
	for range 3 {
		sample := h.newSampleCall()
		t.samples, calls = append(t.samples, sample), append(calls, sample.ToolCalls()...)
	}
	t.several = h.run(turnSpec{sent: "in which the model makes three calls in one reply", model: h.play(reply(scenario.Reply{Text: "All at once.", Calls: calls}))})
	if !h.offers(contract.ToolAsk) {
		return
	}
	calls = []scenario.Call{calls[0], {Tool: contract.ToolAsk, Args: object{"text": "Which branch?"}}, calls[2]}
	t.asking = h.run(turnSpec{sent: "in which the model calls ask between two other calls, in one reply", model: h.play(reply(scenario.Reply{Calls: calls}))})
	t.after = h.run(turnSpec{sent: "with the user's answer to that ask"})
}

func (t *severalCallsTrial) allAnswered(brokenIn blame) *finding {
	if t.oneCallAtATime {
		return skip("the brain asks its model for one call at a time").inapplicable()
	}
	if found := cmp.Or(brokenIn(t.several), t.several.unfinished()); found != nil {
		return found
	}
	var made, run []string
	for _, sample := range t.samples {
		made = append(made, sample.subject)
	}
	for _, call := range t.several.runsOf(t.samples...) {
		run = append(run, call.Subject)
	}
	if !slices.Equal(slices.Sorted(slices.Values(made)), slices.Sorted(slices.Values(run))) {
		return breach(t.several.sent, fmt.Sprintf("each of %q run once", made), "%d ran: %.100q", len(run), run)
	}
	for i, sample := range t.samples {
		if !t.several.modelHeard(sample.result) {
			return breach(t.several.sent, "each call's result in the model's next request", "that of call %d is missing", i+1)
		}
	}
	return t.misplacedResult()
}

// misplacedResult goes by the ids, which tell a call's place in its reply.
func (t *severalCallsTrial) misplacedResult() *finding {
	for _, result := range t.several.requests[len(t.several.requests)-1].ToolResults() {
		call, issued := stamp.Read(result.CallID)
		if i := int(call.Index); issued && i < len(t.samples) && !strings.Contains(result.Text, t.samples[i].result) {
			return breach(t.several.sent, fmt.Sprintf("%q under the id of call %d", t.samples[i].result, i+1), "that id has the result %q", excerpt(result.Text))
		}
	}
	return nil
}

func (t *severalCallsTrial) goesOnAfterAsk(brokenIn blame) *finding {
	return cmp.Or(brokenIn(t.asking, t.after), t.asking.withoutDone(anyDone), t.after.unfinished())
}
