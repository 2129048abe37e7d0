package phrase

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestSafe(t *testing.T) {
	for text, want := range map[string]string{
		"naïve\t日本\r\n":            "naïve\t日本\n",
		"\x1b[31mred\x1b[0m":       "red",
		"\x1b]0;title\a\x1b[2J":    `\x1b]0;title\a\x1b[2J`,
		"over\rwrite \u009b\u202e": `over\rwrite \u009b\u202e`,
	} {
		if got := Safe(text); got != want {
			t.Errorf("Safe(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzNoControlReachesTheTerminal(f *testing.F) {
	for _, seed := range []string{"\x1b\x1b[0m[2J", "\xc2\x1b[m\x9b", "\x7f\x9b\u009d\u2066"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		encoded, _ := json.Marshal(text)
		line := SafeJSON(string(encoded))
		for _, shown := range []string{Safe(text), line} {
			if !utf8.ValidString(shown) || strings.ContainsFunc(shown, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
				t.Errorf("%q is shown as %q", text, shown)
			}
		}
		var decoded string
		if err := json.Unmarshal([]byte(line), &decoded); err != nil || utf8.ValidString(text) && decoded != text {
			t.Errorf("%q comes back from JSON as %q: %v", text, decoded, err)
		}
	})
}
