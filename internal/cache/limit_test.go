package cache_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/testkit"
)

func limit(bytes int) string { return fmt.Sprint(cache.LimitVariable, "=", bytes) }

// folder uses an item that holds one file of a size.
func folder(t *testing.T, c *cache.Cache, kind cache.Kind, key string, size int) string {
	t.Helper()
	dir, err := c.Folder(kind, key, func(dir string) error { return os.WriteFile(filepath.Join(dir, "file"), make([]byte, size), 0o600) })
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func finish(t *testing.T, c *cache.Cache) {
	t.Helper()
	if err := c.Close(); err != nil {
		t.Fatal(err)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func measure(t *testing.T, home string) int64 {
	t.Helper()
	usage, err := cache.Measure(t.Context(), home)
	if err != nil {
		t.Fatal(err)
	}
	return usage.Bytes
}

func TestTheLeastRecentlyUsedGoFirst(t *testing.T) {
	testkit.Property(t, func(r *rapid.T) {
		home, most := t.TempDir(), rapid.IntRange(0, 2000).Draw(r, "limit")
		var byUse []string // what should be there, the last used last
		size := func(dirs []string) (total int) {
			for _, dir := range dirs {
				total += 100 * len(filepath.Base(dir))
			}
			return total
		}
		for _, build := range rapid.SliceOfN(rapid.SliceOfNDistinct(rapid.IntRange(1, 7), 0, 3, rapid.ID), 1, 6).Draw(r, "builds") {
			c, held := open(t, home, limit(most)), len(byUse)
			for _, n := range build {
				dir := folder(t, c, cache.Installs, strings.Repeat("k", n), 100*n)
				byUse = append(slices.DeleteFunc(byUse, func(other string) bool { return other == dir }), dir)
			}
			finish(t, c)
			before, warm := byUse, len(byUse) == held
			byUse = slices.DeleteFunc(slices.Clone(before), func(dir string) bool { return !exists(dir) })
			switch {
			case len(byUse) < len(build) || !slices.Equal(byUse, before[len(before)-len(byUse):]):
				r.Fatalf("of %q, it kept %q", before, byUse)
			case size(before) <= most && len(byUse) < len(before):
				r.Fatalf("%d bytes were within the limit", size(before))
			case size(byUse) > most && len(byUse) > len(build) && !warm:
				r.Fatalf("it stopped at %d bytes", size(byUse))
			}
		}
	})
}

func TestNothingGoesWhileTheCacheIsInUse(t *testing.T) {
	home := t.TempDir()
	running, building := open(t, home, limit(0)), open(t, home, limit(0))
	root, install := folder(t, running, cache.Roots, "a", 10), folder(t, building, cache.Installs, "b", 10)
	if finish(t, building); !exists(root) {
		t.Error("a running image lost its files")
	}
	if finish(t, running); exists(install) {
		t.Error("the last to close the cache left it over its limit")
	}
}

func TestHardLinksCountOnce(t *testing.T) {
	home := t.TempDir()
	run := func(name string, most int) (layer, root string) {
		c := open(t, home, limit(most))
		defer finish(t, c)
		layer = folder(t, c, cache.Unpacked, name, 1000)
		root, err := c.Folder(cache.Roots, name, func(dir string) error { return os.Link(layer+"/file", dir+"/file") })
		if err != nil {
			t.Fatal(err)
		}
		return layer, root
	}
	layer, root := run("old", 2000)
	if run("new", 2000); !exists(layer) || !exists(root) || measure(t, home) != 2000 {
		t.Errorf("two images that fit count as %d bytes", measure(t, home))
	}
	// A root keeps the bytes of a layer that has gone.
	if err := os.RemoveAll(layer); err != nil || measure(t, home) != 2000 {
		t.Errorf("without a layer, they count as %d bytes (%v)", measure(t, home), err)
	}
	if run("new", 1999); exists(root) || measure(t, home) != 1000 {
		t.Errorf("over the limit, %d bytes stay", measure(t, home))
	}
}

// A file that grows behind the cache's back shows whether it was looked at.
func TestOnlyABuildThatPassesTheLimitMeasuresTheCache(t *testing.T) {
	for name, most := range map[string]int{"within the limit": 1000, "with a project larger than the limit": 10} {
		home := t.TempDir()
		build := func(sizes ...int) {
			c := open(t, home, limit(most))
			for _, size := range sizes {
				folder(t, c, cache.Installs, fmt.Sprint(size), size)
			}
			finish(t, c)
		}
		build(100)
		testkit.WriteFiles(t, home, map[string]string{"cache/v1/installs/unseen/file": strings.Repeat("x", 5000)})
		if build(100); measure(t, home) != 5100 {
			t.Errorf("%s, a warm build measured the cache", name)
		}
		if build(100, 901); measure(t, home) != 1001 {
			t.Errorf("%s, a build that passed it left %d bytes", name, measure(t, home))
		}
	}
}

func TestACacheFromBeforeTheLimitOpensAndShrinks(t *testing.T) {
	home := t.TempDir()
	testkit.WriteFiles(t, home, map[string]string{
		"cache/lock": "", "cache/v1/installs/used/file": "1", "cache/v1/installs/idle/file": "22", "cache/v1/tmp/123/file": "333",
		"cache/notes/of/mine": "4444",
	})
	c := open(t, home, limit(2))
	folder(t, c, cache.Installs, "used", 100)
	if finish(t, c); measure(t, home) != 1 || !exists(home+"/cache/notes/of/mine") {
		t.Errorf("%d bytes stay, or a file that is not the cache's has gone", measure(t, home))
	}
}
