package validate

import (
	"testing"

	"github.com/oc-runtime/oc/internal/proc"
)

func TestGrowthTellsALeakFromAHeapThatFillsItsRoom(t *testing.T) {
	for name, c := range map[string]struct {
		megabytes func(turn int) int
		leaks     bool
	}{
		"steady":                 {func(turn int) int { return turn }, true},
		"under a sawtooth":       {func(turn int) int { return turn + 3*(turn%20) }, true},
		"a sawtooth alone":       {func(turn int) int { return 50 + 3*(turn%20) }, false},
		"levelling off":          {func(turn int) int { return min(turn, 130) }, false},
		"no more than a history": {func(turn int) int { return turn / 10 }, false},
	} {
		var after []proc.Usage
		for turn := range mostSoakTurns {
			after = append(after, proc.Usage{Memory: int64(c.megabytes(turn)) << 20})
		}
		if leaks := growth(after, 1) != "" && growth(after, 2) != ""; leaks != c.leaks {
			t.Errorf("%s: a leak is %t", name, leaks)
		}
	}
}
