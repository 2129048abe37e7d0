package scenario

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/testkit"
)

func TestSaveKeepsAnyText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new folder", "é.yaml")
	awkward := rapid.SampledFrom([]string{"\n", "\r\n", "\t", " ", "a", "#", ": ", "- ", "!", "null", "1", "<<", "---", "\u2028", "\u0085", "\ufeff", "\x1b", "😀"})
	texts := rapid.Map(rapid.SliceOfN(awkward, 1, 5), func(parts []string) string { return strings.Join(parts, "") })
	testkit.Property(t, func(t *rapid.T) {
		text := texts.Draw(t, "text")
		turns := []Turn{{
			Input: text,
			Model: []Reply{
				{Text: text, Call: "write", Args: map[string]any{"content": text, text: []any{text, 1.5, true}}, Delay: time.Second},
				{Calls: []Call{{Tool: "ls"}, {Tool: "say", Args: map[string]any{"text": text}}}},
				{Thinking: text, HiddenThinking: true, Cut: CutMaxTokens}, {Empty: true}, {Refusal: true},
				{Error: 529, RetryAfter: new(time.Duration)}, {Error: 429, RetryAfter: new(time.Second)},
			},
			Expect: Expect{
				Says: Contains(text), Files: map[string]Matches{text: {{Text: text}, {Not: Matches{{Regex: regexp.QuoteMeta(text)}}}}},
				Calls: []CallPattern{{Tool: "bash", Args: map[string]Matches{"command": Contains(text)}, ExitCode: new(0)}}, Sent: &Sent{System: Contains(text)}, MaxModelCalls: new(0),
			},
		}}
		if err := saveTurns(path, turns); err != nil {
			t.Fatal(err)
		}
		loaded, err := Load(path)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(turns, loaded.Turns, withoutSource()); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestALargeTextCountsAsOneEntry(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.yaml")
	// These are saved as a block, plain, and in each kind of quotes.
	for _, piece := range []string{"- a: [b]\n", "a,[", "'a': b,", "\t- \"a\",\n"} {
		text := strings.Repeat(piece, 110_000)
		if err := saveTurns(path, []Turn{{Input: "a", Model: []Reply{{Call: "write", Args: map[string]any{"content": text}}}}}); err != nil {
			t.Fatalf("%q: %v", piece, err)
		}
		if loaded, err := Load(path); err != nil || loaded.Turns[0].Model[0].Args["content"] != text {
			t.Errorf("%q does not load again: %v", piece, err)
		}
	}
}

func TestSaveLeavesTheFileAloneIfItCouldNotBeLoaded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.yaml")
	if err := saveTurns(path, []Turn{{Input: "short"}}); err != nil {
		t.Fatal(err)
	}
	if err := saveTurns(path, []Turn{{Input: strings.Repeat("a", MaxBytes)}}); err == nil {
		t.Error("saved a scenario past the limit")
	}
	if err := saveTurns(path, []Turn{{Input: "a", Model: []Reply{{Call: "a", Args: map[string]any{"list": slices.Repeat([]any{"a"}, 100_000)}}}}}); err == nil {
		t.Error("saved more entries than can be loaded")
	}
	if text, _ := os.ReadFile(path); string(text) != "version: 1\nturns:\n  - {input: short}\n" {
		t.Errorf("the file holds %.100q", text)
	}
}

func saveTurns(path string, turns []Turn) error { return Scenario{Turns: turns}.Save(path) }
