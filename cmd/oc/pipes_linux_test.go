package main

import (
	"bufio"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/oc-runtime/oc/internal/contract"
)

// startPiped leaves stdout for the test to read, or not.
func (d *desk) startPiped(args ...string) (*running, io.ReadCloser) {
	r := &running{screen: newScreen(d), cmd: d.command(args...)}
	r.cmd.Stderr = r.screen
	r.stdin, _ = r.cmd.StdinPipe()
	stdout, _ := r.cmd.StdoutPipe()
	if err := r.cmd.Start(); err != nil {
		d.Fatal(err)
	}
	return r, stdout
}

func TestFollowEndsWithItsReader(t *testing.T) {
	t.Parallel()
	d := newDesk(t, puppetConfig)
	last := len(d.events("dev", "-m", "text hi"))
	oc, stdout := d.startPiped("sessions", "show", "last", "--follow", "--json", "--after", strconv.Itoa(last-1))
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	stdout.Close()
	if oc.wantExit(141); oc.String() != "" {
		t.Errorf("it said %s", oc)
	}
}

func TestDevEndsInOrderWhenItsReaderGoes(t *testing.T) {
	t.Parallel()
	d := newDesk(t, puppetConfig)
	oc, stdout := d.startPiped("dev", "-m", "wait")
	stdout.Close()
	oc.wantExit(141)
	events := d.events("sessions", "show", "last")
	if last := contract.BodyOf[contract.TurnCompleted](events[len(events)-1]); last.YieldReason != contract.YieldCanceled {
		t.Errorf("the session ends with %+v", events[len(events)-1])
	}
}

func TestASecondSignalEndsAStalledOC(t *testing.T) {
	t.Parallel()
	for name, turn := range map[string]string{"during a turn": "pid ; megabytes 1 ; wait", "after it": "pid ; megabytes 1"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			oc, stdout := newDesk(t, puppetConfig).startPiped("dev", "-m", turn)
			var brain int
			lines := bufio.NewReader(stdout)
			for brain == 0 {
				line, err := lines.ReadString('\n')
				if err != nil {
					t.Fatal(err, oc)
				}
				brain, _ = strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(line, "○ pid")))
			}
			// Once the long text has begun, oc is in a write that cannot end.
			if _, err := lines.ReadString('x'); err != nil {
				t.Fatal(err)
			}
			// Two of one kind could merge on their way.
			_ = oc.cmd.Process.Signal(os.Interrupt)
			_ = oc.cmd.Process.Signal(syscall.SIGTERM)
			oc.wantExit(130)
			if syscall.Kill(brain, 0) == nil {
				t.Error("the brain is still there")
			}
		})
	}
}
