package main

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/testkit/browser"
)

// inspection is a running `oc runtime ui`, and a browser that has opened its address.
type inspection struct {
	*browser.Tab
	desk *desk
	oc   *running
	// address has the token, and origin has not.
	address, origin string
}

// starterDesk has a new project from a starter.
func starterDesk(t testing.TB, template string) *desk {
	d := &desk{TB: t, dir: filepath.Join(t.TempDir(), "reviewer"), home: t.TempDir()}
	d.env = testkit.Environ(t, d.home)
	create := d.command("init", d.dir, "--template", template)
	create.Dir = d.home
	if output, err := create.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return d
}

func (d *desk) read(name string) string {
	d.Helper()
	content, err := os.ReadFile(d.path(name))
	if err != nil {
		d.Fatal(err)
	}
	return string(content)
}

// edit saves a file with one text in place of another.
func (d *desk) edit(name, old, fresh string) {
	d.Helper()
	content := d.read(name)
	if !strings.Contains(content, old) {
		d.Fatalf("%s has no %q", name, old)
	}
	d.save(name, strings.Replace(content, old, fresh, 1))
}

// outlasting lets a command run on into the test's cleanup, so that the browser ends before its server.
type outlasting struct{ testing.TB }

func (outlasting) Context() context.Context { return context.Background() }

// serveInspector starts one with no browser.
func (d *desk) serveInspector(args ...string) *inspection {
	d.Helper()
	patient := *d
	patient.TB = outlasting{d.TB}
	i := &inspection{desk: d, oc: patient.start(append([]string{"ui", "--no-open"}, args...)...)}
	d.Cleanup(func() {
		if i.oc.cmd.ProcessState == nil {
			i.stop()
		}
	})
	i.oc.await("until Ctrl-C")
	found := regexp.MustCompile(`(?m)^(http://127\.0\.0\.1:\d+)/\?token=\w{26}$`).FindStringSubmatch(i.oc.String())
	if found == nil {
		d.Fatalf("there is no address in:\n%s", i.oc)
	}
	i.address, i.origin = found[0], found[1]
	return i
}

func (d *desk) inspect(args ...string) *inspection {
	d.Helper()
	testkit.Need(d, "chromium")
	i := d.serveInspector(args...)
	i.Tab = browser.Start(d.TB)
	i.Open(i.address)
	return i
}

func (i *inspection) stop() {
	i.desk.Helper()
	_ = i.oc.cmd.Process.Signal(os.Interrupt)
	i.oc.wantExit(0)
}

func (i *inspection) send(message string) {
	i.Helper()
	i.Fill("Message", message)
	i.Press("\r")
}

// turn sends a message, and waits for the turn with this number to end so.
func (i *inspection) turn(number int, message, ending string) {
	i.Helper()
	i.send(message)
	i.See(fmt.Sprint("#turn-", number, " .ending"), ending)
}

func (i *inspection) reload() {
	i.Helper()
	i.Open(i.Address())
}

func TestInspectorTalksToTheAgent(t *testing.T) {
	t.Parallel()
	d := starterDesk(t, "fake")
	i := d.inspect()
	i.See("#welcome", "Send your agent a message")
	i.See("#top", "Scripted model")
	i.Audit("welcome")
	if strings.Contains(i.Address(), "token") {
		t.Errorf("the address bar keeps the token: %s", i.Address())
	}

	i.Click("?Which branch?")
	i.See(".question", "Which branch?")
	i.See("#turn-1", "needs_input")
	i.turn(2, "main", "completed")
	i.See("#turn-2 .agent", "main")

	// The turn is on the page while it runs, and a draft outlasts the page's changes.
	i.send("!sleep 600")
	i.See("#turn-3", "sleep 600", "running bash")
	i.See(".bar.tool.open", "sleep 600")
	i.Fill("Message", "a draft")
	i.Audit("running")
	i.Click("Cancel the turn")
	i.See("#turn-3", "canceled")
	i.Click("Checks")
	i.Miss("button", "Send")
	i.Click("Session")
	if got := i.Value("Message"); got != "a draft" {
		t.Errorf("the draft is now %q", got)
	}

	i.Click("Faults")
	i.Choose("Fault", "crash")
	i.Choose("When", "the first")
	i.Audit("faults")
	i.turn(4, "!echo staged", "completed · 2 attempts")
	i.See("#turn-4", "injecting the fault: crash at tool:1:running", "brain_crashed")
	i.See("#waterfall", "Attempt 1", "Attempt 2")
	i.Audit("retried")

	i.send("!test -e tried || { touch tried; sleep 600; }")
	i.See("#turn-5", "running bash")
	i.desk.awaitFile("sessions/*/workspace/tried")
	i.Click("Faults")
	i.Click("Lose the box")
	i.See("#turn-5", "injecting the fault: lose-box", "completed · 2 attempts")
	i.Click("Faults")
	i.Click("Crash the brain")
	i.See("#conversation", "killed the brain")
	i.Miss("#conversation", "expected the first attempt")

	d.edit("agent.go", "system := config.SystemPrompt", "system := oops.SystemPrompt")
	i.See("#trouble", "did not load", "undefined: oops")
	i.Audit("failed-build")
	d.edit("agent.go", "oops.SystemPrompt", `"Be brief. " + config.SystemPrompt`)
	i.See("#conversation", "restarted the brain")
	i.Miss("#trouble", "did not load")
	i.turn(6, "again", "completed")
	i.Click("model")
	i.See(".prompt.new", "changed", "Be brief. You are a careful engineer")
	i.See(".gone", "1 part of the call before, now gone or changed")
	i.Click("Save as test")
	i.See("#scenario", "turn 4 took 2 attempts, and the scenario has only the last")
}

