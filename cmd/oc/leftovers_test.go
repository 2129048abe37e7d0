package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/proc"
)

func (d *desk) ocHome() string { return proc.Getenv(d.env, "OC_HOME") }

var keptInHome = regexp.MustCompile(`^(sessions|projects|tmp|sessions/ses_\w+(/(events\.db|trace|trace\.index|lock|brain\.log|outputs|objects(/[0-9a-f]{64})?|(home|workspace)(/.*)?))?)$`)

// wantNoLeftovers fails for whatever is in OC_HOME that is no lasting part of a session, given all the stored events.
func (d *desk) wantNoLeftovers(stored []contract.Event) {
	d.Helper()
	outputs := map[string]bool{}
	for _, event := range stored {
		if ref := contract.BodyOf[contract.ExecCompleted](event).ContentRef; ref != "" {
			outputs[ref] = true
		}
	}
	err := filepath.WalkDir(d.ocHome(), func(path string, _ fs.DirEntry, err error) error {
		if name, inside := strings.CutPrefix(path, d.ocHome()+"/"); inside && !keptInHome.MatchString(name) && !outputs[path] {
			d.Errorf("%s was left behind", name)
		}
		delete(outputs, path)
		return err
	})
	if err != nil || len(outputs) > 0 {
		d.Errorf("the outputs %v are gone: %v", outputs, err)
	}
}

func (r *running) kill() {
	_ = r.cmd.Process.Kill()
	r.wantExit(-1)
}

func TestALaterRunRemovesWhatAKillLeft(t *testing.T) {
	t.Parallel()
	d := newDesk(t, puppetConfig)
	idle := d.start("dev")
	idle.await("ses_")
	busy := d.start("dev", "-m", "bash seq 20000 ; bash seq 90000; mkfifo written; cat written")
	busy.await("$ seq 90000")
	d.awaitFiles("sessions/*/outputs/*", 2)
	idle.kill()
	busy.kill()
	killed := d.events("sessions", "show", "last")

	later := d.events("dev", "-m", "text hi")
	d.wantNoLeftovers(append(killed, later...))
	if sessions, _ := os.ReadDir(filepath.Join(d.ocHome(), "sessions")); len(sessions) != 2 {
		t.Errorf("the sessions are %v, want the two that had a turn", sessions)
	}
}

// awaitFiles waits until oc has made so many files in OC_HOME.
func (d *desk) awaitFiles(pattern string, count int) {
	d.Helper()
	for giveUp, tick := time.After(2*time.Minute), time.Tick(time.Millisecond); ; {
		if found, _ := filepath.Glob(filepath.Join(d.ocHome(), pattern)); len(found) >= count {
			return
		}
		select {
		case <-tick:
		case <-giveUp:
			d.Fatalf("%s never appeared", pattern)
		}
	}
}

func TestValidateRemovesWhatAKilledOneLeft(t *testing.T) {
	t.Parallel()
	d := newDesk(t, strings.Replace(puppetConfig, "[puppet]", "[tail, -f, /dev/null]", 1))
	killed, alive := d.start("validate"), d.start("validate")
	d.awaitFiles("tmp/validate-*/*/brain.log", 1)
	d.awaitFiles("tmp/validate-*", 2)
	killed.kill()

	d.save("runtime.yaml", puppetConfig)
	d.start("validate", "--only", "health.ready").wantExit(0)
	if left, _ := filepath.Glob(filepath.Join(d.ocHome(), "tmp/*")); len(left) != 1 {
		t.Errorf("tmp holds %v, want only the folder of the validate that still runs", left)
	}
	alive.kill()
}

// A power cut can take SQLite's write-ahead log, which may hold every event of a session.
func TestASessionWhoseEventsAreAllLostKeepsItsFiles(t *testing.T) {
	t.Parallel()
	d := newDesk(t, puppetConfig)
	oc := d.start("dev", "--json", "-m", "bash echo precious > notes; seq 1000", "-m", "wait")
	oc.await(`"type":"turn.completed"`)
	oc.kill()
	sessions, _ := filepath.Glob(filepath.Join(d.ocHome(), "sessions/*"))
	if err := os.Truncate(filepath.Join(sessions[0], "events.db-wal"), 0); err != nil {
		t.Fatal(err)
	}

	d.events("dev", "-m", "text other")
	resumed := d.start("dev", "--session", filepath.Base(sessions[0]), "-m", "text astray")
	resumed.wantExit(1)
	resumed.await("has lost its turns")
	for _, pattern := range []string{"workspace/notes", "outputs/*"} {
		if found, _ := filepath.Glob(filepath.Join(sessions[0], pattern)); len(found) != 1 {
			t.Errorf("%s is gone", pattern)
		}
	}
}
