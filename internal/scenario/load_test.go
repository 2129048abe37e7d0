package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/oc-runtime/oc/internal/problem"
)

func loadText(t *testing.T, text string) (*Scenario, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

// This text is format 1, and must stay as it is.
const formatOne = `turns:
  - input: 42
    model:
      - {text: Checking., call: bash, args: {command: "echo ok > out.txt", timeout: 5}, delay: 200ms}
      - {calls: [{call: ls}]}
      - {error: 500}
      - {hang: true}
    fault: {kind: lose-box, after_tool: 1}
    expect: {yield_reason: completed, says: 1, files: {out.txt: ok}}
`

func TestLoadFormatOne(t *testing.T) {
	want := &Scenario{Version: 1, Turns: []Turn{{
		Input: "42",
		Model: []Reply{
			{Text: "Checking.", Call: "bash", Args: map[string]any{"command": "echo ok > out.txt", "timeout": 5}, Delay: 200 * time.Millisecond},
			{Calls: []Call{{Tool: "ls"}}}, {Error: 500}, {Hang: true},
		},
		Fault:  &Fault{Kind: FaultLoseBox, AfterTool: 1},
		Expect: Expect{YieldReason: "completed", Says: Contains("1"), Files: map[string]Matches{"out.txt": Contains("ok")}},
	}}}
	for _, text := range []string{formatOne, "\uFEFFversion: 1\r\n" + strings.ReplaceAll(formatOne, "\n", "\r\n"),
		strings.NewReplacer("lose-box", "Lose-Box", "completed", "COMPLETED").Replace(formatOne)} {
		if got, err := loadText(t, text); err != nil || !cmp.Equal(got, want, withoutSource()) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestLoadRefusesMistakes(t *testing.T) {
	// Each level holds nine of the last, so the whole would be 9^12 values.
	bomb := "turns:\n- input: a\n  model:\n  - call: ls\n    args:\n      l0: &l0 x\n"
	for i := range 12 {
		bomb += fmt.Sprintf("      l%d: &l%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*l%d,", i), 9))
	}
	for text, want := range map[string]string{
		"":                                "has no turns",
		"version: 2\nturns: [{input: a}]": "cannot read scenario format 2",
		"turns:\n- input: !ls -l":         `:2: turns.0.input starts with "!"`,
		"turns: [{model: []}]":            "has no input",
		"turns: [{input: a, model: [{delay: 5}]}]":                             "must be a duration",
		"turns: [{input: a, model: [{error: 200}]}]":                           "error cannot be 200",
		"turns: [{input: a, model: [{hang: true, call: ls}]}]":                 "only one of these",
		"turns: [{input: a, model: [{args: {a: 1}}]}]":                         "args but no call",
		"turns: [{input: a, model: [{call: a, args: {a: .nan}}]}]":             "cannot be sent as JSON",
		"turns: [{input: a, fault: {kind: fire}}]":                             `cannot be "fire"`,
		"turns: [{input: a, expect: {yield_reason: done}}]":                    `cannot be "done"`,
		"turns: [{input: a, expect: {says: {}}}]":                              "this match is empty",
		"turns: [{input: a, expect: {says: {not: ''}}}]":                       "can never hold",
		"turns: [{input: a, expect: {files: {a.txt: [b, {regex: '(?=c)'}]}}}]": "error parsing regexp",
		"turns: [{input: a, expect: {calls: [{tool: ls, exit_code: 0}]}}]":     "ls has no exit code",
		"turns: [{input: a, expect: {never: [{args: {path: a}}]}}]":            "tool",
		bomb: "with each alias written out",
	} {
		if _, err := loadText(t, text); err == nil || !strings.Contains(err.Error(), want) || problem.HintOf(err) == "" {
			t.Errorf("%q: got %v, want %q and a hint", text, err, want)
		}
	}
}

func withoutSource() cmp.Option {
	return cmp.Options{cmpopts.IgnoreFields(Scenario{}, "Path"), cmpopts.IgnoreFields(Turn{}, "Source")}
}