// awaitFile waits for a path under OC_HOME.
func (d *desk) awaitFile(pattern string) string {
	d.Helper()
	for giveUp, poll := time.After(2*time.Minute), time.Tick(10*time.Millisecond); ; {
		if found, _ := filepath.Glob(filepath.Join(d.ocHome(), pattern)); len(found) > 0 {
			return found[0]
		}
		select {
		case <-poll:
		case <-giveUp:
			d.Fatalf("%s never appeared", pattern)
		}
	}
}

func TestInspectorLetsTheUserPlayTheModel(t *testing.T) {
	t.Parallel()
	i := starterDesk(t, "fake").inspect()
	i.Click("Play the model")
	i.See(`[aria-pressed="true"]`, "Play the model")
	i.send("Count the files")
	i.See("#turn-1", "waiting on you")
	i.See(".call", "You are a careful engineer", "Count the files")
	i.Click("bash")
	i.Fill("command", "echo $((6*7))")
	i.Fill("timeout", "soon")
	i.Audit("held")
	i.Click("Send the reply")
	i.See("#refusal", `the timeout "soon" is no whole number`)
	i.Fill("timeout", "5")
	i.Click("Send the reply")

	i.See(".entry.new", "exit 0 42")
	i.Click("other")
	i.Fill("Tool", "write")
	i.Fill("Arguments, as JSON", `{"path": "n.txt", "content": "42"}`)
	i.Click("Send the reply")
	i.See(".entry.new", "n.txt")
	i.Fill("Reply", "There are 42.")
	i.Press("\r")
	i.See("#turn-1", "There are 42.", "completed")

	i.send("Fail")
	i.Click("error")
	i.Choose("Status", "402")
	i.Fill("Reason", "no credit left")
	i.Click("Send the reply")
	i.See("#turn-2", "no credit left", "Turn 2 error")

	// A request that is held while a message is being typed leaves that alone.
	i.Click("Play the model")
	i.See(`[aria-pressed="false"]`, "Play the model")
	i.send("!until test -e go; do sleep 0.05; done")
	i.See("#turn-3", "running bash")
	i.send("waits")
	i.See(".row.user", "waits queued")
	i.Click("New session")
	i.See("#refusal", "which would be lost")
	i.Click("Dismiss")
	i.Click("Play the model")
	i.See(`[aria-pressed="true"]`, "Play the model")
	i.Fill("Message", "!echo scr")
	testkit.WriteFiles(t, i.desk.awaitFile("sessions/*/workspace"), map[string]string{"go": ""})
	i.See(".reply", "You are the model")
	i.Press("ipted")
	i.Click("Play the model")
	i.See("#turn-4", "waits", "completed")
	i.Click("Play the model")
	i.See(`[aria-pressed="true"]`, "Play the model")

	// The script has its own place in the turn, and takes over a request that waits.
	i.Click("Send")
	i.Click("Let the script answer")
	i.See(".entry.new", "exit 0 scripted")
	i.Click("Play the model")
	i.See("#turn-5 .agent", "scripted")
	i.See("#turn-5", "completed")
}

