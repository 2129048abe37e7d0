package main

import (
	"os"
	"strings"
	"testing"
)

func TestInspectorSavesAScenario(t *testing.T) {
	t.Parallel()
	d := starterDesk(t, "fake")
	greeting := d.read("scenarios/greeting.yaml")
	i := d.inspect("-m", "!echo kept", "-m", "?More?")
	i.See("#turn-2", "needs_input")
	i.Click("Save as test")
	proposed := i.Value("Scenario")
	if !strings.Contains(proposed, "says: kept") || !strings.Contains(proposed, "yield_reason: needs_input") {
		t.Errorf("the proposal is:\n%s", proposed)
	}
	for name, refusal := range map[string]string{"greeting": "exists, and is left as it is", "../out": "cannot be the name"} {
		i.Fill("Name", name)
		i.Press("\r")
		i.See("#refusal", refusal)
	}
	i.Audit("scenario")
	i.Fill("Scenario", strings.Replace(proposed, "says:", "sais:", 1))
	i.Fill("Name", "echo")
	i.Press("\r")
	i.See("#refusal", "sais")
	i.Fill("Scenario", "# edited\n"+proposed)
	i.Click("Turn 1")
	i.turn(3, "later", "completed")
	i.Click("Save as test")
	i.See("#scenario", "this text lacks its new turns")
	i.Fill("Name", "echo")
	i.Click("Save")
	i.See(".saved", "scenarios/echo.yaml")
	if d.read("scenarios/echo.yaml") != "# edited\n"+proposed || d.read("scenarios/greeting.yaml") != greeting {
		t.Error("the files are not as they were saved")
	}
	i.Click("Run this test")
	i.See("#verdict", "1 passed, 0 failed")
}

func TestInspectorRunsTheChecks(t *testing.T) {
	t.Parallel()
	d := starterDesk(t, "fake")
	d.save("scenarios/wrong.yaml", "turns: [{input: hello}, {input: '!echo one', expect: {says: two}}]")
	d.save("scenarios/slow.yaml", "turns: [{input: '!sleep 600'}]")
	i := d.inspect()
	i.See("#welcome", "Send")
	i.Click("Checks")
	i.See("main", "always on the scripted model")
	i.Audit("checks")

	// Verdicts come in while one scenario still runs.
	i.Click("Run the tests")
	i.See(".check.pass", "greeting")
	i.See(".check.busy", "slow")
	i.Audit("checking")
	i.Click("Stop")
	i.See("main", "the run was stopped, so it is not a pass")
	if err := os.Remove(d.path("scenarios/slow.yaml")); err != nil {
		t.Fatal(err)
	}
	i.Click("Run the tests")
	i.See("#verdict", "1 passed, 1 failed")
	i.Click("Open its trace")
	i.See("#about", "Kept by the failed check scenario.wrong")
	i.See(".pane", "Turn 2", "echo one")
	i.Click("All sessions")
	i.See("table", "failed scenario.wrong")
	if err := os.Remove(d.path("scenarios/wrong.yaml")); err != nil {
		t.Fatal(err)
	}

	// A check that speaks to the brain directly keeps a trace alone.
	d.edit("agent.go", "config.SystemPrompt + skills", `"Be brief." + skills`)
	i.Click("Session")
	i.See("#conversation", "restarted the brain")
	i.Click("Checks")
	i.See("main", "The source has changed since this run began")
	i.Fill("Only these checks", "health, turn.config")
	i.Click("Strict")
	i.Click("Validate")
	i.See("#verdict", "1 warned", "validate --strict --only health")
	i.See(".breach", "turn.config", "Be brief.")
	i.Miss("main", "The source has changed")
	i.Audit("failed-check")
	i.Click("Open its trace")
	i.See("#conversation", "a trace and no conversation")
	i.Click("model")
	i.See(".prompt", "Be brief.")
	i.See(".call .warning", "not whole in this request")
	i.Audit("kept")
}

func TestInspectorShowsTheGrid(t *testing.T) {
	t.Parallel()
	d := starterDesk(t, "fake")
	d.edit("agent.go", "if len(results) > 0 {", "if len(results) > 0 && ctx.Err() == nil {")
	i := d.inspect()
	i.See("#welcome", "Send")
	i.Click("Checks")
	i.Fill("Only these checks", "deep.cancel")
	i.Click("Validate --deep")
	i.See("#verdict", "1 failed")
	i.See("#grid", "model:1", "tool:1", "cancel")
	i.See(`[title="cancel at tool:1:running"] .fail`, "A")
	i.See(`[title="cancel at model:1:asked"] .pass`, "✓")
	i.Audit("grid")
	i.Click("Open its trace")
	i.See(".refusal", "without tool_result blocks")
}
