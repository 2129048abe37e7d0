package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/oc-runtime/oc/internal/fsutil"
)

// Watch opens a session for reading, with all that is written to it from now on.
func (s Store) Watch(ctx context.Context, id string) (*Reader, error) { return s.open(ctx, id, shared) }

// Read opens a session to read what it holds now. Unlike Watch, it works on a
// full or read-only disk, so that a user can still choose what to remove.
func (s Store) Read(ctx context.Context, id string) (*Reader, error) {
	r, err := s.open(ctx, id, shared)
	if errors.As(err, new(unwritableError)) && pendingLog(filepath.Join(s.dir, id)) == nil {
		return s.open(ctx, id, frozen)
	}
	return r, err
}

// pendingLog is SQLite's log, if it has commits that the database itself may lack.
func pendingLog(dir string) fs.FileInfo {
	if info, err := os.Stat(filepath.Join(dir, databaseName+"-wal")); err == nil && info.Size() > 0 {
		return info
	}
	return nil
}

func (s Store) open(ctx context.Context, id string, mode access) (r *Reader, err error) {
	r = &Reader{ID: id, Dir: filepath.Join(s.dir, id), KeptFor: s.KeptFor(id)}
	if r.db, err = openDatabase(ctx, r.Dir, mode); err != nil {
		return nil, r.explain("cannot open", err)
	}
	var origin, created []byte
	if err = r.db.QueryRowContext(ctx, "SELECT origin, created FROM session").Scan(&origin, &created); err == nil {
		err = errors.Join(json.Unmarshal(origin, &r.Origin), r.Created.UnmarshalText(created))
	}
	if err != nil {
		return nil, errors.Join(r.explain("cannot open", err), r.db.Close())
	}
	return r, nil
}

// Create makes a new session. It appears whole and locked, or not at all.
func (s Store) Create(ctx context.Context, origin Origin) (*Writer, error) {
	return s.createWith(ctx, func(dir, _ string) error {
		if err := createDatabase(ctx, dir, origin); err != nil {
			return diagnose(dir, err)
		}
		return os.WriteFile(filepath.Join(dir, unusedName), nil, 0o600)
	})
}

// createWith has fill make the session's files in dir, which is then renamed to final.
func (s Store) createWith(ctx context.Context, fill func(dir, final string) error) (*Writer, error) {
	id := NewID(sessionPrefix)
	lock, err := s.create(ctx, id, fill)
	if err != nil {
		return nil, fmt.Errorf("creating a session: %w", err)
	}
	w, err := s.write(ctx, id, lock)
	if err != nil {
		return nil, errors.Join(err, s.remove(id))
	}
	return w, nil
}

func (s Store) create(ctx context.Context, id string, fill func(dir, final string) error) (lock *flock.Flock, err error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	temp, err := fsutil.NewTemp(s.dir, unfinishedPrefix)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, temp.Remove()) }()
	if err := fill(temp.Dir, filepath.Join(s.dir, id)); err != nil {
		return nil, err
	}
	if err := os.Mkdir(filepath.Join(temp.Dir, ScratchName), 0o700); err != nil {
		return nil, err
	}
	if lock, err = s.lock(ctx, filepath.Base(temp.Dir)); err != nil {
		return nil, err
	}
	if err := os.Rename(temp.Dir, filepath.Join(s.dir, id)); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// Write opens a session for writing. If another process has done so, the error is a Conflict.
func (s Store) Write(ctx context.Context, id string) (*Writer, error) {
	lock, err := s.lock(ctx, id)
	if err != nil {
		return nil, err
	}
	return s.write(ctx, id, lock)
}

func (s Store) write(ctx context.Context, id string, lock *flock.Flock) (w *Writer, err error) {
	w = &Writer{store: s, lock: lock}
	if w.Reader, err = s.Watch(ctx, id); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	if err = w.load(ctx); err == nil {
		err = w.checkSound(ctx)
	}
	if err == nil {
		err = errors.Join(w.tidy(), os.MkdirAll(filepath.Join(w.Dir, ScratchName), 0o700))
	}
	if err != nil {
		return nil, errors.Join(w.explain("cannot open", err), w.Reader.Close(), lock.Close())
	}
	return w, nil
}

// Close releases the session. One in which nothing happened is removed.
func (w *Writer) Close() error {
	defer w.lock.Close()
	if w.Unused() {
		return errors.Join(w.Reader.Close(), w.store.remove(w.ID))
	}
	if err := errors.Join(w.tidy(), w.Reader.Close()); err != nil {
		return w.explain("closing", err)
	}
	// Last, since it is how Tidy knows of a writer that did not get this far.
	return fsutil.RemoveAll(filepath.Join(w.Dir, ScratchName))
}
