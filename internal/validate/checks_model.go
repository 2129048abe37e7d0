package validate

import (
	"slices"
	"sync"
)

// Another check that fails for want of one of these two is skipped, and names it.
const (
	requestCheck = "model.request"
	streamCheck  = "model.stream"
)

func modelChecks(trials trials) []Check {
	ready, loopWorks := []string{"health.ready"}, []string{"tools.roundtrip", "turn.warm"}
	return []Check{{
		ID: requestCheck, Level: Must, Needs: ready, Managed: true,
		Rule:  "Every request that the brain makes, during any check, is one that the provider accepts. So selecting this check runs them all.",
		Fix:   "Each of the providers' rules has a fix of its own, which a failure shows.",
		judge: everyRequest,
	}, {
		ID: streamCheck, Level: Must, Needs: ready, Managed: true,
		Rule: "A reply that comes in many pieces, with pings and unknown events between them, arrives whole: its text, and its calls' arguments. " +
			"If only its count of input tokens is lost, this is a warning.",
		Fix: "Join the pieces of each block, and parse a call's arguments only at its end, taking none for `{}`. " +
			"Pass over comments and events that you do not know. Cut the stream into lines before decoding it, since a packet may end anywhere. " +
			"In Chat Completions, the last chunk may have usage and no `choices`.",
		judge: wholeStream(trials),
	}, {
		ID: "model.parallel", Level: Must, Needs: loopWorks, Managed: true,
		Rule: "Several calls in one reply are each run once and answered.",
		Fix: "Run every call of a reply, and send each result under its call's id before asking the model again. " +
			"In a stream, each piece names its call by `index`.",
		judge: onBadDay(trials.severalCalls, (*severalCallsTrial).allAnswered),
	}, {
		ID: "model.after-ask", Level: Must, Needs: []string{"model.parallel", "tools.ask"}, Managed: true,
		Rule:  "When `ask` is one of several calls in a reply, the next turn works.",
		Fix:   "Give the calls after `ask` a result that says they were not run, and save those with the reply.",
		judge: onBadDay(trials.severalCalls, (*severalCallsTrial).goesOnAfterAsk),
	}, {
		ID: "model.thinking", Level: Must, Needs: loopWorks, Managed: true,
		Rule:  "Signed thinking and reasoning items go back as the provider demands, in this turn and after a restore.",
		Fix:   "Expect thinking ahead of a reply's text and calls. Save the reply as it came, and send it back unchanged.",
		judge: onBadDay(trials.thinking, (*thinkingTrial).kept),
	}, {
		ID: "model.empty", Level: Must, Needs: loopWorks, Managed: true,
		Rule:  "After a reply with no content, or a refusal, the next turn works.",
		Fix:   "Do not take a reply to have a first block, and leave one with no content out of the history.",
		judge: onBadDay(trials.empty, (*emptyTrial).survived),
	}, {
		ID: "model.cut", Level: Must, Needs: loopWorks, Managed: true,
		Rule: "A reply that breaks off after its 200 is asked for again or ends the turn in `error`, and never passes for a whole one. The next turn works.",
		Fix: "Take a reply for whole only at `message_stop`, `response.completed` or a `finish_reason`. " +
			"On an error event or a broken connection, drop what has come, and ask again or fail the turn. " +
			"Vercel's `streamText` does not throw then: heed `onError`.",
		judge: onBadDay(trials.cut, (*cutTrial).noticed),
	}, {
		ID: "model.truncated", Level: Should, Needs: []string{"model.cut"}, Managed: true,
		Rule:  "A call that `max_tokens` cut short is not run, and the next turn works.",
		Fix:   "Look at why the reply stopped before running its calls. If that was its limit, give each call an error as its result, or drop the reply.",
		judge: onBadDay(trials.cut, (*cutTrial).notRun),
	}, {
		ID: "model.retry", Level: Should, Needs: []string{"turn.warm"}, Managed: true,
		Rule:  "One 429 with `retry-after`, or one 529 (from OpenAI, a 503), does not fail the attempt.",
		Fix:   "Ask again a few times after a 429 or a 5xx, waiting as long as `retry-after` says. The providers' own clients do.",
		judge: onBadDay(trials.retry, (*retryTrial).retried),
	}}
}

// everyRequest has the other checks made first, unless it is asked only as the cause of their failure.
func everyRequest(c *checkRun) *finding {
	if c.plan.selects(requestCheck) {
		var others sync.WaitGroup
		for id, verdict := range c.verdicts {
			if id != requestCheck {
				others.Go(func() { verdict() })
			}
		}
		others.Wait()
	}
	return on(c.trials.first, func(t *firstTrial) *finding {
		if found := c.refusals.finding(); found != nil {
			return found
		}
		return t.withoutModel().inapplicable()
	})(c)
}

// blame returns the first rule that these turns broke, or nil. Any of them may be nil.
type blame func(turns ...*turn) *finding

// onBadDay judges a trial in which the model does something unusual. A rule that
// the brain breaks on any day is no fault of this one's.
func onBadDay[T any](staged trial[T], decide func(*T, blame) *finding) judge {
	return func(c *checkRun) *finding {
		return on(staged, func(t *T) *finding {
			return decide(t, func(turns ...*turn) *finding {
				for _, t := range turns {
					if t == nil || t.refused == nil {
						continue
					}
					if ordinary, _ := c.trials.tool(); ordinary != nil && !slices.Contains(ordinary.brokenRules, t.refused.Rule.ID) {
						return t.refused.finding()
					}
				}
				return nil
			})
		})(c)
	}
}
