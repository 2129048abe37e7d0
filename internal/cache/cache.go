// Package cache keeps what builds have made: blobs, JSON records and folders.
//
// Each item appears by a rename, so a build that is killed, or races another,
// leaves nothing half-made in sight. Any item may be missing, and its
// modification time is its last use.
package cache

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/singleflight"

	"github.com/oc-runtime/oc/internal/fsutil"
)

// format names the cache's folder. It changes with the bytes of a layer or the
// meaning of a record, so that no oc reads what another kind wrote.
const format = "v1"

// Kind is a class of items, and the name of their folder.
type Kind string

// Layers and Bases hold records, which refer to Blobs, Comparisons those of which of a project's
// packages are as they were installed, and Reports how an image did in a push's checks. The others hold folders:
// installs, layers that were unpacked to be run, and the root file systems
// that are made of hard links into those.
const (
	Blobs       Kind = "blobs"
	Layers      Kind = "layers"
	Bases       Kind = "bases"
	Comparisons Kind = "comparisons"
	Reports     Kind = "reports"
	Installs    Kind = "installs"
	Unpacked    Kind = "unpacked"
	Roots       Kind = "roots"

	unfinished Kind = "tmp"
)

const lockPoll = 20 * time.Millisecond

// scratchPrefix starts the name of the folder in which one process makes its items.
const scratchPrefix = "run-"

// Cache is safe for concurrent use, by goroutines and by processes.
type Cache struct {
	// top holds a folder for each format, of which dir is this one's.
	top, dir string
	lock     *flock.Flock
	limit    int64
	// used holds the nameOf each item that this process has used.
	used sync.Map
	// downloads has those under way, by digest.
	downloads singleflight.Group

	mu sync.Mutex
	// scratch is nil until something is written, so a warm build needs no room.
	scratch *fsutil.Temp
}

// Dir is where the cache is under OC_HOME.
func Dir(home string) string { return filepath.Join(home, "cache") }

// Open returns the cache under OC_HOME, with the Limit that environ gives.
// Nothing is removed from it until Close.
func Open(ctx context.Context, home string, environ []string) (_ *Cache, err error) {
	c := locate(home)
	if c.limit, err = Limit(environ); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(c.top, 0o700); err != nil {
		return nil, fmt.Errorf("creating the build cache: %w", err)
	}
	if _, err := c.lock.TryRLockContext(ctx, lockPoll); err != nil {
		return nil, fmt.Errorf("locking the build cache: %w", err)
	}
	fsutil.SweepTemps(c.path(unfinished, ""), scratchPrefix)
	for _, kind := range []Kind{unfinished, Blobs, Layers, Bases, Comparisons, Reports, Installs, Unpacked, Roots} {
		if err := os.MkdirAll(c.path(kind, ""), 0o700); err != nil {
			return nil, errors.Join(fmt.Errorf("creating the build cache: %w", err), c.lock.Close())
		}
	}
	c.dir = fsutil.RealPath(c.dir)
	return c, nil
}

func locate(home string) *Cache {
	return &Cache{top: Dir(home), dir: filepath.Join(Dir(home), format), lock: flock.New(filepath.Join(Dir(home), "lock"))}
}

// Close lets the cache be pruned again. The last to close it, who can be in
// nobody's way, brings it within its limit. An error costs only space.
func (c *Cache) Close() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.lock.RLocked() {
		return nil
	}
	defer c.lock.Close()
	if c.scratch != nil {
		err = c.scratch.Remove()
	}
	if unlockErr := c.lock.Unlock(); unlockErr != nil {
		return errors.Join(err, unlockErr)
	}
	if alone, lockErr := c.lock.TryLock(); !alone {
		return errors.Join(err, lockErr)
	}
	return errors.Join(c.sweep(), c.trim())
}

func (c *Cache) path(kind Kind, key string) string { return filepath.Join(c.dir, string(kind), key) }

// use reports whether an item exists, and marks it as used now.
func (c *Cache) use(path string) bool {
	c.used.Store(nameOf(path), true)
	return os.Chtimes(path, time.Time{}, time.Now()) == nil
}

// draft returns a free path, at which an item can be made out of sight.
func (c *Cache) draft() (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.scratch == nil {
		scratch, err := fsutil.NewTemp(c.path(unfinished, ""), scratchPrefix)
		if err != nil {
			return "", fmt.Errorf("writing to the build cache: %w", err)
		}
		c.scratch = scratch
	}
	return filepath.Join(c.scratch.Dir, rand.Text()), nil
}

// publish moves a finished draft into sight.
func (c *Cache) publish(draft, path string, bytes int64) error {
	if err := c.count(bytes); err != nil {
		return fmt.Errorf("writing to the build cache: %w", err)
	}
	err := os.Rename(draft, path)
	// Another build may have finished the same folder first.
	if c.use(path) && errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// Load decodes a record, and reports whether there was a sound one.
func (c *Cache) Load(kind Kind, key string, record any) bool {
	content, err := os.ReadFile(c.path(kind, key))
	return err == nil && json.Unmarshal(content, record) == nil && c.use(c.path(kind, key))
}

// Store writes a record.
func (c *Cache) Store(kind Kind, key string, record any) error {
	return c.write(func(file *os.File) (string, error) { return c.path(kind, key), json.NewEncoder(file).Encode(record) })
}

// write makes a file, and moves it to the path that fill returns. It does not
// sync: what a power cut damages is noticed when it is read.
func (c *Cache) write(fill func(*os.File) (path string, err error)) error {
	draft, err := c.draft()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("writing to the build cache: %w", err)
	}
	defer os.Remove(draft) // Close takes what this cannot
	path, err := fill(file)
	info, statErr := file.Stat()
	if err := cmp.Or(err, statErr, file.Close()); err != nil {
		return err
	}
	return c.publish(draft, path, info.Size())
}

// Install is Folder for installed dependencies.
func (c *Cache) Install(key string, fill func(dir string) error) (string, error) {
	return c.Folder(Installs, key, fill)
}

// IsInstalled reports whether a path is inside a folder that Install returned.
func (c *Cache) IsInstalled(path string) bool {
	return strings.HasPrefix(path, c.path(Installs, "")+string(filepath.Separator))
}

// Folder returns the folder with the key, which fill makes if there is none.
// The path is free of symlinks.
func (c *Cache) Folder(kind Kind, key string, fill func(dir string) error) (string, error) {
	path := c.path(kind, key)
	if c.use(path) {
		return path, nil
	}
	draft, err := c.draft()
	if err != nil {
		return "", err
	}
	if err := os.Mkdir(draft, 0o700); err != nil {
		return "", fmt.Errorf("writing to the build cache: %w", err)
	}
	defer fsutil.RemoveAll(draft) // Close takes what this cannot
	if err := fill(draft); err != nil {
		return "", err
	}
	var bytes int64
	// A root's files are those of its layers, which are counted.
	if kind != Roots {
		if bytes, err = weigh(context.Background(), draft, map[uint64]bool{}); err != nil {
			return "", err
		}
	}
	return path, c.publish(draft, path, bytes)
}
