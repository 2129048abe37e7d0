package registry

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/problem"
)

const (
	markerFile    = "oci-layout"
	layoutVersion = "1.0.0"
	lockFile      = ".oc-lock"
	partialPrefix = ".oc-partial-"
)

var partialPattern = regexp.MustCompile(`^` + regexp.QuoteMeta(partialPrefix))

type marker struct {
	Version string `json:"imageLayoutVersion"`
}

// checkFolder accepts a layout, an empty folder, or nothing at all.
func (l *layout) checkFolder() error {
	entries, err := os.ReadDir(l.dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return problem.New(problem.Local, "cannot use %s as an OCI layout: %w", l.dir, err).Hint("%s a folder that you can read, or a new one", l.choose)
	case slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == markerFile }):
		return l.checkMarker()
	}
	for _, entry := range entries {
		name := entry.Name()
		if !slices.Contains([]string{lockFile, ".DS_Store", "lost+found"}, name) && !strings.HasPrefix(name, partialPrefix) {
			return problem.New(problem.Local, "%s is not an OCI layout, and it holds other files, such as %s", l.dir, name).
				Hint("name a new or empty folder")
		}
	}
	return nil
}

func (l *layout) checkMarker() error {
	raw, err := os.ReadFile(filepath.Join(l.dir, markerFile))
	if err != nil {
		return err
	}
	var found marker
	if json.Unmarshal(raw, &found) != nil || found.Version != layoutVersion {
		return problem.New(problem.Local, "%s is an OCI layout of version %q, and this oc knows only %s", l.dir, found.Version, layoutVersion).
			Hint("upgrade oc, or name another folder")
	}
	return nil
}

func (l *layout) checkAccess(context.Context) error {
	if _, err := l.index(); err != nil {
		return err
	}
	for dir := l.dir; ; dir = filepath.Dir(dir) {
		if err := unix.Access(dir, unix.W_OK); !errors.Is(err, fs.ErrNotExist) {
			return l.unwritable(err)
		}
	}
}

func (l *layout) unwritable(err error) error {
	if err == nil {
		return nil
	}
	return problem.New(problem.Local, "cannot write to %s: %w", l.dir, err).Hint("%s a folder that you can write, on a disk with room", l.choose)
}

// create makes the folder a layout, if it is not one yet.
func (l *layout) create(ctx context.Context) error {
	l.creation.Lock()
	defer l.creation.Unlock()
	if l.created {
		return nil
	}
	if err := l.checkFolder(); err != nil {
		return err
	}
	if err := os.MkdirAll(l.dir, l.mode); err != nil {
		return l.unwritable(err)
	}
	fsutil.Sweep(l.dir, partialPattern)
	err := l.locked(ctx, func() error {
		// The marker comes first, so that what a kill leaves is still ours.
		if err := l.writeIfAbsent(markerFile, marker{layoutVersion}); err != nil {
			return err
		}
		index, err := l.index()
		if err != nil {
			return err
		}
		if err := l.writeIfAbsent(indexFile, index.IndexManifest); err != nil {
			return err
		}
		return l.unwritable(os.MkdirAll(filepath.Join(l.dir, "blobs", "sha256"), l.mode))
	})
	l.created = err == nil
	return err
}

func (l *layout) exclusively(ctx context.Context, change func() error) error {
	if err := l.create(ctx); err != nil {
		return err
	}
	return l.locked(ctx, change)
}

func (l *layout) locked(ctx context.Context, change func() error) error {
	lock := flock.New(filepath.Join(l.dir, lockFile), flock.SetPermissions(l.mode&0o666))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return l.unwritable(err)
	}
	defer lock.Close()
	l.forgetIndex()
	return change()
}

func (l *layout) writeIfAbsent(name string, value any) error {
	if _, err := os.Stat(filepath.Join(l.dir, name)); err == nil {
		return nil
	}
	return l.writeJSON(name, value)
}

func (l *layout) writeJSON(name string, value any) error {
	raw, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return l.write(bytes.NewReader(raw), filepath.Join(l.dir, name))
}

// write makes a file appear whole.
func (l *layout) write(content io.Reader, path string) error {
	partial, err := os.OpenFile(filepath.Join(l.dir, partialPrefix+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, l.mode&0o666)
	if err != nil {
		return l.unwritable(err)
	}
	defer os.Remove(partial.Name()) // the next writer sweeps what this cannot remove
	defer partial.Close()           // Sync has told of any fault
	claim, err := fsutil.Claim(partial.Name())
	if errors.Is(err, fsutil.ErrTaken) {
		return l.write(content, path)
	} else if err != nil {
		return l.unwritable(err)
	}
	defer claim.Close() // nothing was written through it
	if _, err := io.Copy(partial, content); err != nil {
		if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == partial.Name() {
			return l.unwritable(failure.Err)
		}
		return err
	}
	if err := partial.Sync(); err != nil {
		return l.unwritable(err)
	}
	return l.unwritable(os.Rename(partial.Name(), path))
}
