package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/testkit"
)

const puppetConfig = "name: puppet\nversion: 0.1.0\ncontract_version: '1'\nsdk: claude\ncommand: [puppet]\n"

func TestDev(t *testing.T) { runStories(t, "dev", commands{"puppet-project": writePuppetProject}) }
func TestSessions(t *testing.T) {
	runStories(t, "sessions", commands{"puppet-project": writePuppetProject})
}

// writePuppetProject writes a runtime.yaml for the puppet, with its arguments as further lines.
func writePuppetProject(ts *testscript.TestScript, _ bool, lines []string) {
	ts.Check(os.WriteFile(ts.MkAbs("runtime.yaml"), []byte(puppetConfig+strings.Join(lines, "\n")), 0o600))
}

// desk is a project and a home, for tests that must watch oc while it runs.
type desk struct {
	testing.TB
	dir, home string
	env       []string
}

func newDesk(t testing.TB, config string) *desk {
	d := &desk{TB: t, dir: t.TempDir(), home: t.TempDir()}
	d.env = testkit.Environ(t, d.home)
	d.save("runtime.yaml", config)
	return d
}

// save renames into place, since a write can be seen as two changes.
func (d *desk) save(name, content string) {
	testkit.WriteFiles(d, d.dir, map[string]string{name + "~": content})
	if err := os.Rename(d.path(name+"~"), d.path(name)); err != nil {
		d.Fatal(err)
	}
}

func (d *desk) path(name string) string { return filepath.Join(d.dir, name) }

func (d *desk) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(d.Context(), "oc", append([]string{"runtime"}, args...)...)
	cmd.Dir, cmd.Env = d.dir, d.env
	return cmd
}

// events runs a command that must succeed, and returns the events that it prints.
func (d *desk) events(args ...string) []contract.Event {
	d.Helper()
	var stderr bytes.Buffer
	cmd := d.command(append(args, "--json")...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		d.Errorf("oc runtime %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return parseEvents(d, stdout)
}

// parseEvents ignores a last line that a kill cut short.
func parseEvents(t testing.TB, output []byte) (events []contract.Event) {
	t.Helper()
	for line := range bytes.Lines(output[:bytes.LastIndexByte(output, '\n')+1]) {
		var event contract.Event
		if err := json.Unmarshal(line, &event); err != nil {
			t.Errorf("%v in %.200s", err, line)
		}
		events = append(events, event)
	}
	return events
}

func agentTexts(events []contract.Event) (texts []string) {
	for _, event := range events {
		if event.Type == contract.EventAgentMessage && event.Level == contract.LevelProgress {
			texts = append(texts, contract.BodyOf[contract.Message](event).Text)
		}
	}
	return texts
}

// screen gathers a running program's output.
type screen struct {
	testing.TB
	mu      sync.Mutex
	text    []byte
	read    int
	changed chan struct{}
}

func newScreen(t testing.TB) *screen { return &screen{TB: t, changed: make(chan struct{}, 1)} }

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text = append(s.text, p...)
	select {
	case s.changed <- struct{}{}:
	default:
	}
	return len(p), nil
}

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.text)
}

// await waits for text to appear after whatever was awaited last.
func (s *screen) await(text string) {
	s.Helper()
	for giveUp := time.After(2 * time.Minute); ; {
		if i := strings.Index(s.String()[s.read:], text); i >= 0 {
			s.read += i + len(text)
			return
		}
		select {
		case <-s.changed:
		case <-giveUp:
			s.Fatalf("%q never appeared in:\n%s", text, s)
		}
	}
}

// running is an oc whose stdin stays open.
type running struct {
	*screen
	cmd   *exec.Cmd
	stdin io.WriteCloser
}

func (d *desk) start(args ...string) *running {
	d.Helper()
	r := &running{screen: newScreen(d), cmd: d.command(args...)}
	r.cmd.Stdout, r.cmd.Stderr = r.screen, r.screen
	r.stdin, _ = r.cmd.StdinPipe()
	if err := r.cmd.Start(); err != nil {
		d.Fatal(err)
	}
	d.Cleanup(func() { _ = r.cmd.Wait() })
	return r
}

func (r *running) send(line string) { _, _ = io.WriteString(r.stdin, line+"\n") }

func (r *running) wantExit(code int) {
	r.Helper()
	r.stdin.Close()
	if _ = r.cmd.Wait(); r.cmd.ProcessState.ExitCode() != code {
		r.Fatalf("oc ended with %v, want exit code %d:\n%s", r.cmd.ProcessState, code, r.screen)
	}
}

