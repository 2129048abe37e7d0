package store

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/testkit"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// playTurn has a brain note its home, and a command leave its output. The trace has the home as traced.
func playTurn(t *testing.T, w *Writer, home, traced string) {
	testkit.WriteFiles(t, w.Dir, map[string]string{
		filepath.Join(HomeName, contract.StateDirInHome, "cwd"): home + "/work", OutputsName + "/out": "long", WorkspaceName + "/notes": "mine",
	})
	added := must(w.Trace(trace.Options{}))
	added.BeginTurn(1, "turn_1")
	added.TurnRequest(must(contract.Encode(contract.TurnRequest{Config: contract.TurnConfig{StateDir: traced + "/" + contract.StateDirInHome}})))
	check(added.Close())
	must(w.Append(Draft{Type: contract.EventExecCompleted, Body: contract.ExecCompleted{ContentRef: filepath.Join(w.Dir, OutputsName, "out")}}))
	endTurn(w, filepath.Join(w.Dir, HomeName))
}

func wantOwnOutput(t *testing.T, r *Reader) {
	t.Helper()
	path := contract.BodyOf[contract.ExecCompleted](must(r.Event(t.Context(), 1))).ContentRef
	if _, err := os.Stat(path); err != nil || path != filepath.Join(r.Dir, OutputsName, "out") {
		t.Errorf("the output is at %s: %v", path, err)
	}
}

func wantHome(t *testing.T, w *Writer, want string) {
	t.Helper()
	restored := t.TempDir()
	check(w.Restore(restored))
	if got := must(os.ReadFile(filepath.Join(restored, contract.StateDirInHome, "cwd"))); string(got) != want+"/work" {
		t.Errorf("the state names %s, and the home is %s", got, want)
	}
}

func TestAForkIsACopyThatFitsItsOwnHome(t *testing.T) {
	s := New(must(filepath.EvalSymlinks(t.TempDir())))
	w := must(s.Create(t.Context(), Origin{Name: "old"}))
	// It ran in another folder, as a failed check's session does.
	playTurn(t, w, "/elsewhere/home", "/elsewhere/home")
	check(errors.Join(w.Close(), os.WriteFile(filepath.Join(w.Dir, keptName), []byte("a.check"), 0o600)))
	before := describe(t, w.Dir)

	fork := must(s.Fork(t.Context(), w.ID, Origin{Name: "new"}, false))
	if fork.Origin != (Origin{Name: "new", ForkOf: w.ID}) || fork.KeptFor != "" || fork.LastSeq() != 2 || !exists(filepath.Join(fork.Dir, WorkspaceName, "notes")) {
		t.Errorf("the fork is %+v, with %d events", fork.Reader, fork.LastSeq())
	}
	wantOwnOutput(t, fork.Reader)
	wantHome(t, fork, filepath.Join(fork.Dir, HomeName))
	// A turn in which no brain starts posts nothing, so the trace still names the first home.
	must(fork.Append(Draft{Type: contract.EventTurnCompleted}))
	check(fork.Close())

	boxed := must(s.Fork(t.Context(), fork.ID, Origin{Image: "image"}, true))
	wantHome(t, boxed, contract.BoxHome)
	check(boxed.Close())
	if ids := must(s.IDs()); len(ids) != 2 || slices.Contains(ids, boxed.ID) {
		t.Errorf("of a fork that was used and one that was not, these are left: %v", ids)
	}
	if after := describe(t, w.Dir); !maps.Equal(after, before) {
		t.Error("the original has changed")
	}
}

func TestAForkFindsAHomeThatTheTraceMasks(t *testing.T) {
	s := New(must(filepath.EvalSymlinks(t.TempDir())))
	w := must(s.Create(t.Context(), Origin{}))
	playTurn(t, w, filepath.Join(w.Dir, HomeName), "[env:PROJECTS]/home")
	if _, err := s.Fork(t.Context(), w.ID, Origin{}, false); problem.KindOf(err) != problem.Conflict {
		t.Errorf("a session in use gave %v", err)
	}
	check(w.Close())
	fork := must(s.Fork(t.Context(), w.ID, Origin{}, false))
	defer fork.Close()
	wantHome(t, fork, filepath.Join(fork.Dir, HomeName))
}
