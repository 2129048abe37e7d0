package main

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"gopkg.in/yaml.v3"

	"github.com/oc-runtime/oc/internal/testkit"
)

type compositeAction struct {
	Inputs  map[string]struct{ Default string }
	Outputs map[string]struct{ Value string }
	Runs    struct{ Steps []actionStep }
}

type actionStep struct {
	ID, If, Run string
	Env         map[string]string
}

func readYAML[T any](t testing.TB, name string) (content T) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testkit.Root(t), name))
	if err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal(text, &content); err != nil {
		t.Fatal(err)
	}
	return content
}

func TestActionInputsAreDataAndDocumented(t *testing.T) {
	action := readYAML[compositeAction](t, "action.yml")
	for _, step := range action.Runs.Steps {
		if strings.Contains(step.Run, "${{") {
			t.Errorf("an expression is pasted into the shell: %s", step.Run)
		}
	}
	page, err := os.ReadFile(filepath.Join(testkit.Root(t), "docs", "guides", "ci.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(action.Inputs)), maps.Keys(action.Outputs)) {
		if !strings.Contains(string(page), "| `"+name+"` |") {
			t.Errorf("docs/guides/ci.md has no row for %s", name)
		}
	}
}

// runAction plays GitHub's runner for the shell steps of action.yml: action INPUT=VALUE...
// An output such as digest becomes $OUTPUT_digest. The streams are the last step's.
func runAction(ts *testscript.TestScript, negated bool, args []string) {
	action := readYAML[compositeAction](storyT(ts), "action.yml")
	context := actionContext{ts, map[string]string{"runner.os": "Linux", "runner.arch": "X64"}}
	for name, input := range action.Inputs {
		context.values["inputs."+name] = input.Default
	}
	for _, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		if _, ok := action.Inputs[name]; !ok {
			ts.Fatalf("the action has no input %q", name)
		}
		context.values["inputs."+name] = value
	}
	var err error
	for _, step := range action.Runs.Steps {
		if err == nil && step.Run != "" && (step.If == "" || context.evaluate(step.If) != "") {
			err = context.run(step)
		}
	}
	if (err != nil) != negated {
		ts.Fatalf("the action's error is %v", err)
	}
	for name, output := range action.Outputs {
		ts.Setenv("OUTPUT_"+name, context.expand(output.Value))
	}
}

// actionContext evaluates as much of GitHub's expressions as action.yml uses.
type actionContext struct {
	ts     *testscript.TestScript
	values map[string]string
}

var actionExpression = regexp.MustCompile(`\$\{\{.*?\}\}`)

func (c actionContext) expand(text string) string {
	return actionExpression.ReplaceAllStringFunc(text, func(match string) string { return c.evaluate(strings.Trim(match, "${} ")) })
}

// evaluate returns the empty string for false.
func (c actionContext) evaluate(expression string) string {
	if left, right, ok := strings.Cut(expression, " || "); ok {
		return cmp.Or(c.evaluate(left), c.evaluate(right))
	}
	if left, right, ok := strings.Cut(expression, " == "); ok {
		return map[bool]string{true: "true"}[c.evaluate(left) == strings.Trim(right, "'")]
	}
	value, ok := c.values[expression]
	if !ok && !strings.HasPrefix(expression, "steps.") {
		c.ts.Fatalf("cannot evaluate %q", expression)
	}
	return value
}

func (c actionContext) run(step actionStep) error {
	temp := filepath.Join(c.ts.Getenv("WORK"), "runner temp")
	outputs := filepath.Join(temp, "outputs")
	testkit.WriteFiles(storyT(c.ts), temp, map[string]string{"outputs": ""})
	argv := []string{"GITHUB_ACTION_PATH=" + c.ts.Getenv("REPO"), "GITHUB_OUTPUT=" + outputs, "RUNNER_TEMP=" + temp}
	for name, value := range step.Env {
		argv = append(argv, name+"="+c.expand(value))
	}
	err := c.ts.Exec("env", append(argv, "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)...)
	for line := range strings.Lines(c.ts.ReadFile(outputs)) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		c.values["steps."+step.ID+".outputs."+name] = value
	}
	return err
}

// runGitLabJob runs a job of the GitLab recipe in one shell, as its runner does: gitlab JOB
func runGitLabJob(ts *testscript.TestScript, negated bool, args []string) {
	type job struct {
		Before []string `yaml:"before_script"`
		Script []string
	}
	recipe := readYAML[struct {
		Default, Validate, Push job
		Variables               map[string]string
	}](storyT(ts), "docs/recipes/gitlab.yml")
	for name, value := range recipe.Variables {
		ts.Setenv(name, cmp.Or(ts.Getenv(name), value))
	}
	script := map[string]job{"validate": recipe.Validate, "push": recipe.Push}[args[0]].Script
	err := ts.Exec("bash", "-eo", "pipefail", "-c", strings.Join(slices.Concat(recipe.Default.Before, script), "\n"))
	if (err != nil) != negated {
		ts.Fatalf("the job's error is %v", err)
	}
}
