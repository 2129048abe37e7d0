package main

import (
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// startOnTerminal runs oc as a person would. What is sent to it counts as typed.
func (d *desk) startOnTerminal(args ...string) *running {
	d.Helper()
	r := &running{screen: newScreen(d), cmd: d.command(args...)}
	r.cmd.Env = append(r.cmd.Env, "TERM=xterm", "NO_COLOR=1")
	terminal, err := pty.StartWithSize(r.cmd, &pty.Winsize{Rows: 24, Cols: 60})
	if err != nil {
		d.Fatal(err)
	}
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(r.screen, terminal)
	}()
	d.Cleanup(func() {
		_ = r.cmd.Wait()
		<-copied
		terminal.Close()
	})
	r.stdin = keyboard{terminal}
	return r
}

// keyboard cannot be closed: that would hang up on oc.
type keyboard struct{ io.Writer }

func (keyboard) Close() error { return nil }

func (r *running) press(keys string) { _, _ = io.WriteString(r.stdin, keys) }

// enter waits for the prompt, and then types a line.
func (r *running) enter(keys string) {
	r.Helper()
	r.await("› ")
	r.press(keys + "\r")
}

func TestPrompt(t *testing.T) {
	t.Parallel()
	const up, left, ctrlC = "\x1b[A", "\x1b[D", "\x03"
	d := newDesk(t, puppetConfig)
	oc := d.startOnTerminal("dev")
	oc.await("scripted model")

	oc.enter("tally cont" + left + left + "u")
	oc.await("count=1")
	oc.enter(up)
	oc.await("count=2")

	oc.enter("text 日🇯🇵語" + left + "\x7f本")
	oc.await("○ 日本語")

	oc.enter("wait")
	oc.await("waiting on the brain")
	oc.press(ctrlC)
	oc.await("✗ canceled")

	oc.enter("/he\t")
	oc.await("/lose-box [N]")
	oc.enter("/crsh")
	oc.await("did you mean /crash?")
	oc.enter("/log")
	oc.await("puppet is up")
	oc.enter("/shell")
	oc.await("a shell in hands")
	oc.press("echo $((6*7)) > answer; exit\r")
	oc.enter(`call read {"path":"answer"}`)
	oc.await("got 42")

	oc.enter("\x1b[200~text one\rtwo\x1b[201~")
	oc.await("○ one\r\n  two")

	oc.enter(`bash printf '\033]0;title\007\033[2J'`)
	oc.await(`\x1b]0;title\a\x1b[2J`)
	oc.await("› ")
	oc.press(ctrlC)
	oc.await("to continue")
	oc.wantExit(0)
	if strings.Contains(oc.String(), "\x1b]0;title") {
		t.Error("a command set the terminal's title")
	}

	again := d.startOnTerminal("dev", "--session", "last")
	again.enter(up)
	again.await("exit 0")
	again.enter("/quit")
	again.wantExit(0)
}

func TestPromptKeepsASessionThatOnlyHadAShell(t *testing.T) {
	t.Parallel()
	d := newDesk(t, puppetConfig)
	oc := d.startOnTerminal("dev")
	oc.enter("/shell")
	oc.await("a shell in hands")
	oc.press("echo $((6*7)) > answer; exit\r")
	oc.enter("/quit")
	oc.await("to continue")
	oc.wantExit(0)
	if got := agentTexts(d.events("dev", "--session", "last", "-m", `call read {"path":"answer"}`)); !strings.HasPrefix(got[0], "got 42") {
		t.Errorf("the agent read %q", got)
	}
}
