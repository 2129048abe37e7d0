package main

import (
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/oc-runtime/oc/internal/testkit"
)

func TestNoProcessSurvivesOC(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "setsid")
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			// The brain, behind a wrapper, holds a FIFO open, and so does a daemon
			// that it starts. Its reader sees the end only when all are gone.
			d := newDesk(t, strings.Replace(puppetConfig, "[puppet]", `[sh, -c, "trap '' TERM HUP; exec 3>held; puppet; exit"]`, 1))
			for _, name := range []string{"held", "never"} {
				if err := syscall.Mkfifo(d.path(name), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			held, err := os.OpenFile(d.path("held"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
			if err != nil {
				t.Fatal(err)
			}
			defer held.Close()
			oc := d.start("dev", "-m", "daemon never ; text hanging ; hang")
			oc.await("○ hanging")

			_ = oc.cmd.Process.Signal(signal)
			_ = held.SetReadDeadline(time.Now().Add(time.Minute))
			if _, err := io.ReadAll(held); err != nil {
				t.Errorf("a process is still there: %v", err)
			}
		})
	}
}
