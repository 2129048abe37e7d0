package scenario

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/testkit"
)

func TestAddReplacesNothingAndLeavesNoLitter(t *testing.T) {
	const text = "turns:\n  - input: hi\n"
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"taken.YML": "as it was"})
	if err := os.Symlink(filepath.Join(dir, "elsewhere"), filepath.Join(dir, "link.yaml")); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{"taken": text, "link.yaml": text, "../up": text, ".hidden": text, "": text, "empty": "", "broken": "turns: [{inptu: hi}]"} {
		if _, err := Add(dir, name, content); err == nil || problem.HintOf(err) == "" {
			t.Errorf("%q was added, or refused with no hint: %v", name, err)
		}
	}
	var added atomic.Int32
	var racers sync.WaitGroup
	for range 8 {
		racers.Go(func() {
			if name, err := Add(dir, " prüfung.yaml ", "\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n")); err == nil && name == "prüfung" {
				added.Add(1)
			}
		})
	}
	racers.Wait()
	saved, _ := os.ReadFile(filepath.Join(dir, "prüfung.yaml"))
	if entries, _ := os.ReadDir(dir); added.Load() != 1 || string(saved) != text || len(entries) != 3 {
		t.Errorf("it was added %d times, as %q, among %v", added.Load(), saved, entries)
	}
}
