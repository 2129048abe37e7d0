package cache_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/testkit"
)

func open(t *testing.T, home string, environ ...string) *cache.Cache {
	t.Helper()
	c, err := cache.Open(t.Context(), home, environ)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func store(t *testing.T, c *cache.Cache, content string) cache.Blob {
	t.Helper()
	blob, err := c.WriteBlob(func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return blob
}

func blobPath(blob cache.Blob) string { return "cache/v1/blobs/" + blob.Digest.Hex }

func TestDamageIsNoticed(t *testing.T) {
	home := t.TempDir()
	c := open(t, home)
	cut, flipped := store(t, c, "first"), store(t, c, "second")
	testkit.WriteFiles(t, home, map[string]string{blobPath(cut): "fi", blobPath(flipped): "sec0nd", "cache/v1/layers/key": `{"a":`})

	if c.Has(cut) || c.Load(cache.Layers, "key", &struct{}{}) {
		t.Error("an item that was cut short passes for whole")
	}
	content, err := c.OpenBlob(flipped)
	if err != nil {
		t.Fatal(err)
	}
	defer content.Close()
	if _, err := io.CopyN(io.Discard, content, flipped.Size); problem.KindOf(err) != problem.Transient || c.Has(flipped) {
		t.Errorf("reading a damaged blob gave %v, and it is still there: %v", err, c.Has(flipped))
	}
}

func TestLeftoversAreSweptButNotWhatIsBeingMade(t *testing.T) {
	home := t.TempDir()
	running := open(t, home)
	_, err := running.Install("key", func(dir string) error {
		testkit.WriteFiles(t, home, map[string]string{"cache/v1/tmp/run-1/half": "x", "cache/v1/tmp/2": "an older oc's, which claims nothing"})
		open(t, home).Close()
		if !exists(dir) || !exists(home+"/cache/v1/tmp/2") || exists(home+"/cache/v1/tmp/run-1") {
			t.Error("a running build lost its files, or a dead one's are still there")
		}
		return nil
	})
	running.Close()
	if left, _ := os.ReadDir(home + "/cache/v1/tmp"); len(left) > 0 || err != nil {
		t.Errorf("with no build running, %v is left (%v)", left, err)
	}
}

func TestInstallIsWholeOrAbsent(t *testing.T) {
	c := open(t, t.TempDir())
	fill := func(content string) func(string) error {
		return func(dir string) error { return os.WriteFile(filepath.Join(dir, "a"), []byte(content), 0o600) }
	}
	failure := errors.New("npm failed")
	if _, err := c.Install("key", func(dir string) error { return errors.Join(fill("half")(dir), failure) }); !errors.Is(err, failure) {
		t.Fatalf("got %v", err)
	}
	dir, err := c.Install("key", func(dir string) error {
		_, err := c.Install("key", fill("the rival's"))
		return errors.Join(err, fill("ours")(dir))
	})
	if content, _ := os.ReadFile(filepath.Join(dir, "a")); string(content) != "the rival's" || err != nil {
		t.Errorf("got %q, %v", content, err)
	}
}

func TestPruneWaitsForBuildsAndKeepsWhatIsInUse(t *testing.T) {
	home := t.TempDir()
	building := open(t, home)
	idle, used := store(t, building, "idle"), store(t, building, "in use")
	for _, blob := range []cache.Blob{idle, used} {
		if err := os.Chtimes(filepath.Join(home, blobPath(blob)), time.Time{}, time.Now().Add(-48*time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	removed, err := cache.Prune(t.Context(), home, 24*time.Hour, func() {
		building.Has(used)
		building.Close()
	})
	if want := (cache.Usage{Layers: 1, Bytes: idle.Size}); removed != want || err != nil {
		t.Errorf("removed %+v (%v), want %+v", removed, err, want)
	}
	if c := open(t, home); c.Has(idle) || !c.Has(used) {
		t.Error("the wrong blob was removed")
	}
}
