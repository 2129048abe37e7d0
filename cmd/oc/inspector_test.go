package main

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/testkit/browser"
)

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

	i.Click("Restart")
	i.See("#conversation", "restarted the brain")

	d.edit("agent.go", "system := config.SystemPrompt", "system := oops.SystemPrompt")
	i.See("#trouble", "did not load", "undefined: oops")
	i.Audit("failed-build")
	d.edit("agent.go", "oops.SystemPrompt", `"Be brief. " + config.SystemPrompt`)
	i.Miss("#trouble", "did not load")
	i.turn(6, "again", "completed")
	i.Click("model")
	i.See(".prompt.new", "changed", "Be brief. You are a careful engineer")
	i.See(".gone", "1 part of the call before, now gone or changed")
	i.Click("Save as test")
	i.See("#scenario", "turn 3 was canceled", "turn 5 took 2 attempts, and the scenario repeats only the last")
	if proposed := i.Value("Scenario"); !strings.Contains(proposed, "fault: {kind: crash, at: 'tool:1:running'}") {
		t.Errorf("the proposal lacks the staged fault:\n%s", proposed)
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
	i.Miss(".call", "not whole in this request")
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
	browser.Eval[any](i.Tab, `[...document.querySelectorAll("#turn-3 .row > a")].at(-1).click()`)
	i.See("#waterfall > [aria-current]:last-child", "refused")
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

// Each is two clicks from the first screen, of which one sends the message. A narrow window takes a third.
func TestInspectorShowsWhatIsWrongWithAClaudeAgent(t *testing.T) {
	t.Parallel()
	testkit.NeedSDKs(t)
	d := starterDesk(t, "claude")
	if err := os.Symlink(filepath.Join(os.Getenv("OC_TEST_PACKAGES"), "claude", "node_modules"), d.path("node_modules")); err != nil {
		t.Fatal(err)
	}
	d.edit("runtime.yaml", "setup: npm ci", "")
	d.edit("src/agent.ts", "prompt: config.system_prompt", `prompt: "You are a pirate."`)
	i := d.inspect()
	i.Look(browser.Narrow, "light")
	i.Click("Hello")
	i.See("#turn-1", "completed")
	i.Click("Turn 1")
	i.Click("model Hello")
	i.See(".prompt", "You are a pirate.")
	i.See(".call .warning", "not whole in this request")
	i.Audit("claude-prompt")

	d.edit("src/agent.ts", "query({ prompt,", `query({ prompt: (async function* (): any {
		yield { type: "user", message: { role: "user", content: [{ type: "text", text: prompt, annotations: [] }] } };
	})(),`)
	i.Click("New session")
	i.Click("Hello")
	i.Click("See the request")
	i.See(".refusal", "A provider refuses this request, at messages.0", "annotations")
	i.See(".entry.offends", "Hello")
	i.Audit("claude-refused")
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
