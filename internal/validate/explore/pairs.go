package explore

import (
	"math/rand/v2"
	"slices"

	"github.com/oc-runtime/oc/internal/scenario"
)

// drawPairs samples a second fault, for the recovery from a first in the built-in turn. That recovery is the retry, or else the next turn.
func (e *explorer) drawPairs(singles []*cell) (pairs []*cell) {
	random := rand.New(rand.NewPCG(e.Seed, 0))
	draw := func(from *subject, kind scenario.FaultKind, fits func(scenario.Stage) bool) (drawn *cell) {
		candidates := slices.DeleteFunc(slices.Clone(singles), func(c *cell) bool {
			stage, _ := c.strikes[0].At.Split()
			return c.subject != from || c.kind() != kind || !fits(stage)
		})
		if len(candidates) == 0 {
			return nil
		}
		return candidates[random.IntN(len(candidates))]
	}
	// The second subject is a turn of text alone, as the next turn is.
	builtIn, textTurn := e.subjects[0], e.subjects[1]
	for _, firstKind := range e.Kinds {
		for _, secondKind := range e.Kinds {
			stages := []scenario.Stage{"", ""}
			if firstKind == scenario.FaultCrash && secondKind == scenario.FaultCrash {
				stages = scenario.Stages() // only here does a recovery meet what another has left half done
			}
			for _, wanted := range stages {
				first := draw(builtIn, firstKind, func(stage scenario.Stage) bool {
					return stage != scenario.Start && (wanted == "" || stage != scenario.Done)
				})
				if first == nil {
					continue
				}
				recovery := textTurn
				if first.strikes[0].Retried() {
					recovery = builtIn
				}
				if second := draw(recovery, secondKind, func(stage scenario.Stage) bool { return wanted == "" || stage == wanted }); second != nil {
					pairs = append(pairs, &cell{story: first.with(first.strikes[0], second.strikes[0]), subject: builtIn})
				}
			}
		}
	}
	return pairs
}
