package cache

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/oc-runtime/oc/internal/fsutil"
)

// Prune removes what no build has used for a while, and says how much that
// was. If builds are running it calls onWait, and waits for them. It needs no
// room on the disk.
func Prune(ctx context.Context, home string, unusedFor time.Duration, onWait func()) (Usage, error) {
	c := locate(home)
	if entries, err := os.ReadDir(c.top); len(entries) == 0 {
		return Usage{}, unlessGone(err)
	}
	defer c.lock.Close()
	alone, err := c.lock.TryLock()
	if err == nil && !alone {
		onWait()
		_, err = c.lock.TryLockContext(ctx, lockPoll)
	}
	if err != nil {
		return Usage{}, fmt.Errorf("locking the build cache: %w", err)
	}
	items, err := c.survey(ctx)
	if err != nil {
		return Usage{}, err
	}
	if err := errors.Join(c.dropTally(), c.sweep()); err != nil {
		return Usage{}, err
	}
	var removed Usage
	for _, item := range items {
		if item.kind != unfinished && unusedFor > 0 && time.Since(item.used) < unusedFor {
			continue
		}
		if err := c.remove(item); err != nil {
			return removed, fmt.Errorf("pruning the build cache: %w", err)
		}
		removed.add(item)
	}
	return removed, nil
}

// remove takes a folder out of sight first, since half of one would pass for a whole one.
func (c *Cache) remove(item item) error {
	if !item.folder || item.kind == unfinished {
		return fsutil.RemoveAll(item.path)
	}
	bin := c.path(unfinished, rand.Text())
	if err := os.MkdirAll(filepath.Dir(bin), 0o700); err != nil {
		return err
	}
	if err := os.Rename(item.path, bin); err != nil {
		return err
	}
	return fsutil.RemoveAll(bin)
}

// sweep removes what is unfinished. The caller has the cache to itself.
func (c *Cache) sweep() error {
	if err := fsutil.KeepOnly(c.path(unfinished, ""), nil); err != nil {
		return fmt.Errorf("cleaning the build cache: %w", err)
	}
	return nil
}
