package store

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/translate"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newSession returns a session, a brain's home and the state directory in it.
func newSession(t testing.TB) (w *Writer, home, state string) {
	w, home = must(New(t.TempDir()).Create(t.Context(), Origin{Name: "test"})), t.TempDir()
	t.Cleanup(func() { w.Close() })
	if err := w.Restore(home); err != nil {
		t.Fatal(err)
	}
	return w, home, filepath.Join(home, contract.StateDirInHome)
}

func endTurn(w *Writer, home string) {
	must(w.EndTurn(must(w.Checkpoint(home, translate.Totals{})), Draft{Type: contract.EventTurnCompleted}))
}

// describe maps each path under dir to its mode and content, and a file's time.
func describe(t testing.TB, dir string) map[string]string {
	found := map[string]string{}
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == dir {
			return err
		}
		text := info.Mode().String()
		if info.Mode().IsRegular() {
			text += fmt.Sprintf(" %d %s", info.ModTime().Unix(), must(os.ReadFile(path)))
		} else if !info.IsDir() {
			text = "link to " + must(os.Readlink(path))
		}
		found[strings.TrimPrefix(path, dir+"/")] = text
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// scramble makes a few changes. Every file has the same size and time, so
// only its content tells one version from the next.
func scramble(random *rand.Rand, dir string) {
	names := []string{"a", "b", "é \n"}
	for range 6 {
		path := filepath.Join(dir, names[random.IntN(3)])
		if random.IntN(2) == 0 {
			path = filepath.Join(path, names[random.IntN(3)])
		}
		// A change that the tree's present shape does not allow is left out.
		switch random.IntN(7) {
		case 0:
			_ = os.RemoveAll(path)
		case 1:
			_ = os.MkdirAll(path, 0o750)
		case 2:
			_ = os.Symlink("/nowhere/at/all", path)
		case 3:
			_ = os.Chmod(path, 0o700)
		default:
			_ = os.WriteFile(path, fmt.Appendf(nil, "%04d", random.IntN(10000)), 0o640)
			_ = os.Chtimes(path, time.Time{}, time.Unix(1e9, 0))
		}
	}
}

func TestRestoreGivesBackTheLastCheckpoint(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	w, home, state := newSession(t)
	for round := range 150 {
		scramble(random, state)
		endTurn(w, home)
		want := describe(t, state)
		if round%3 == 0 {
			continue
		}
		scramble(random, state)
		scramble(random, home)
		w.checkpoint = must(loadManifest(t.Context(), w.db))
		if err := w.Restore(home); err != nil {
			t.Fatal(err)
		}
		if got := describe(t, state); !maps.Equal(got, want) || len(must(os.ReadDir(home))) != 1 {
			t.Fatalf("round %d: restored %q\nwant %q and nothing else in the home", round, got, want)
		}
	}
}

func TestDamagedCheckpointIsNotRestored(t *testing.T) {
	w, home, state := newSession(t)
	_ = os.WriteFile(filepath.Join(state, "journal"), []byte("whole"), 0o600)
	endTurn(w, home)
	_ = os.WriteFile(filepath.Join(string(w.objects()), w.checkpoint["journal"].content), []byte("wh"), 0o600)
	if err := w.Restore(t.TempDir()); err == nil || !strings.Contains(err.Error(), "is damaged") {
		t.Errorf("got %v", err)
	}
}

// BenchmarkUnchangedCheckpoint compares the end of a turn with a copy of the same 200 MB.
func BenchmarkUnchangedCheckpoint(b *testing.B) {
	w, home, state := newSession(b)
	content, random := make([]byte, 100<<10), rand.NewChaCha8([32]byte{})
	for i := range 2048 {
		must(random.Read(content))
		if err := os.WriteFile(filepath.Join(state, fmt.Sprint(i)), content, 0o600); err != nil {
			b.Fatal(err)
		}
	}
	endTurn(w, home)
	endTurn(w, home) // reads again the files that were written in the clock's last tick
	began := time.Now()
	if err := os.CopyFS(b.TempDir(), os.DirFS(state)); err != nil {
		b.Fatal(err)
	}
	copying := time.Since(began)
	for b.Loop() {
		endTurn(w, home)
	}
	b.ReportMetric(contract.Milliseconds(copying), "ms/copy")
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/copying.Seconds(), "of-a-copy")
}

func TestWhatIsCheckpointedComesBackHoweverDeep(t *testing.T) {
	w, home, state := newSession(t)
	root := must(os.OpenRoot(state))
	defer root.Close()
	// With the home in front, this is longer than a path may be.
	deepest := strings.Repeat(strings.Repeat("d", 63)+"/", maxPathBytes/64-1) + strings.Repeat("f", 64)
	if err := errors.Join(root.MkdirAll(filepath.Dir(deepest), 0o700), root.WriteFile(deepest, []byte("kept"), 0o600)); err != nil {
		t.Fatal(err)
	}
	endTurn(w, home)

	if err := root.WriteFile(deepest+"f", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := w.Checkpoint(home, translate.Totals{}); err == nil || !strings.Contains(err.Error(), "longer than 4096 bytes") {
		t.Errorf("a path past the limit gave %v", err)
	}
	for _, home := range []string{home, t.TempDir()} {
		if err := w.Restore(home); err != nil {
			t.Fatal(err)
		}
		restored := must(os.OpenRoot(filepath.Join(home, contract.StateDirInHome)))
		_, extra := restored.Stat(deepest + "f")
		if content := must(restored.ReadFile(deepest)); string(content) != "kept" || extra == nil {
			t.Errorf("got %q, and the later file: %v", content, extra)
		}
		restored.Close()
	}
}
