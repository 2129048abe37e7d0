package store

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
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
			Hint("check the files in %s, or start a new session", w.Dir)
	}
	return nil
}

func (w *Writer) restore(home string, missing manifest) error {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := prune(root, "", missing); err != nil {
		return err
	}
	// In sorted order, a folder comes before what it holds.
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		if err := w.recreate(root, name, missing[name]); err != nil {
			return err
		}
	}
	return nil
}

// prune removes from a folder what the manifest does not want, and from the
// manifest what the folder already has. It goes from folder to folder, since a
// whole path may be more than the system takes.
func prune(dir *os.Root, relative string, missing manifest) error {
	children, err := fs.ReadDir(dir.FS(), ".")
	if err != nil {
		return err
	}
	for _, child := range children {
		if err := pruneChild(dir, child.Name(), path.Join(relative, child.Name()), missing); err != nil {
			return err
		}
	}
	return nil
}

func pruneChild(dir *os.Root, name, relative string, missing manifest) error {
	info, err := dir.Lstat(name)
	if err != nil {
		return err
	}
	want := missing[relative]
	if info.Mode().IsRegular() && want.stamp == stampOf(info) {
		delete(missing, relative)
		return nil
	}
	if !info.IsDir() || !want.mode.IsDir() {
		return fsutil.RemoveIn(dir, name)
	}
	delete(missing, relative)
	if err := dir.Chmod(name, want.folderMode()); err != nil {
		return err
	}
	folder, err := dir.OpenRoot(name)
	if err != nil {
		return err
	}
	defer folder.Close()
	return prune(folder, relative, missing)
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