func TestLongLineArrivesWhole(t *testing.T) {
	t.Parallel()
	texts := agentTexts(newDesk(t, puppetConfig).events("dev", "--level", "progress", "-m", "megabytes 16 ; text after"))
	if len(texts) != 2 || texts[0] != strings.Repeat("x", 16<<20) {
		t.Errorf("got %d texts, or the first is not the 16 MB that were sent", len(texts))
	}
}

func TestLargeOutputIsKeptWhole(t *testing.T) {
	t.Parallel()
	events := newDesk(t, puppetConfig).events("dev", "-m", `call bash {"command":"printf x; yes é | head -n 50000 | tr -d '\\n'; echo oops >&2"}`)
	completed := events[slices.IndexFunc(events, func(e contract.Event) bool { return e.Type == contract.EventExecCompleted })]
	body := contract.BodyOf[contract.ExecCompleted](completed)
	kept, err := os.ReadFile(body.ContentRef)
	if want := "x" + strings.Repeat("é", 50000) + "\n[stderr]\noops\n"; err != nil || string(kept) != want || body.Bytes != int64(len(want)) {
		t.Errorf("kept %d bytes and reported %d, want %d: %v", len(kept), body.Bytes, len(want), err)
	}
	if want := "x" + strings.Repeat("é", 399); body.Summary != want {
		t.Errorf("summary = %q, want 400 characters", body.Summary)
	}
	forModel := agentTexts(events)[0]
	if len(forModel) > 34<<10 || strings.ContainsRune(forModel, '\uFFFD') || !strings.Contains(forModel, "bytes left out") || !strings.HasSuffix(forModel, "[stderr]\noops\n") {
		t.Errorf("the model got %d bytes, ending %q", len(forModel), forModel[len(forModel)-50:])
	}
}

func TestCtrlCCancelsAnUnattendedTurn(t *testing.T) {
	t.Parallel()
	d := newDesk(t, puppetConfig)
	oc := d.start("dev", "-m", "text waiting ; wait", "-m", "text never")
	oc.await("○ waiting")
	_ = oc.cmd.Process.Signal(os.Interrupt)
	oc.wantExit(130)
	events := d.events("sessions", "show", "last")
	if last := contract.BodyOf[contract.TurnCompleted](events[len(events)-1]); last.YieldReason != contract.YieldCanceled || len(agentTexts(events)) != 1 {
		t.Errorf("the session ends with %+v, after %q", last, agentTexts(events))
	}
}

func TestSavingSourceRestartsTheBrainOnce(t *testing.T) {
	t.Parallel()
	d := newDesk(t, puppetConfig+"build: sh build.sh\n")
	const goodBuild = "mkdir -p dist; date >> dist/brain.js; date >> bundle.bin\n"
	d.save("build.sh", goodBuild)
	d.save("src/agent.ts", "one")
	oc := d.start("dev")
	oc.send("tally memory ; tally ./notes.json")
	oc.await("✓ completed")

	d.save("src/agent.ts", "second")
	oc.await("src/agent.ts changed")
	oc.await("restarted the brain")
	oc.send("tally memory ; tally ./notes.json")
	oc.await("memory=2 resume=true")
	oc.await("✓ completed")

	d.save("build.sh", "echo type error; exit 1\n")
	oc.await("| type error")
	oc.await("the session is kept")
	oc.send("tally memory")
	oc.await("memory=3")
	oc.await("✓ completed")

	d.save("build.sh", goodBuild)
	oc.await("restarted the brain")
	d.save("runtime.yaml", puppetConfig+"build: sh build.sh\nagent: {max_turns: 7}\n")
	oc.send("request")
	oc.await(`"max_turns":7`)
	oc.wantExit(0)
	if builds, starts := strings.Count(oc.String(), "build: sh"), strings.Count(oc.String(), "restarted the brain"); builds != 5 || starts != 3 {
		t.Errorf("%d builds and %d restarts, want 5 and 3:\n%s", builds, starts, oc)
	}
}

func TestFollowAndTheOneWriter(t *testing.T) {
	t.Parallel()
	d := newDesk(t, puppetConfig)
	writer := d.start("dev")
	writer.send("text first")
	writer.await("✓ completed")

	follower := d.start("sessions", "show", "last", "--follow")
	follower.await("○ first")
	writer.send("text second ; wait")
	follower.await("○ second")

	for _, args := range [][]string{{"dev", "--session", "last", "-m", "text no"}, {"sessions", "rm", "last"}} {
		intruder := d.start(args...)
		intruder.wantExit(4)
		intruder.await("is in use by another oc")
	}

	_ = writer.cmd.Process.Kill()
	writer.wantExit(-1)
	d.events("dev", "--session", "last", "-m", "text third")
	follower.await("adapter_lost")
	follower.await("○ third")
	_ = follower.cmd.Process.Signal(os.Interrupt)
	follower.wantExit(130)
}
