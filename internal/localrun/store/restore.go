package store

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/problem"
)

// Restore makes home hold the last checkpoint's state directory and nothing
// else. Files that have not changed since stay where they are. No brain may be
// running.
func (w *Writer) Restore(home string) error {
	wanted := manifest{}
	for dir := contract.StateDirInHome; dir != "."; dir = path.Dir(dir) {
		wanted[dir] = entry{mode: fs.ModeDir}
	}
	for relative, e := range w.checkpoint {
		wanted[path.Join(contract.StateDirInHome, relative)] = e
	}
	if err := w.restore(home, wanted); err != nil {
		return problem.New(problem.Local, "restoring the state of session %s: %w", w.ID, err).
			Hint("check the disk's free space and the files in %s, or start a new session", w.Dir)
	}
	return nil
}

func (w *Writer) restore(home string, missing manifest) error {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	if err := prune(home, missing); err != nil {
		return err
	}
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	// In sorted order, a folder comes before what it holds.
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		if err := w.recreate(root, name, missing[name]); err != nil {
			return err
		}
	}
	return nil
}

// prune removes from home what the manifest does not want, and from the
// manifest what home already has.
func prune(home string, missing manifest) error {
	return filepath.WalkDir(home, func(file string, found fs.DirEntry, err error) error {
		if err != nil || file == home {
			return err
		}
		info, err := found.Info()
		if err != nil {
			return err
		}
		name := strings.TrimPrefix(file, home+"/")
		switch want := missing[name]; {
		case info.IsDir() && want.mode.IsDir():
			delete(missing, name)
			return os.Chmod(file, want.folderMode())
		case info.Mode().IsRegular() && want.stamp == stampOf(info):
			delete(missing, name)
			return nil
		case !info.IsDir():
			return os.Remove(file)
		}
		if err := fsutil.RemoveAll(file); err != nil {
			return err
		}
		return fs.SkipDir
	})
}

// folderMode keeps a folder open to its owner, who has to fill it.
func (e entry) folderMode() fs.FileMode { return e.mode.Perm() | 0o700 }

func (w *Writer) recreate(root *os.Root, name string, e entry) error {
	switch e.mode.Type() {
	case fs.ModeDir:
		return errors.Join(root.Mkdir(name, 0o700), root.Chmod(name, e.folderMode()))
	case fs.ModeSymlink:
		return root.Symlink(e.content, name)
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	// SDKs find the conversation to continue by its file's time.
	return errors.Join(w.objects().copyTo(file, e.content), file.Chmod(e.mode), file.Close(),
		root.Chtimes(name, time.Time{}, time.Unix(0, e.modified)))
}
