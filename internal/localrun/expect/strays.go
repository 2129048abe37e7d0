package expect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
)

// checkStrays looks for what the turn before went on doing, once it was over.
func (j *judge) checkStrays(before *store.Turn) {
	const expected = "nothing of the turn before to run once that was over"
	if stray := cmp.Or(j.betweenTurns(before), j.strayCall(before), j.strayRequest(before)); stray != "" {
		j.miss(j.script.Source.At(), expected, "%s", stray).Topic = Stray
	}
}

// betweenTurns goes from the done line, or from when a cancelled brain was idle, to this turn's request.
func (j *judge) betweenTurns(before *store.Turn) (stray string) {
	for _, number := range []int{j.Number - 1, j.Number} {
		span, _ := j.Trace.Span(number)
		for record, err := range j.Trace.Records(span) {
			switch j.err = cmp.Or(j.err, err); {
			case err != nil, record.Turn == j.Number && record.Type == trace.TypeTurnRequest:
				return stray
			case record.Type == trace.TypeStep:
				stray = ""
			case record.Turn == j.Number-1 && !before.YieldReason.Succeeded():
			case record.IsMainRequest():
				stray = cmp.Or(stray, "the model was asked between the two turns")
			case record.Type == trace.TypeToolRequest:
				stray = cmp.Or(stray, "a tool was called between the two turns")
			}
		}
	}
	return stray
}

func (j *judge) strayCall(before *store.Turn) string {
	for _, call := range j.turn.Trace.Tools {
		asks := func(step *trace.ModelCall) bool {
			return slices.ContainsFunc(step.Reply.Calls, func(asked trace.ToolRequest) bool { return asked.String() == call.String() })
		}
		if !slices.ContainsFunc(j.turn.Trace.Model, asks) && slices.ContainsFunc(before.Trace.Model, asks) {
			return "in this turn the brain called " + j.brief(call) + ", which the model had asked for in that one"
		}
	}
	return ""
}

// strayRequest finds a step of the agent's loop that knows the earlier message and not the new one, if another step does know that.
func (j *judge) strayRequest(before *store.Turn) string {
	var stale, current bool
	for _, step := range j.turn.Trace.Steps() {
		prompt, err := j.Trace.Prompt(j.turn.Trace, step)
		j.err = cmp.Or(j.err, err)
		said := userText(prompt.History)
		knows := strings.Contains(said, strings.TrimSpace(j.script.Input))
		stale, current = stale || !knows && len(prompt.Tools) > 0 && strings.Contains(said, strings.TrimSpace(before.Input)), current || knows
	}
	if stale && current {
		return "in this turn the model was also sent the conversation without the new message, so the earlier loop is still running"
	}
	return ""
}

func userText(history []wire.Entry) string {
	var texts []string
	for _, entry := range history {
		if entry.Kind == wire.KindUser {
			texts = append(texts, entry.Text)
		}
	}
	return strings.Join(texts, "\n")
}
