package hands

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/testkit"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// tree describes each file by its content, and each link by its target.
func tree(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if target, err := os.Readlink(filepath.Join(dir, name)); err == nil {
			files[name] = "-> " + target
			return nil
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(content)
		return err
	}))
	return files
}

func TestCopyIn(t *testing.T) {
	from, outside := t.TempDir(), t.TempDir()
	workspace := from + "/work"
	testkit.WriteFiles(t, outside, map[string]string{"secret": "dummy"})
	testkit.WriteFiles(t, from, map[string]string{
		"run.sh": "new", "src/é a": "a", "docs/b": "b", "was-folder": "c", ".oc/sessions": "private",
		"work/docs/kept": "kept", "work/was-folder/locked/x": "x",
	})
	must(t, os.Chmod(from+"/run.sh", 0o555), os.Symlink(outside, from+"/link"), syscall.Mkfifo(from+"/fifo", 0o600),
		// What hands may have left behind.
		os.Symlink(outside+"/secret", workspace+"/run.sh"), os.Symlink(outside, workspace+"/src"),
		os.Chmod(workspace+"/was-folder/locked", 0), os.Chmod(workspace+"/docs", 0o500))

	must(t, CopyIn(t.Context(), workspace, from, from+"/.oc"))

	want := map[string]string{"run.sh": "new", "src/é a": "a", "docs/b": "b", "docs/kept": "kept", "was-folder": "c", "link": "-> " + outside}
	if diff := cmp.Diff(want, tree(t, workspace)); diff != "" {
		t.Errorf("workspace (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(map[string]string{"secret": "dummy"}, tree(t, outside)); diff != "" {
		t.Errorf("outside (-want +got):\n%s", diff)
	}
	original, _ := os.Stat(from + "/run.sh")
	if copied, _ := os.Stat(workspace + "/run.sh"); copied.Mode() != 0o555 || !copied.ModTime().Equal(original.ModTime()) {
		t.Errorf("run.sh has mode %v and time %v", copied.Mode(), copied.ModTime())
	}
	wantError(t, CopyIn(t.Context(), workspace, from+"/missing"), "no such file")
	wantError(t, CopyIn(t.Context(), workspace, from+"/run.sh"), "not a folder")
}

// TestRemoveAll is here so that TestOrdinaryUser repeats it: modes do not stop root.
func TestRemoveAll(t *testing.T) {
	dir, outside := t.TempDir()+"/box", t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"a/b/file": ""})
	must(t, os.Symlink(outside, dir+"/a/link"), os.Chmod(outside, 0o500),
		os.Chmod(dir+"/a/b", 0o500), os.Chmod(dir+"/a", 0), os.Chmod(dir, 0))
	must(t, fsutil.RemoveAll(dir), fsutil.RemoveAll(dir))
	if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder is still there: %v", err)
	}
	if info, err := os.Stat(outside); err != nil || info.Mode().Perm() != 0o500 {
		t.Errorf("the link was followed: %v, %v", info, err)
	}
}
