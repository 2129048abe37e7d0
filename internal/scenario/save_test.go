package scenario

import (
	"os"
	"path/filepath"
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
			},
			Expect: Expect{Says: text, Files: map[string]string{text: text}},
		}}
		if err := Save(path, turns); err != nil {
			t.Fatal(err)
		}
		loaded, err := Load(path)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(turns, loaded.Turns); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestSaveLeavesTheFileAloneIfItCouldNotBeLoaded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.yaml")
	if err := Save(path, []Turn{{Input: "short"}}); err != nil {
		t.Fatal(err)
	}
	if err := Save(path, []Turn{{Input: strings.Repeat("a", MaxBytes)}}); err == nil {
		t.Error("saved a scenario past the limit")
	}
	if text, _ := os.ReadFile(path); string(text) != "version: 1\nturns:\n  - {input: short}\n" {
		t.Errorf("the file holds %.100q", text)
	}
}
