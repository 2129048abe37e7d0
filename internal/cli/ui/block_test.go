package ui

import (
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/testkit"
)

func printBlock(width int, pieces ...string) string {
	var out strings.Builder
	b := block{ui: New(Streams{Out: &out}, Options{}), style: phrase.Safe, width: width, lead: "* "}
	b.print(slices.Values(pieces))
	return out.String()
}

func TestABlockLooksTheSameHoweverItIsDivided(t *testing.T) {
	parts := []string{"word", " ", "日本語", "\n", "\r\n", "\r", "\t", "\x1b[1;31m", "\x1b[2J", "\u202e"}
	testkit.Property(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 40).Draw(t, "parts"), "") + "end" + strings.Repeat("\n", rapid.IntRange(0, 3).Draw(t, "ends"))
		var pieces []string
		for piece := range slices.Chunk([]rune(text), rapid.IntRange(1, 30).Draw(t, "size")) {
			pieces = append(pieces, string(piece))
		}
		want := printBlock(0, text)
		if got := printBlock(0, pieces...); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		wrapped := printBlock(20, pieces...)
		if strings.Join(strings.Fields(wrapped), "") != strings.Join(strings.Fields(want), "") {
			t.Fatalf("wrapped to %q, from %q", wrapped, want)
		}
		// ansi.Wrap itself can overshoot after wide characters.
		if widestLine(wrapped) > max(22, widestLine(printBlock(20, text))) {
			t.Fatalf("%q is too wide", wrapped)
		}
	})
}

func widestLine(text string) (width int) {
	for line := range strings.Lines(text) {
		width = max(width, ansi.StringWidth(strings.TrimRight(line, " \n")))
	}
	return width
}
