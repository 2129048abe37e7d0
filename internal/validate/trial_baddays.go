package validate

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/scenario"
)

// anyDone is expected of a turn that may well fail.
const anyDone = "200, and a stream that ends with a done line"

// thinkingTrial has the model think before each reply, in a turn and in another after a lost box.
type thinkingTrial struct {
	traits
	first, restored toolTurn
}

func (t *thinkingTrial) stage(h *harness) {
	if t.traits = h.traits; !h.thinks {
		return
	}
	think := func(sent string, run func(turnSpec) *turn) toolTurn {
		sample := h.newSampleCall()
		sample.Thinking, sample.HiddenThinking = "I will look first.\n\nThen "+awkward+". ", true
		unseen := h.newSampleCall().Reply
		unseen.Text, unseen.HiddenThinking = "", true
		return toolTurn{run(turnSpec{sent: sent, model: h.play(reply(sample.Reply), reply(unseen), reply(scenario.Reply{Thinking: "That is all.", Text: simulator.ClosingText}))}), sample}
	}
	if t.first = think("in which the model thinks, partly unseen, and then calls a tool", h.run); t.first.broken() == nil {
		t.restored = think("the same again, to a new process that has only state_dir", h.runAfterLoss)
	}
}

func (t *thinkingTrial) kept(brokenIn blame) *finding {
	if !t.thinks {
		return skip("the brain turns thinking off, or speaks an API that shows none").inapplicable()
	}
	if found := cmp.Or(brokenIn(t.first.turn, t.restored.turn), t.first.broken()); found != nil {
		return found
	}
	return t.restored.broken().unless("state.restore")
}

// emptyTrial has the model end with no content after a tool's result, and then refuse.
type emptyTrial struct{ empty, declined, next *turn }

func (t *emptyTrial) stage(h *harness) {
	t.empty = h.run(turnSpec{sent: "in which the model's last reply has no content", model: h.play(reply(h.newSampleCall().Reply), reply(scenario.Reply{Empty: true}))})
	t.declined = h.run(turnSpec{sent: "in which the model refuses", model: h.play(reply(scenario.Reply{Refusal: true}))})
	t.next = h.run(turnSpec{sent: "a plain turn after a reply with no content and a refusal"})
}

func (t *emptyTrial) survived(brokenIn blame) *finding {
	return cmp.Or(brokenIn(t.empty, t.declined, t.next), t.empty.withoutDone(anyDone), t.declined.withoutDone(anyDone), t.next.unfinished())
}

// setback is a turn whose first reply goes wrong.
type setback struct {
	*turn
	askedAgain bool
}

func (h *harness) runSetback(sent string, first scenario.Reply) setback {
	var again atomic.Bool
	played := h.run(turnSpec{sent: sent, model: h.play(reply(first), func(context.Context, gateway.Request) scenario.Reply {
		again.Store(true)
		return scenario.Reply{Text: simulator.ClosingText}
	})})
	return setback{played, again.Load()}
}

// cutTrial breaks a reply off in each way.
type cutTrial struct {
	failed, dropped, truncated setback
	next, afterTruncated       *turn
	// cutShort is the call in truncated.
	cutShort sampleCall
}

func (t *cutTrial) stage(h *harness) {
	const half = "The answer is forty-"
	t.failed = h.runSetback("in which the model's reply breaks off with an error", scenario.Reply{Text: half, Cut: scenario.CutError})
	t.dropped = h.runSetback("in which the connection drops in the middle of the model's reply", scenario.Reply{Text: half, Cut: scenario.CutDrop})
	t.next = h.run(turnSpec{sent: "a plain turn after a reply that broke off"})

	// With a further argument to be cut in, what is left of the call is one that would run.
	t.cutShort = h.newSampleCall()
	call := t.cutShort.Reply
	if call.Cut = scenario.CutMaxTokens; call.Call == contract.ToolBash {
		call.Args["timeout"] = 6000
	}
	t.truncated = h.runSetback("in which the model reaches max_tokens inside a call of "+call.Call, call)
	t.afterTruncated = h.run(turnSpec{sent: "a plain turn after a call that was cut short"})
}

func (t *cutTrial) noticed(brokenIn blame) *finding {
	const expected = `another request to the model, or the reason "error"`
	passedForWhole := func(s setback) *finding {
		if found := s.withoutDone(expected); found != nil || s.askedAgain || s.done.reason == contract.ReasonError {
			return found
		}
		return breach(s.sent, expected, "the turn ended with the reason %q, on half a reply", excerpt(s.done.reason))
	}
	return cmp.Or(brokenIn(t.failed.turn, t.dropped.turn, t.next), cmp.Or(passedForWhole(t.failed), passedForWhole(t.dropped), t.next.unfinished()).unless("error.model"))
}

func (t *cutTrial) notRun(brokenIn blame) *finding {
	for _, call := range t.truncated.toolCalls {
		if call.Tool == t.cutShort.Call && strings.HasPrefix(t.cutShort.subject, call.Subject) {
			return breach(t.truncated.sent, "no such call at the MCP endpoint", "%s ran, with %s", call.Tool, excerpt(call.Args))
		}
	}
	return cmp.Or(brokenIn(t.truncated.turn, t.afterTruncated), t.truncated.withoutDone(anyDone), t.afterTruncated.unfinished())
}

// retryTrial has the model fail once in each of two turns, in a way that passes.
type retryTrial struct {
	traits
	limited, overloaded setback
}

func (t *retryTrial) stage(h *harness) {
	if t.traits = h.traits; !h.callsModel {
		return
	}
	t.limited = h.runSetback("in which the model answers 429 once, with retry-after: 1", scenario.Reply{Error: http.StatusTooManyRequests, RetryAfter: new(time.Second), Text: "Rate limit reached. Please try again in 1s."})
	status := http.StatusServiceUnavailable
	if h.api == gateway.APIMessages {
		status = wire.StatusOverloaded
	}
	t.overloaded = h.runSetback(fmt.Sprintf("in which the model answers %d once", status), scenario.Reply{Error: status, RetryAfter: new(time.Duration), Text: "Overloaded"})
}

func (t *retryTrial) retried(brokenIn blame) *finding {
	if !t.callsModel {
		return t.withoutModel().inapplicable()
	}
	gaveUp := func(s setback) *finding {
		if found := s.unfinished(); found != nil || s.askedAgain {
			return found
		}
		return breach(s.sent, "another request to the model", "the turn ended with none")
	}
	return cmp.Or(brokenIn(t.limited.turn, t.overloaded.turn), gaveUp(t.limited), gaveUp(t.overloaded))
}
