package project

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/problem"
)

const cleanConfig = `name: reviewer
version: 0.1.0
contract_version: "1"
sdk: claude
command: [node, "8"]
env: {DEBUG: "true", RATE: "1.10"}
agent:
  system_prompt: |
    Run tests.
    Be brief.
`

func loadConfigText(t *testing.T, dir, text string) (*Project, error) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, ConfigName), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(dir)
}

func TestConfigAsPeopleSaveIt(t *testing.T) {
	dir := t.TempDir()
	want, err := loadConfigText(t, dir, cleanConfig)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(cleanConfig, "\n", "\r\n"),
		"byte-order mark": "\uFEFF" + cleanConfig,
		"UTF-16":          "\xff\xfe" + strings.Join(strings.Split(cleanConfig, ""), "\x00") + "\x00",
		"no quotes":       strings.ReplaceAll(cleanConfig, `"`, ""),
		"markers":         "---\n" + cleanConfig + "---\n",
		"empty sections":  cleanConfig + "hands:\nimage:\n",
	} {
		if got, err := loadConfigText(t, dir, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestConfigMistakesNameTheirLineAndFix(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct{ old, written, message, hint string }{
		{"command:", "comand:", `:5: unknown key "comand"`, `did you mean "command"?`},
		{"  system_prompt", "  prompt", `:8: unknown key "agent.prompt"`, `did you mean "system_prompt"?`},
		{"sdk: claude\n", "", `the required key "sdk" is missing`, "sdk: claude"},
		{"sdk: claude", "sdk: gemini", `:4: sdk cannot be "gemini"`, "claude, codex, pi, custom"},
		{`[node, "8"]`, "node server.js", ":5: command must be a list", "[node, server.js]"},
		{"0.1.0", "v1", `:2: version "v1" is not a semantic version`, "no leading v"},
		{"reviewer", "My Agent", `:1: name "My Agent" cannot name an image`, "lower-case"},
		{"DEBUG", "https_proxy", ":6: env cannot set https_proxy", "remove the line"},
		{"agent:", "agent:\n  max_turns: 2.5", ":8: agent.max_turns must be a whole number", "digits"},
		{"agent:", "agent:\n  turn_seconds: 0", ":8: agent.turn_seconds cannot be 0", "1 or more"},
		{"agent:", "agent:\n\tmodel: x", ":8: this line has a tab", "indent with spaces"},
		{"agent:", "sdk: pi\nagent:", `mapping key "sdk" already defined`, "each key once"},
		{"agent:", "---\nagent:", ":7: a second YAML document", "remove the ---"},
		{"agent:", "#" + strings.Repeat(" ", maxConfigBytes), "larger than the limit of 1 MB", "right file"},
	} {
		_, err := loadConfigText(t, dir, strings.Replace(cleanConfig, c.old, c.written, 1))
		if err == nil || !strings.Contains(err.Error(), c.message) || !strings.Contains(problem.HintOf(err), c.hint) {
			t.Errorf("%.40q: got %v (%s), want %s (%s)", c.written, err, problem.HintOf(err), c.message, c.hint)
		}
	}
}

func TestEveryDamagedConfigLoadsOrGetsAHint(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	pieces := []string{"", ":", "\n", "- ", "[", "}", "&a ", "*a", "<<: ", "!", "!!binary ", "? ", "\t", "~", "\x00", "\xff", "'", "%"}
	for range 2000 {
		text := cleanConfig
		for range 1 + random.IntN(3) {
			at := random.IntN(len(text) - 4)
			text = text[:at] + pieces[random.IntN(len(pieces))] + text[at+random.IntN(4):]
		}
		if _, err := loadConfigText(t, dir, text); err != nil && (problem.HintOf(err) == "" || !strings.Contains(err.Error(), ConfigName)) {
			t.Fatalf("%v\nnames no file or has no hint, for:\n%s", err, text)
		}
	}
}
