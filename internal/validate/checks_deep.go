package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/oc-runtime/oc/internal/scenario"
	"github.com/oc-runtime/oc/internal/validate/explore"
)

// The checks of DeepGroup are made only when asked for. SlowToolCheck takes as long as SlowCommand.
const (
	DeepGroup      = "deep"
	SlowToolCheck  = "deep.slow-tool"
	inputOnceCheck = "deep.input-once"
)

// NamesDeep reports whether one of these patterns asks for a deep check by name.
func NamesDeep(only []string) bool {
	return slices.ContainsFunc(only, func(pattern string) bool { return strings.HasPrefix(pattern, DeepGroup) })
}

func faultCheck(kind scenario.FaultKind) string { return DeepGroup + "." + string(kind) }

func deepChecks() []Check {
	const goesOn = "the session goes on: the retry or the next turn completes, every request is legal, earlier turns are remembered, " +
		"nothing runs after its turn, and no process is left."
	warm := []string{"turn.warm"}
	checks := []Check{{
		ID: faultCheck(scenario.FaultCrash), Level: Must, Needs: warm,
		Rule: "After a crash at any point of a turn, " + goesOn,
		Fix: "Keep what is on disk valid at every moment: write a new file and rename it, save a call together with its result, " +
			"and save before sending `done`. When a `turn_id` comes again, go back to where that turn began.",
		judge: survives(scenario.FaultCrash),
	}, {
		ID: faultCheck(scenario.FaultLoseBox), Level: Must, Needs: warm,
		Rule:  "After a lost box at any point of a turn, " + goesOn,
		Fix:   "Expect a retry that finds `state_dir` as the turn before left it, and the files in hands as the lost attempt did. Rely on nothing else.",
		judge: survives(scenario.FaultLoseBox),
	}, {
		ID: faultCheck(scenario.FaultCancel), Level: Must, Needs: warm,
		Rule:  "After a cancel at any point of a turn, the brain is idle within 5 s, and " + goesOn,
		Fix:   "On an abort, save only what a provider takes back: drop a reply that is not whole, and give each call a result or drop it too.",
		judge: survives(scenario.FaultCancel),
	}, {
		ID: inputOnceCheck, Level: Should, Needs: warm,
		Rule: "After a retry, the model sees the turn's input once.",
		Fix: "A retry has the same `turn_id` and the same input. Note each turn's id and the length of the history before it, " +
			"and cut the history back to that when the id comes again. The starters do.",
		judge: inputOnce,
	}, {
		ID: SlowToolCheck, Level: Should, Needs: []string{"tools.roundtrip"},
		Rule:  "A command that takes 65 s gives the model its result.",
		Fix:   "Raise the MCP client's timeout, and its HTTP client's, to the turn's 1800 s. Common ones give up after 5, 30 or 60 s.",
		judge: slowTool,
	}, {
		ID: "deep.soak", Level: Should, Needs: warm,
		Rule: "Over many turns in one process, each completes, and the brain's processes, open files and memory do not keep growing. " +
			"Memory may grow by 256 KB a turn, for its history. This needs Linux.",
		Fix:   "Close what a turn opens, on every way out of it: the MCP client, the SDK's session, child processes and listeners.",
		judge: soak,
	}}
	for i := range checks {
		checks[i].Managed, checks[i].Deep = true, true
	}
	return checks
}

func survives(kind scenario.FaultKind) judge {
	return func(c *checkRun) *finding {
		if cause := c.obstacle(kind); cause != "" {
			return skip("").unless(cause)
		}
		found := c.explored()
		if broken := failuresOf(found, kind); broken != nil {
			return broken.with(func(f *finding) { f.untried = untried(found, kind) })
		}
		if gap := gapIn(found, kind); gap != nil {
			return gap
		}
		if passed, _ := found.Count(kind, explore.Passed); passed == 0 {
			return skip("no fault was staged").unfinished()
		}
		return nil
	}
}

func inputOnce(c *checkRun) *finding {
	if cause := c.obstacle(scenario.FaultCrash); cause != "" {
		return skip("").unless(cause)
	}
	found := c.explored()
	if repeats := failuresOf(found, ""); repeats != nil {
		return repeats
	}
	if gap := gapIn(found, scenario.FaultCrash, scenario.FaultLoseBox); gap != nil {
		return gap.unless(faultCheck(scenario.FaultCrash), faultCheck(scenario.FaultLoseBox))
	}
	if !found.CountedInput {
		return skip("with no retry, the model does not see the input just once").inapplicable()
	}
	return nil
}

// obstacle names a failed check that would make every run with this kind of fault fail, or wait.
func (s *suite) obstacle(kind scenario.FaultKind) string {
	ids := []string{"health.idle", "stream.done", "state.restore"}
	if kind == scenario.FaultCancel {
		ids = append(ids, "cancel.idle")
	}
	if i := slices.IndexFunc(ids, func(id string) bool { return s.verdicts[id]().Breached() }); i >= 0 {
		return ids[i]
	}
	return ""
}

func failuresOf(found *explore.Result, kind scenario.FaultKind) *finding {
	own := slices.DeleteFunc(slices.Clone(found.Failures), func(f *explore.Failure) bool { return f.Kind != kind })
	if len(own) == 0 {
		return nil
	}
	first := own[0]
	return &finding{
		sent: first.Where[0], expected: first.Expected, got: first.Got, fix: first.Fix, failures: own,
		evidence: evidence{first.Session, len(first.Script.Turns)},
	}
}

// gapIn is nil if the search was whole.
func gapIn(found *explore.Result, kinds ...scenario.FaultKind) *finding {
	for _, turn := range found.Turns {
		if turn.Unfit != "" {
			summary, _, _ := strings.Cut(turn.Unfit, "\n")
			return skip("%s, or a turn after it, fails with no fault: %s", turn.Name, summary).unfinished()
		}
	}
	if left := untried(found, kinds...); left != "" {
		return skip("the search was cut short with %s left", left).unfinished()
	}
	return nil
}

func untried(found *explore.Result, kinds ...scenario.FaultKind) string {
	var points, pairs int
	for _, kind := range kinds {
		morePoints, morePairs := found.Count(kind, explore.Left)
		points, pairs = max(points, morePoints), pairs+morePairs
	}
	if points+pairs == 0 {
		return ""
	}
	left := fmt.Sprintf("%d of %s", points, english.Plural(found.Points, "point", ""))
	if pairs > 0 {
		left += " and " + english.Plural(pairs, "second fault", "")
	}
	return left
}