func TestInspectorExplainsATurn(t *testing.T) {
	t.Parallel()
	d := starterDesk(t, "fake")
	d.edit("main.go", "func main() {", "func main() {\n\tprintln(\"the brain is up\")")
	i := d.inspect("--scenario", "scenarios/greeting.yaml")
	i.See("#turn-2", "The greeting is in greeting.txt", "completed")
	i.See("#waterfall", "brain its own time", "model calls write", "write greeting.txt", "bash tr a-z")
	i.Click("model calls bash")
	i.See(".call", "Tokens in", "Tokens out", "as in the call before", "You are a careful engineer", "6 on offer", `bash {"command":"tr a-z`)
	i.See(".entry.new", "Writing it.")
	i.Miss(".entry.new", "Write a greeting")
	i.Miss(".entry", "Write a greeting")
	i.Audit("model-call")
	i.Click("4 earlier parts")
	i.See(".entry", "Write a greeting")
	i.reload()
	i.See(`.bar[aria-current]`, "calls bash")
	if raw := browser.Eval[string](i.Tab, `fetch(document.querySelector(".call h3 a").href).then(r => r.text())`); !strings.Contains(raw, `"max_tokens": 8192`) {
		t.Errorf("the raw request is %.300s", raw)
	}

	// From the keyboard, the next call is one Tab away.
	browser.Eval[any](i.Tab, `document.querySelector(".bar[aria-current]").focus()`)
	i.Press("\t\r")
	i.See(".call", "command tr a-z A-Z < greeting.txt", "exit 0 HELLO, ADA")
	i.Audit("tool-call")
	browser.Eval[any](i.Tab, "history.back()")
	i.See(".call", "System prompt")

	i.Click("Steps")
	i.See(".records", "turn.request", `"subtype":"init"`, "model.reply", "tool.result")
	i.Audit("steps")
	i.Click("Log")
	i.See(".pane", "the brain is up")
	i.Audit("log")

	i.Fill("Search this session", "hello, ADA")
	i.Press("\r")
	i.See(".hits", "Turn 2 · tool.request Hello, Ada", "HELLO, ADA")
	i.Audit("search")
	i.reload()
	i.Click("Turn 2 · tool.result")
	i.See(".call", "HELLO, ADA")
	i.Fill("Search this session", "careful engineer")
	i.Press("\r")
	i.See(".hits", "model.request")

	d.edit("agent.go", `"tool_use_id": block["id"]`, `"tool_use_id": "toolu_wrong"`)
	i.See("#conversation", "restarted the brain")
	i.turn(3, "!true", "error")
	i.Click("See the request")
	i.See(".refusal", "A provider refuses this request, at messages.", "toolu_wrong", "fix")
	i.See(".entry.offends", "refused here")
	i.Miss(".entry.offends", "Write a greeting")
	i.Audit("refused")
}

func TestInspectorShowsTheFiles(t *testing.T) {
	t.Parallel()
	d := starterDesk(t, "fake")
	outside := filepath.Join(d.home, "outside")
	testkit.WriteFiles(t, outside, map[string]string{"private.txt": "not for the page"})
	i := d.inspect()
	i.turn(1, `!mkdir 'a b#?'; printf 'one\r\ntwo' > 'a b#?/ü&.txt'; printf '\xff\xfeh\0i\0' > wide.txt; printf 'ELF\0\1' > program; mkfifo pipe; `+
		"yes line | head -c 5000000 > long.txt; ln -s "+outside+" away; ln -s .. up; ln -s "+outside+"/private.txt link", "completed")
	i.Click("Files")
	i.See(".listing", "a b#?/", "5.0 MB")
	i.Audit("folder")
	i.Click("a b#?/")
	i.Click("ü&.txt")
	i.reload()
	i.See(".file", "one two")
	i.Audit("file")
	for name, shown := range map[string]string{
		"wide.txt": "hi", "program": "a binary file", "pipe": "a pipe", "long.txt": "only the start of the file. line line", "link": "does not follow it",
	} {
		i.Click("/workspace")
		i.Click(name)
		i.See(".pane", "/workspace/"+name)
		i.See(".pane", shown)
	}
	folder, _, _ := strings.Cut(i.Address(), "?")
	for _, path := range []string{"away/private.txt", "up/events.db", "../events.db", outside + "/private.txt"} {
		i.Open(folder + "?path=" + url.QueryEscape(path))
		i.See(".pane .problem", "")
		i.Miss("body", "not for the page")
	}
	i.Click("Last checkpoint")
	i.Click("journal")
	i.See(".pane", "state_dir/journal")
	browser.Eval[any](i.Tab, `document.querySelector(".listing a").click()`)
	i.See(".file", "mkfifo pipe")
}

