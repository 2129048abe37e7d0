package tree_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
	"github.com/oc-runtime/oc/internal/testkit"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func newFolder(t *testing.T, files map[string]string) string {
	t.Helper()
	parent, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	testkit.WriteFiles(t, parent+"/my projé", files)
	return parent + "/my projé"
}

func walk(t *testing.T, dir string, omit ...string) *tree.Tree {
	t.Helper()
	ignore, err := (&project.Project{Dir: dir}).LoadIgnore()
	must(t, err)
	found, err := tree.Walk(t.Context(), dir, tree.Rules{Ignore: ignore, Omit: omit})
	must(t, err)
	return found
}

func TestWalk(t *testing.T) {
	dir := newFolder(t, map[string]string{
		".ocignore": ".ocignore\ndocs\n!docs/api/keep.md\nlogs/*\n.env.test\n", "docs/a.md": "", "docs/api/keep.md": "", "logs/a": "",
		".env": "", ".env.test": "", ".git/HEAD": "", "node_modules/a/.npmrc": "", "node_modules/a/index.js": "",
		"run": "x", "private": "xy", "dist/out/image.tar": "", "old/oci-layout": "", "old/index.json": "",
	})
	must(t, os.Chmod(dir+"/run", 0o700|os.ModeSetuid), os.Chmod(dir+"/private", 0o600), os.Mkdir(dir+"/empty", 0o700), syscall.Mkfifo(dir+"/pipe", 0o600))

	found := walk(t, dir, "dist/out/image.tar")
	var listing []string
	for _, entry := range found.Entries {
		listing = append(listing, fmt.Sprint(entry.Mode, " ", entry.Size, " ", entry.Path))
	}
	want := [][]string{
		{
			"-rw-r--r-- 0 docs/api/keep.md", "drwxr-xr-x 0 empty", "drwxr-xr-x 0 logs",
			"-rw-r--r-- 0 node_modules/a/index.js", "-rw-r--r-- 2 private", "-rwxr-xr-x 1 run",
		},
		{".env", ".git"}, {"old"}, {"pipe"},
	}
	if diff := cmp.Diff(want, [][]string{listing, found.Defaults, found.Images, found.Special}); diff != "" {
		t.Error(diff)
	}
}

func TestSymlinks(t *testing.T) {
	dir := newFolder(t, map[string]string{"lib/a.js": "", "../outside": ""})
	must(t, os.Symlink("..", dir+"/lib/up"))
	for target, want := range map[string]string{
		"./a.js":                   "./a.js",
		"../missing":               "../missing",
		dir + "/lib/a.js":          "a.js",
		"../../my projé/lib/a.js":  "a.js",
		"../../outside":            "escapes",
		"up/../outside":            "escapes",
		dir + "-sibling/a.js":      "escapes",
		filepath.Dir(dir) + "/lib": "escapes",
	} {
		must(t, os.RemoveAll(dir+"/lib/link"), os.Symlink(target, dir+"/lib/link"))
		link := walk(t, dir).Entries.Find("lib/link")
		got := link.Link
		if link.Escapes {
			got = "escapes"
		}
		if got != want {
			t.Errorf("a link to %s: got %s, want %s", target, got, want)
		}
	}
}

func TestAFileThatChangesAfterItIsListedCannotBeRead(t *testing.T) {
	dir := newFolder(t, map[string]string{"a": "one"})
	entry := walk(t, dir).Entries[0]
	during := entry.Read(func(*os.File) error { return os.WriteFile(dir+"/a", []byte("longer"), 0o644) })
	before := entry.Read(func(*os.File) error {
		t.Error("content that was never listed was handed out")
		return nil
	})
	for _, err := range []error{during, before} {
		if problem.KindOf(err) != problem.Transient {
			t.Errorf("got %v, want a transient error", err)
		}
	}
}

func TestAWhiteoutNameIsRefused(t *testing.T) {
	_, err := tree.Walk(t.Context(), newFolder(t, map[string]string{"a/.wh.b": ""}), tree.Rules{})
	if err == nil || !strings.Contains(err.Error(), "a/.wh.b") {
		t.Errorf("got %v", err)
	}
}

func TestPackageOf(t *testing.T) {
	for name, want := range map[string]string{
		"src/a.js":                                     " false",
		"my_node_modules/a/b.js":                       " false",
		"node_modules/a/lib/b.js":                      "node_modules/a true",
		"node_modules/a":                               "node_modules/a true",
		"node_modules/@s/a/b.js":                       "node_modules/@s/a true",
		"node_modules/a/node_modules/b/c.js":           "node_modules/a/node_modules/b true",
		"node_modules/a/not_node_modules/b/c.js":       "node_modules/a true",
		"node_modules/.bin/a":                          " true",
		"node_modules/.pnpm/a@1/node_modules/a/b.js":   "node_modules/.pnpm/a@1/node_modules/a true",
		".yarn/cache/a-npm-1.zip":                      ".yarn/cache/a-npm-1.zip true",
		"venv/lib/python3.13/site-packages/httpx/a.py": "venv/lib/python3.13/site-packages/httpx true",
	} {
		if folder, dependency := tree.PackageOf(name); fmt.Sprint(folder, " ", dependency) != want {
			t.Errorf("%s: got %q, %v; want %q", name, folder, dependency, want)
		}
	}
}
