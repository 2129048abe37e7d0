package explore

import (
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/scenario"
	"github.com/oc-runtime/oc/internal/testkit"
)

// Whatever is cut from a story, it is a scenario that loads, stages each of its faults, and ends with a turn that has none.
func TestAStoryStagesAllItsFaults(t *testing.T) {
	path, ls := filepath.Join(t.TempDir(), "story.yaml"), scenario.Call{Tool: "ls"}
	builtIn := Options{Replies: []scenario.Reply{{Thinking: "Hm.", Text: "First.", Call: "ls"}, {Calls: []scenario.Call{ls, ls}}, {Text: "Last.", Call: "ask"}}}.subjects()[0]
	builtIn.habits = &habits{asks: true}
	strikes := rapid.Custom(func(t *rapid.T) scenario.Strike {
		stage := rapid.SampledFrom(scenario.Stages()).Draw(t, "stage")
		return scenario.Strike{Kind: rapid.SampledFrom(scenario.FaultKinds()).Draw(t, "kind"), At: stage.Point(rapid.IntRange(1, 4).Draw(t, "n"))}
	})
	testkit.Property(t, func(t *rapid.T) {
		told := builtIn.with(rapid.SliceOfN(strikes, 1, 2).Draw(t, "strikes")...)
		for range rapid.IntRange(0, 4).Draw(t, "cuts") {
			if cuts := told.cuts(); len(cuts) > 0 {
				told = cuts[rapid.IntRange(0, len(cuts)-1).Draw(t, "cut")]
			}
		}
		if err := told.scenario(len(told.earlier) + len(told.laterTurns())).Save(path); err != nil {
			t.Fatal(err)
		}
		script, err := scenario.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		var staged []scenario.Strike
		for _, turn := range script.Turns {
			staged = append(staged, turn.Fault.Strikes()...)
		}
		if !slices.Equal(staged, told.strikes) || script.Turns[len(script.Turns)-1].Fault != nil {
			t.Fatalf("%s is staged as %v", told.faults(), staged)
		}
	})
}
