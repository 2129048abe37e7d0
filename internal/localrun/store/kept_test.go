package store

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/oc-runtime/oc/internal/testkit"
)

func TestAKeptSessionMovesWithItsOutputs(t *testing.T) {
	w, s := must(New(t.TempDir()).Create(t.Context(), Origin{Name: "own"})), New(t.TempDir())
	playTurn(t, w, "/home", "/home")
	check(w.Close())
	r := must(s.Read(t.Context(), must(s.Keep(t.Context(), w.Dir, "a.check", Origin{Name: "other"}))))
	defer r.Close()
	if wantOwnOutput(t, r); r.ID != w.ID || r.KeptFor != "a.check" || r.Origin.Name != "own" || exists(w.Dir) {
		t.Errorf("kept %+v", r)
	}
}

func TestKeepingARigRemovesOnlyTheOldestKeptSession(t *testing.T) {
	s, rig := New(t.TempDir()), t.TempDir()
	testkit.WriteFiles(t, rig, map[string]string{LogName: "why", ScratchName + "/socket": ""})
	testkit.WriteFiles(t, s.dir, map[string]string{"ses_users/" + LogName: ""})
	for age := range MaxKept {
		mark, then := fmt.Sprint("ses_", (age+3)%MaxKept, "/", keptName), time.Unix(int64(1e9-age), 0)
		testkit.WriteFiles(t, s.dir, map[string]string{mark: "old.check"})
		check(os.Chtimes(filepath.Join(s.dir, mark), then, then))
	}
	r := must(s.Read(t.Context(), must(s.Keep(t.Context(), rig, "a.check", Origin{Name: "given"}))))
	defer r.Close()
	if r.KeptFor != "a.check" || r.Origin.Name != "given" || !exists(filepath.Join(r.Dir, LogName)) || exists(filepath.Join(r.Dir, ScratchName)) {
		t.Errorf("kept %+v", r)
	}
	if ids := must(s.IDs()); len(ids) != MaxKept+1 || slices.Contains(ids, "ses_2") {
		t.Errorf("left %v", ids)
	}
}
