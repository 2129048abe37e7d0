// Package cache keeps what builds have made: blobs, JSON records and folders.
//
// Each item appears by a rename, so a build that is killed, or races another,
// leaves nothing half-made in sight. Any item may be missing, and its
// modification time is its last use.
package cache

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// format names the cache's folder. It changes with the bytes of a layer or the
// meaning of a record, so that no oc reads what another kind wrote.
const format = "v1"

// Kind is a class of items, and the name of their folder.
type Kind string

// Layers and Bases hold records, which refer to Blobs. The others hold folders:
// npm installs, layers that were unpacked to be run, and the root file systems
// that are made of hard links into those.
const (
	Blobs    Kind = "blobs"
	Layers   Kind = "layers"
	Bases    Kind = "bases"
	Installs Kind = "installs"
	Unpacked Kind = "unpacked"
	Roots    Kind = "roots"

	unfinished Kind = "tmp"
)

const lockPoll = 20 * time.Millisecond

// Cache is safe for concurrent use, by goroutines and by processes.
type Cache struct {
	dir  string
	lock *flock.Flock
}

// Dir is where the cache is under OC_HOME.
func Dir(home string) string { return filepath.Join(home, "cache") }

// Open returns the cache under OC_HOME. Nothing is pruned until Close.
func Open(ctx context.Context, home string) (*Cache, error) {
	c, err := locate(home)
	if err != nil {
		return nil, err
	}
	// With no other build about, what is unfinished was left by one that died.
	if alone, _ := c.lock.TryLock(); alone {
		if err := errors.Join(c.sweep(), c.lock.Unlock()); err != nil {
			return nil, err
		}
	}
	if _, err := c.lock.TryRLockContext(ctx, lockPoll); err != nil {
		return nil, fmt.Errorf("locking the build cache: %w", err)
	}
	return c, nil
}

func locate(home string) (*Cache, error) {
	dir := filepath.Join(Dir(home), format)
	for _, kind := range []Kind{Blobs, Layers, Bases, Installs, Unpacked, Roots, unfinished} {
		if err := os.MkdirAll(filepath.Join(dir, string(kind)), 0o700); err != nil {
			return nil, fmt.Errorf("creating the build cache: %w", err)
		}
	}
	dir, err := filepath.EvalSymlinks(dir)
	return &Cache{dir: dir, lock: flock.New(filepath.Join(Dir(home), "lock"))}, err
}

// Close lets the cache be pruned again.
func (c *Cache) Close() error { return c.lock.Close() }

func (c *Cache) path(kind Kind, key string) string { return filepath.Join(c.dir, string(kind), key) }

// use reports whether an item exists, and marks it as used now.
func use(path string) bool { return os.Chtimes(path, time.Time{}, time.Now()) == nil }

// Load decodes a record, and reports whether there was a sound one.
func (c *Cache) Load(kind Kind, key string, record any) bool {
	content, err := os.ReadFile(c.path(kind, key))
	return err == nil && json.Unmarshal(content, record) == nil && use(c.path(kind, key))
}

// Store writes a record.
func (c *Cache) Store(kind Kind, key string, record any) error {
	return c.write(func(file *os.File) (string, error) { return c.path(kind, key), json.NewEncoder(file).Encode(record) })
}

// write makes a file, and moves it to the path that fill returns. It does not
// sync: what a power cut damages is noticed when it is read.
func (c *Cache) write(fill func(*os.File) (path string, err error)) error {
	file, err := os.CreateTemp(c.path(unfinished, ""), "")
	if err != nil {
		return fmt.Errorf("writing to the build cache: %w", err)
	}
	path, err := fill(file)
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		os.Remove(file.Name())
	}
	return err
}

// Install is Folder for installed dependencies.
func (c *Cache) Install(key string, fill func(dir string) error) (string, error) {
	return c.Folder(Installs, key, fill)
}

// Folder returns the folder with the key, which fill makes if there is none.
// The path is free of symlinks.
func (c *Cache) Folder(kind Kind, key string, fill func(dir string) error) (string, error) {
	path := c.path(kind, key)
	if use(path) {
		return path, nil
	}
	dir, err := os.MkdirTemp(c.path(unfinished, ""), "")
	if err != nil {
		return "", fmt.Errorf("writing to the build cache: %w", err)
	}
	defer os.RemoveAll(dir)
	if err := fill(dir); err != nil {
		return "", err
	}
	// Another build may have finished the same folder first.
	if err := os.Rename(dir, path); err != nil && !use(path) {
		return "", err
	}
	return path, nil
}
