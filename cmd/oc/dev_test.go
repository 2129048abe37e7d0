package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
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
	runStories(t, "sessions", commands{"puppet-project": writePuppetProject, "keep-session": keepSession, "replace": replaceInFile})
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

func TestDevKeepsLargeOutputWhole(t *testing.T) {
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

func TestDevCancelsAnUnattendedTurnOnCtrlC(t *testing.T) {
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

func TestDevIsTheOneWriterAndCanBeFollowed(t *testing.T) {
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

func TestDevFinishesATurnThatNobodyReads(t *testing.T) {
	t.Parallel()
	d := newDesk(t, puppetConfig)
	id := d.events("dev", "-m", "text first")[0].Session
	follower := d.start("sessions", "show", id, "--follow", "--level", "user")
	follower.await("✓ completed")

	// Each text is more than a pipe holds, and together they are more than waits in memory.
	stalled := d.command("dev", "--session", id, "--json", "-m", "megabytes 1 ; megabytes 1 ; megabytes 1 ; texts 20")
	stdout, _ := stalled.StdoutPipe()
	if err := stalled.Start(); err != nil {
		t.Fatal(err)
	}
	follower.await("✓ completed")
	_ = follower.cmd.Process.Signal(os.Interrupt)

	output, err := io.ReadAll(stdout)
	if err := errors.Join(err, stalled.Wait()); err != nil {
		t.Fatal(err)
	}
	shown, stored := parseEvents(t, output), d.events("sessions", "show", id)
	if len(shown) == 0 || !reflect.DeepEqual(shown, stored[shown[0].Seq-1:]) || len(agentTexts(shown)) != 23 {
		t.Errorf("%d events were shown, with %d texts; they are not the turn's in the log", len(shown), len(agentTexts(shown)))
	}
}
