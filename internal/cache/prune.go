package cache

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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

// Measure says how much the cache under OC_HOME holds.
func Measure(ctx context.Context, home string) (Usage, error) {
	c, err := Open(ctx, home)
	if err != nil {
		return Usage{}, err
	}
	defer c.Close()
	var usage Usage
	for _, item := range c.items() {
		usage.add(item)
	}
	return usage, nil
}

// Prune removes what no build has used for a while, and says how much that
// was. If builds are running it calls onWait, and waits for them.
func Prune(ctx context.Context, home string, unusedFor time.Duration, onWait func()) (Usage, error) {
	c, err := locate(home)
	if err != nil {
		return Usage{}, err
	}
	defer c.Close()
	if alone, _ := c.lock.TryLock(); !alone {
		onWait()
		if _, err := c.lock.TryLockContext(ctx, lockPoll); err != nil {
			return Usage{}, fmt.Errorf("locking the build cache: %w", err)
		}
	}
	var removed Usage
	for _, item := range c.items() {
		if info, err := os.Lstat(item); err != nil || unusedFor > 0 && time.Since(info.ModTime()) < unusedFor {
			continue
		}
		removed.add(item)
		if err := c.remove(item); err != nil {
			return removed, fmt.Errorf("pruning the build cache: %w", err)
		}
	}
	return removed, c.sweep()
}

// items lists every item, in this format's folder and in any other's.
func (c *Cache) items() []string {
	items, _ := fs.Glob(os.DirFS(filepath.Dir(c.dir)), "*/*/*") // the pattern is valid
	for i, item := range items {
		items[i] = filepath.Join(filepath.Dir(c.dir), item)
	}
	return items
}

// remove takes an item out of sight first, since half a folder would pass for a whole one.
func (c *Cache) remove(item string) error {
	bin, err := os.MkdirTemp(c.path(unfinished, ""), "")
	if err != nil {
		return err
	}
	if err := os.Rename(item, filepath.Join(bin, "item")); err != nil {
		return err
	}
	return os.RemoveAll(bin)
}

// sweep removes what is unfinished. The caller has the cache to itself.
func (c *Cache) sweep() error {
	leftovers, err := os.ReadDir(c.path(unfinished, ""))
	if err != nil {
		return err
	}
	for _, leftover := range leftovers {
		if err := os.RemoveAll(c.path(unfinished, leftover.Name())); err != nil {
			return fmt.Errorf("cleaning the build cache: %w", err)
		}
	}
	return nil
}

func (u *Usage) add(item string) {
	switch Kind(filepath.Base(filepath.Dir(item))) {
	case Blobs:
		u.Layers++
	case Installs:
		u.Installs++
	case Roots:
		u.Images++
		return // its bytes are those of the unpacked layers
	default:
	}
	// A running build may be moving things, so what cannot be seen counts as nothing.
	_ = filepath.Walk(item, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			u.Bytes += info.Size()
		}
		return nil
	})
}
