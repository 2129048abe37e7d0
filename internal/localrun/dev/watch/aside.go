package watch

import (
	"fmt"
	"hash/fnv"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/fsutil"
)

// SetAside names the files and folders that the caller reads itself. One may be hidden, outside the project, or empty for none.
func (w *Watcher) SetAside(paths ...string) {
	w.aside = nil
	for _, path := range paths {
		if path != "" {
			w.aside = append(w.aside, fsutil.RealPath(path))
		}
	}
	w.AsideStamp()
	maps.DeleteFunc(w.files, func(name string, _ stamp) bool {
		return slices.ContainsFunc(w.aside, func(dir string) bool { return dir != w.dir && strings.HasPrefix(filepath.Join(w.dir, name), dir+"/") })
	})
}

// AsideStamp watches what is set aside, and returns a number that changes when a file there is saved.
func (w *Watcher) AsideStamp() uint64 {
	const maxFolders = 1000
	sum, folders := fnv.New64a(), 0
	for _, root := range w.aside {
		// An editor replaces a file, and a folder may have yet to be made.
		_ = w.notify.Add(filepath.Dir(root))                                               // the caller reads it before each run anyway
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error { // as above
			switch {
			case err != nil:
				return err
			case path != root && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules" || slices.Contains(w.skip, path)):
				return fs.SkipDir
			case entry.IsDir():
				if folders++; folders > maxFolders {
					return fs.SkipAll
				}
				return w.notify.Add(path)
			case path != root && (isLitter(entry.Name()) || slices.Contains(w.skip, path)):
			default:
				if info, err := entry.Info(); err == nil {
					_, _ = fmt.Fprintln(sum, path, info.Size(), info.ModTime().UnixNano()) // a hash takes every write
				}
			}
			return nil
		})
	}
	return sum.Sum64()
}
