package main

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/oc-runtime/oc/internal/testkit"
)

func TestAWorkspaceThatWasCutShortIsNotResumed(t *testing.T) {
	t.Parallel()
	d, source := newDesk(t, puppetConfig), t.TempDir()
	testkit.WriteFiles(t, source, map[string]string{"a": "first", "b": "middle", "c": "last"})
	cutShort := func(args ...string) *running {
		// While a file is leased, whoever else opens it has to wait.
		leased, err := os.Open(filepath.Join(source, "b"))
		if err != nil {
			t.Fatal(err)
		}
		defer leased.Close()
		if _, err := unix.FcntlInt(leased.Fd(), unix.F_SETLEASE, unix.F_WRLCK); err != nil {
			testkit.Missing(t, "a file cannot be leased here: %v", err)
		}
		defer unix.FcntlInt(leased.Fd(), unix.F_SETLEASE, unix.F_UNLCK) // a child that is starting may share the file
		oc := d.start(append(args, "--workspace", source, "-m", "text never")...)
		d.awaitFiles("sessions/*/workspace/a", 1)
		oc.kill()
		resumed := d.start("dev", "--session", "last", "-m", "text astray")
		resumed.wantExit(1)
		resumed.await("has only a part of " + source)
		return resumed
	}
	cutShort("dev").await("start a new one")
	d.events("dev", "-m", "text first")
	cutShort("dev", "--session", "last").await("give --workspace again")

	d.events("dev", "--session", "last", "--workspace", source, "-m", "text copied")
	if got := agentTexts(d.events("dev", "--session", "last", "-m", `call bash {"command":"cat a b c"}`)); got[0] != "got exit 0\nfirstmiddlelast" {
		t.Errorf("the workspace holds %q", got)
	}
}
