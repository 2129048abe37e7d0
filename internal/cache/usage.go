package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"time"
)

// Usage counts what is in the cache.
type Usage struct {
	// Layers counts packed layers, those of base images included.
	Layers int `json:"layers"`
	// Installs counts installed trees of dependencies.
	Installs int `json:"installs"`
	// Images counts the images that were unpacked to be run.
	Images int   `json:"images"`
	Bytes  int64 `json:"bytes"`
}

func (u *Usage) add(item item) {
	u.Bytes += item.bytes
	switch item.kind {
	case Blobs:
		u.Layers++
	case Installs:
		u.Installs++
	case Roots:
		u.Images++
	default:
	}
}

// Measure says how much the cache under OC_HOME holds. It writes nothing.
func Measure(ctx context.Context, home string) (usage Usage, err error) {
	items, err := locate(home).survey(ctx)
	for _, item := range items {
		usage.add(item)
	}
	return usage, err
}

type item struct {
	path   string
	kind   Kind
	folder bool
	used   time.Time
	// ours says that this process has used it.
	ours bool
	// bytes leaves out the files that an item used later has links to. So it is
	// what removing this item frees, once those used earlier are gone.
	bytes int64
}

// formatPattern keeps oc off any other folder, should the cache's be shared.
var formatPattern = regexp.MustCompile(`^v\d+$`)

// survey lists the items of every format, the last used first, and this
// process's before all others. It looks at each file.
func (c *Cache) survey(ctx context.Context) ([]item, error) {
	items, err := list(c.top, 0)
	for i := range items {
		_, items[i].ours = c.used.Load(nameOf(items[i].path))
	}
	slices.SortFunc(items, func(a, b item) int {
		switch {
		case a.ours == b.ours:
			return b.used.Compare(a.used)
		case a.ours:
			return -1
		}
		return 1
	})
	linked := map[uint64]bool{}
	for i := 0; i < len(items) && err == nil; i++ {
		items[i].bytes, err = weigh(ctx, items[i].path, linked)
	}
	if err != nil {
		return nil, fmt.Errorf("measuring the build cache: %w", err)
	}
	return items, nil
}

// list goes down FORMAT/KIND/KEY.
func list(dir string, depth int) (items []item, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, unlessGone(err)
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case depth == 2:
			if info, err := entry.Info(); err == nil {
				items = append(items, item{path: path, kind: Kind(filepath.Base(dir)), folder: info.IsDir(), used: info.ModTime()})
			} else if unlessGone(err) != nil {
				return nil, err
			}
		case !entry.Type().IsRegular() && (depth == 1 || formatPattern.MatchString(entry.Name())):
			more, err := list(path, depth+1)
			if err != nil {
				return nil, err
			}
			items = append(items, more...)
		}
	}
	return items, nil
}

// weigh adds up the files under path. linked holds the inodes with several names that are counted already.
func weigh(ctx context.Context, path string, linked map[uint64]bool) (bytes int64, err error) {
	err = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		switch {
		case errors.Is(err, fs.ErrPermission):
			return nil // a folder that an install script has closed must not keep the cache from being pruned
		case err != nil || !info.Mode().IsRegular():
			return errors.Join(unlessGone(err), ctx.Err())
		}
		if stat := info.Sys().(*syscall.Stat_t); stat.Nlink > 1 {
			if linked[stat.Ino] {
				return nil
			}
			linked[stat.Ino] = true
		}
		bytes += info.Size()
		return nil
	})
	return bytes, err
}

// unlessGone allows for a running build, which moves things.
func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
