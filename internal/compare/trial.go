package compare

import (
	"slices"

	"github.com/oc-runtime/oc/internal/scenario"
)

// A difference may be one between runs, as a command's output can be, so it has to show in each round. What a brain
// has done when a fault strikes is a race with few outcomes, which two rounds often repeat.
const rounds, roundsWithFault = 2, 5

// trial is the runs of one scenario, on each build.
type trial struct {
	script *scenario.Scenario
	runs   [2][][]turn
}

func (t *trial) settled() bool {
	most := rounds
	if slices.ContainsFunc(t.script.Turns, func(turn scenario.Turn) bool { return turn.Fault != nil }) {
		most = roundsWithFault
	}
	return len(t.runs[0]) == most || len(t.differences()) == 0
}

// differences are those that each run of one build has with each run of the other.
func (t *trial) differences() []Difference {
	found := differences(t.script.Name(), [2][]turn{steady(t.runs[0]), steady(t.runs[1])})
	for _, a := range t.runs[0] {
		for _, b := range t.runs[1] {
			ofPair := differences(t.script.Name(), [2][]turn{a, b})
			found = slices.DeleteFunc(found, func(d Difference) bool {
				return !slices.ContainsFunc(ofPair, func(other Difference) bool { return other.Turn == d.Turn && other.What == d.What })
			})
		}
	}
	return found
}

func (t *trial) failsOnBoth() bool {
	failed := func(t turn) bool { return t.failed }
	return slices.ContainsFunc(t.runs[0][0], failed) && slices.ContainsFunc(t.runs[1][0], failed)
}
