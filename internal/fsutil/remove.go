package fsutil

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// RemoveAll removes a folder that a brain or a command wrote to, whatever modes they left in it.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	dir = filepath.Clean(dir)
	parent, err := os.OpenRoot(filepath.Dir(dir))
	if err != nil {
		return err
	}
	defer parent.Close()
	return RemoveIn(parent, filepath.Base(dir))
}

// KeepOnly empties a folder, if there is one, of all but the needed names.
func KeepOnly(dir string, needed map[string]bool) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if !needed[entry.Name()] {
			err = errors.Join(err, RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

// RemoveIn is RemoveAll for a name under root.
func RemoveIn(root *os.Root, name string) error {
	if info, err := root.Lstat(name); err == nil && info.IsDir() {
		unlock(root, name)
	}
	return root.RemoveAll(name)
}

// unlock opens a tree's folders to their owner.
func unlock(root *os.Root, name string) {
	_ = root.Chmod(name, 0o700) // a failure shows when the folder is removed
	folder, err := root.OpenRoot(name)
	if err != nil {
		return
	}
	defer folder.Close()
	entries, _ := fs.ReadDir(folder.FS(), ".") // a failure shows when the folder is removed
	for _, entry := range entries {
		if entry.IsDir() {
			unlock(folder, entry.Name())
		}
	}
}