func TestInspectorFindsAndFollowsSessions(t *testing.T) {
	t.Parallel()
	d := starterDesk(t, "fake")
	earlier := d.events("dev", "-m", "from before")[0].Session
	terminal := d.start("dev")
	terminal.send("typed in a terminal")
	terminal.await("completed")
	running := regexp.MustCompile(`ses_\w+`).FindString(terminal.String())
	i := d.inspect()
	i.See("#welcome", "Send")
	i.Click("All sessions")
	i.See("#"+running, "running in another oc")
	i.See("#"+earlier, "completed", "scripted")
	i.Audit("sessions")
	i.Click("reviewer 0.1.0 " + running)
	i.See("#about", "read-only")
	i.See("#top", "Scripted model")
	i.Miss("button", "Send")
	terminal.send("!echo followed")
	i.See("#turn-2", "followed", "completed")
	i.Audit("followed")
	if answer := i.post("/sessions/"+running+"/send", url.Values{"message": {"hi"}}); !strings.Contains(answer, "read-only") {
		t.Errorf("a message to it got %s", answer)
	}
	terminal.wantExit(0)

	// Both tabs show the one session, whichever drives it.
	i.Click("Continue here")
	i.turn(3, "in the first tab", "completed")
	second := &inspection{Tab: i.NewTab()}
	second.Open(i.Address())
	second.See("#conversation", "typed in a terminal", "in the first tab")
	second.turn(4, "in the second tab", "completed")
	i.See("#turn-4", "in the second tab")
	// A browser has six connections for all its tabs.
	for range 5 {
		second.AllowFailedRequests() // its session is removed below
		second = &inspection{Tab: i.NewTab()}
		second.Open(i.Address())
	}
	second.turn(5, "in the seventh", "completed")
	second.Click("New session")
	second.See("#welcome", "Send")
	i.See("#about", "Read-only")

	i.AllowFailedRequests()
	d.start("sessions", "rm", running).wantExit(0)
	i.See("main", "No such session")
}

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
	i.Audit("kept")
}

func TestInspectorShowsTheGrid(t *testing.T) {
	t.Parallel()
	i := newDesk(t, fmt.Sprintf("name: late\nversion: 0.1.0\ncontract_version: '1'\nsdk: claude\ncommand: [%q]\nenv: {QUIRKS: saves-opened-block}\n", buildTestBrain(t))).inspect()
	i.Click("Checks")
	i.Fill("Only these checks", "deep.cancel")
	i.Click("Validate --deep")
	i.See("#verdict", "1 failed")
	i.See("#grid", "model:1", "tool:1", "cancel")
	i.See(`[title="cancel at model:1:streaming"] .fail`, "A")
	i.See(`[title="cancel at model:1:asked"] .pass`, "✓")
	i.Audit("grid")
	i.Click("Open its trace")
	i.See(".refusal", "must be non-empty")
}

// The README's picture is this test's: OC_TEST_UPDATE=1 takes it again.
func TestInspectorPicture(t *testing.T) {
	t.Parallel()
	d := starterDesk(t, "fake")
	d.save("fixture/calc.py", "def mean(values):\n    return sum(values) / (len(values) - 1)\n")
	d.save("fixture/check.sh", "sleep 0.4\nif grep -q ' - 1' calc.py; then echo 'FAIL test_mean: 3.0 != 2.0'; exit 1; fi\necho '4 passed'\n")
	d.save("picture.yaml", `workspace: fixture
turns:
  - input: Why does the build fail?
    model:
      - {delay: 500ms, call: bash, args: {command: sh check.sh}}
      - {delay: 400ms, call: ask, args: {text: "mean() divides by one too few. Shall I fix it?"}}
  - input: Yes, and run the tests again
    model:
      - {delay: 450ms, call: read, args: {path: calc.py}}
      - {delay: 800ms, call: write, args: {path: calc.py, content: "def mean(values):\n    return sum(values) / len(values)\n"}}
      - {delay: 350ms, call: bash, args: {command: sh check.sh}}
      - {delay: 500ms, text: "Fixed. mean() now divides by the length, and all 4 tests pass."}
`)
	i := d.inspect("--scenario", "picture.yaml")
	i.See("#turn-2", "all 4 tests pass", "completed")
	i.Click("model Fixed.")
	i.See(".entry.new", "4 passed")
	if os.Getenv("OC_TEST_UPDATE") != "" {
		testkit.WriteFiles(t, testkit.Root(t), map[string]string{"docs/inspector.png": string(i.Poster())})
	}
}
