package compare

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/scenario"
	"github.com/oc-runtime/oc/internal/testkit"
)

func run(aspect Aspect, texts ...string) (turns []turn) {
	for _, text := range texts {
		turns = append(turns, turn{lines: map[Aspect][]string{aspect: sentences(text)}})
	}
	return turns
}

func TestAnyChangeOfATextIsADifference(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "b", ". ", ".", " ", "\n", "\n\n", "\r", "-", "+", "@@", "--- a", `\ No newline at end of file`})
	texts := rapid.Map(rapid.SliceOfN(pieces, 0, 8), func(parts []string) string { return strings.Join(parts, "") })
	testkit.Property(t, func(t *rapid.T) {
		a, b := texts.Draw(t, "a"), texts.Draw(t, "b")
		found := differences("s", [2][]turn{run(SystemPrompt, a), run(SystemPrompt, b)})
		if same := slices.Equal(sentences(a), sentences(b)); same != (len(found) == 0) || !same && found[0].A == found[0].B {
			t.Fatalf("the differences are %+v", found)
		}
	})
}

func TestWhatVariesHidesOnlyItself(t *testing.T) {
	for _, c := range []struct {
		a1, a2, b1, b2 string
		want           []Difference
	}{
		{"Took 12 steps.", "Took 13 steps.", "Took 14 steps.", "Took 15 steps.", nil},
		{"Took 12 steps.", "Took 13 steps.", "Took 14 steps.", "Took 14 steps.", nil},
		{"At 12:00:58.", "At 12:00:59.", "At 12:01:00.", "At 12:01:01.", nil},
		{"Run 1 is safe.", "Run 2 is safe.", "Run 3 is unsafe.", "Run 4 is unsafe.", []Difference{{"s", 1, SystemPrompt, "Run <varies> is safe.", "Run <varies> is unsafe."}}},
		{"Run 1. Ask.", "Run 2. Ask.", "Run 3.", "Run 4.", []Difference{{"s", 1, SystemPrompt, "Ask.", ""}}},
	} {
		a, b := steady([][]turn{run(SystemPrompt, c.a1), run(SystemPrompt, c.a2)}), steady([][]turn{run(SystemPrompt, c.b1), run(SystemPrompt, c.b2)})
		if diff := cmp.Diff(c.want, differences("s", [2][]turn{a, b})); diff != "" {
			t.Errorf("%q and %q: %s", c.a1, c.b1, diff)
		}
	}
}

func TestARaceAtAFaultIsNoDifference(t *testing.T) {
	const early, late = "x\nhook\ny\nz", "x\ny\nz\nhook"
	play := func(a, b []string) (*trial, int) {
		played := &trial{script: &scenario.Scenario{Path: "s", Turns: []scenario.Turn{{Fault: &scenario.Fault{}}}}}
		for round := 0; ; round++ {
			played.runs[0], played.runs[1] = append(played.runs[0], run(History, a[round%len(a)])), append(played.runs[1], run(History, b[round%len(b)]))
			if played.settled() {
				return played, round + 1
			}
		}
	}
	if played, took := play([]string{early}, []string{late, late, early}); len(played.differences()) > 0 || took != 3 {
		t.Errorf("after %d rounds: %+v", took, played.differences())
	}
	played, _ := play([]string{early}, []string{late})
	if diff := cmp.Diff([]Difference{{"s", 1, History, "hook", "hook (moved)"}}, played.differences()); diff != "" {
		t.Error(diff)
	}
}

func TestADifferenceInTheHistoryIsToldOnce(t *testing.T) {
	found := differences("s", [2][]turn{run(History, "x", "x\nsame", "x\nsame\nx"), run(History, "y", "y\nsame", "y\nsame\ny")})
	if diff := cmp.Diff([]Difference{{"s", 1, History, "x", "y"}, {"s", 3, History, "x", "y"}}, found); diff != "" {
		t.Error(diff)
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	report := &Report{A: "a", B: "b", SameBehaviour: new(false), Scenarios: []string{"s"}}
	for turn := range 100 {
		report.Behaviour = append(report.Behaviour, Difference{"s", turn + 1, History, strings.Repeat(fmt.Sprintln(turn, strings.Repeat("é", 1000)), 50), ""})
	}
	text := report.Markdown()
	if len(text) > 65_536 || strings.Count(text, "```")%2 != 0 || !strings.Contains(text, "… and 30 more") || !strings.Contains(text, "more, which `--json` has") {
		t.Errorf("%d bytes, which end %q", len(text), text[len(text)-200:])
	}
}
