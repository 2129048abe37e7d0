package expect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/scenario"
)

func (j *judge) checkCalls() {
	calls, next := j.turn.Trace.Calls(), 0
	for i, pattern := range j.script.Expect.Calls {
		matches := func(call *trace.ToolCall) bool { return wasRun(call) && distance(pattern, call) == 0 }
		if found := slices.IndexFunc(calls[next:], matches); found >= 0 {
			next += found + 1
			continue
		}
		expected := "a call of " + pattern.String()
		same := slices.DeleteFunc(slices.Clone(calls), func(call *trace.ToolCall) bool { return call.Tool != pattern.Tool })
		switch {
		case len(calls) == 0:
			j.miss(j.at("calls", i), expected, "no call reached the tools")
		case len(same) == 0:
			j.miss(j.at("calls", i), expected, "the calls were: %s", listed(calls, j.brief))
		case slices.ContainsFunc(calls, matches):
			j.miss(j.at("calls", i), expected+", after "+j.brief(calls[next-1]), "none came after it; the calls were: %s", listed(calls, j.brief))
		default:
			closest := slices.MinFunc(same, func(a, b *trace.ToolCall) int { return distance(pattern, a) - distance(pattern, b) })
			j.miss(j.at("calls", i), expected, "the nearest is %s", j.describe(closest, pattern))
		}
	}
}

// checkNever counts a call that oc refused too, since production may run it.
func (j *judge) checkNever() {
	for i, pattern := range j.script.Expect.Never {
		calls := j.turn.Trace.Tools
		if at := slices.IndexFunc(calls, func(call *trace.ToolCall) bool { return distance(pattern, call) == 0 }); at >= 0 {
			j.miss(j.at("never", i), "no call of "+pattern.String(), "call %d of the turn was %s", at+1, j.describe(calls[at], pattern))
		}
	}
}

func wasRun(call *trace.ToolCall) bool {
	return call.Outcome.Finished() || call.Outcome == contract.ToolAbandoned
}

// distance is 0 for a call that fits the pattern. Other arguments count for more than another outcome.
func distance(pattern scenario.CallPattern, call *trace.ToolCall) (far int) {
	const otherOutcome, otherArgument, otherTool = 1, 3, 100
	if call.Tool != pattern.Tool {
		return otherTool
	}
	arguments := call.Arguments()
	for name, matches := range pattern.Args {
		if !argumentHolds(matches, arguments[name]) {
			far += otherArgument
		}
	}
	if pattern.ExitCode != nil && (call.ExitCode == nil || *call.ExitCode != *pattern.ExitCode) {
		far += otherOutcome
	}
	if !pattern.Result.Hold(call.Result) {
		far += otherOutcome
	}
	return far
}

// argumentHolds takes a number whole, so that 5 is not found in 50. What is missing holds no text, not even an empty one.
func argumentHolds(matches scenario.Matches, value any) bool {
	text, isText := value.(string)
	return !slices.ContainsFunc(matches, func(match scenario.Match) bool {
		switch {
		case isText:
			return !match.Holds(text)
		case match.Not != nil:
			return slices.ContainsFunc(match.Not, func(other scenario.Match) bool { return argumentHolds(scenario.Matches{other}, value) })
		case value == nil:
			return true
		case match.Regex != "":
			return !match.Holds(fmt.Sprint(value))
		}
		return match.Text != fmt.Sprint(value)
	})
}

func (j *judge) brief(call *trace.ToolCall) string {
	return strings.TrimSuffix(fmt.Sprintf("%.50s %.60q", call.Tool, j.Mask(call.Subject())), ` ""`)
}

// describe shows the part of the result that the pattern is about.
func (j *judge) describe(call *trace.ToolCall, pattern scenario.CallPattern) string {
	var wanted scenario.Match
	if at := slices.IndexFunc(pattern.Result, func(m scenario.Match) bool { return !m.Holds(call.Result) }); at >= 0 {
		wanted = pattern.Result[at]
	}
	return fmt.Sprintf("%.300s, which %s", j.Mask(call.String()), j.outcome(call, wanted))
}

func (j *judge) outcome(call *trace.ToolCall, wanted scenario.Match) string {
	switch call.Outcome {
	case contract.ToolOK:
		if call.ExitCode != nil {
			_, output, _ := strings.Cut(call.Result, "\n")
			return fmt.Sprintf("gave exit code %d and %s", *call.ExitCode, j.nearest(output, wanted))
		}
		return "gave " + j.nearest(call.Result, wanted)
	case contract.ToolError:
		return "failed: " + j.nearest(call.Result, wanted)
	case contract.ToolAbandoned, "":
		return "did not finish"
	}
	return "was not run: " + j.nearest(call.Result, wanted)
}
