package ui

import (
	"strings"
	"testing"
)

func TestNarrowScreen(t *testing.T) {
	if got, want := WrapWords("pass --no-color or --skip-validate\n  | log", 24), "pass --no-color or\n  --skip-validate\n  | log"; got != want {
		t.Errorf("wrapped to %q, want %q", got, want)
	}
	rows := [][]string{{"ID", "NAME", "TURNS"}, {"ses_1", "日本語", "12"}}
	for width, want := range map[int]string{0: "ID     NAME    TURNS\nses_1  日本語  12", 16: "ID     NAME\n  TURNS\nses_1  日本語\n  12"} {
		if got := strings.Join(tableLines(rows, width), "\n"); got != want {
			t.Errorf("at width %d:\n%s", width, got)
		}
	}
}
