package expect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/scenario"
)

const optionalFix = "if a reply or its calls may go unused, give it `optional: true`"

// checkScriptPlayed keeps a turn from passing on a script that did not happen. What follows a question is not due, since that ends the turn.
func (j *judge) checkScriptPlayed() {
	if !j.Scripted || !j.turn.YieldReason.Succeeded() {
		return
	}
	steps := slices.DeleteFunc(j.turn.Trace.Steps(), func(step *trace.ModelCall) bool { return step.Reply.Refused })
	for i, reply := range j.script.Model {
		if i >= len(steps) && !reply.Optional {
			j.miss(j.script.Source.At("model", i), fmt.Sprintf("reply %d of the script to be used", i+1),
				"the turn ended after %s", english.Plural(len(steps), "model call", "")).Fix = optionalFix
			return
		}
		if i < len(steps) && j.checkCallsMade(i, steps) {
			return
		}
	}
}

// checkCallsMade reports whether the reply with this index asked the user a question.
func (j *judge) checkCallsMade(index int, steps []*trace.ModelCall) (asked bool) {
	step, reply := steps[index], j.script.Model[index]
	for i, made := range step.Made {
		call := step.Reply.Calls[i]
		at, expected := j.script.Source.At("model", index, "calls", i), fmt.Sprintf("the scripted call %.200s to run", j.Mask(call.String()))
		switch {
		case made != nil && made.Outcome == contract.ToolOK && made.Tool == contract.ToolAsk:
			return true
		case reply.Optional, reply.Cut != "", made != nil && made.Outcome.Finished():
		case made != nil:
			j.miss(at, expected, "it %s", j.outcome(made, scenario.Match{})).Fix = optionalFix
		case !j.isBrainsOwn(step, call.Tool):
			j.miss(at, expected, "it never reached the tools%s", j.explainUnmade(steps[index:], i)).Fix = optionalFix
		}
	}
	return false
}

// isBrainsOwn holds for a tool that the brain offers and runs itself, such as Claude's Skill.
func (j *judge) isBrainsOwn(step *trace.ModelCall, tool string) bool {
	return !slices.Contains(contract.Tools(), tool) && j.wasOffered(step, tool)
}

func (j *judge) wasOffered(step *trace.ModelCall, tool string) bool {
	prompt, err := j.Trace.Prompt(j.turn.Trace, step)
	j.err = cmp.Or(j.err, err)
	return offers(prompt.ToolNames(), scenario.Match{Text: tool})
}

// explainUnmade looks at what the brain gave the model in the place of a result for the first step's call.
func (j *judge) explainUnmade(steps []*trace.ModelCall, call int) (why string) {
	if !j.wasOffered(steps[0], steps[0].Reply.Calls[call].Tool) {
		why = "; the brain did not offer that tool"
	}
	if len(steps) == 1 {
		return why
	}
	prompt, err := j.Trace.Prompt(j.turn.Trace, steps[1])
	j.err = cmp.Or(j.err, err)
	results := slices.DeleteFunc(prompt.History, func(e wire.Entry) bool { return e.Kind != wire.KindResult })
	if at := len(results) - len(steps[0].Made) + call; at >= 0 {
		why += "; the model was told " + j.nearest(results[at].Text, scenario.Match{})
	}
	return why
}
