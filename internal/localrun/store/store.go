// Package store keeps local sessions on disk: a folder each, with an event log,
// a trace and the last checkpoint of the brain's state.
package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/problem"
)

const (
	sessionPrefix = "ses_"
	// unfinishedPrefix marks a session that is being made or removed.
	unfinishedPrefix = "tmp-"
	lockName         = "lock"
	// Latest stands for the ID of the session that was last written.
	Latest = "last"
)

// The folders of a session that the rig fills. Scratch lasts while a writer does.
const (
	WorkspaceName = "workspace"
	OutputsName   = "outputs"
	ScratchName   = "run"
	HomeName      = "home"
)

// LogName is the brain's log, and OlderLogName what that held before it began again.
const (
	LogName      = "brain.log"
	OlderLogName = LogName + ".1"
)

// NewID returns a random identifier with a prefix such as "evt_".
func NewID(prefix string) string { return prefix + strings.ToLower(rand.Text()[:16]) }

// Origin is what a session runs.
type Origin struct {
	Name    string       `json:"name"`
	Version string       `json:"version"`
	SDK     contract.SDK `json:"sdk"`
	// Dir is the project's folder, for a session from source.
	Dir string `json:"dir,omitempty"`
	// Image is a reference by digest, for a session from an image.
	Image string `json:"image,omitempty"`
	// Managed means that the session is on the platform's model credit.
	Managed bool `json:"managed,omitempty"`
	// Workspace is the folder that hands began with, if any.
	Workspace string `json:"workspace,omitempty"`
	// ForkOf is the session that this one began as a copy of.
	ForkOf string `json:"fork_of,omitempty"`
}

// Store is a folder of sessions.
type Store struct{ dir string }

// New returns the store under home, which need not exist yet.
func New(home string) Store { return Store{dir: filepath.Join(home, "sessions")} }

// IDs lists the sessions, in no useful order.
func (s Store) IDs() ([]string, error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var ids []string
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), sessionPrefix) {
			ids = append(ids, entry.Name())
		}
	}
	return ids, nil
}

// Resolve finds the session that a user means by an ID, the start of one, or Latest.
func (s Store) Resolve(ctx context.Context, name string) (string, error) {
	if name == Latest {
		return s.latest(ctx)
	}
	ids, err := s.IDs()
	if err != nil {
		return "", err
	}
	start := strings.TrimPrefix(name, sessionPrefix)
	ids = slices.DeleteFunc(ids, func(id string) bool { return start == "" || !strings.HasPrefix(id, sessionPrefix+start) })
	switch len(ids) {
	case 0:
		return "", noSession(name)
	case 1:
		return ids[0], nil
	}
	return "", problem.New(problem.Local, "%q is the start of %d sessions' IDs", name, len(ids)).Hint("give more of it, such as %s", ids[0])
}

func noSession(name string) error {
	return problem.New(problem.Local, "there is no session %q", name).Hint("`oc runtime sessions` lists them")
}

// Remove deletes a session that nobody is writing.
func (s Store) Remove(ctx context.Context, id string) error {
	lock, err := s.lock(ctx, id)
	if err != nil {
		return err
	}
	defer lock.Close()
	return s.remove(id)
}

// remove takes the session out of sight first, so that a removal cut short
// leaves none that opens with parts missing.
func (s Store) remove(id string) error {
	bin := filepath.Join(s.dir, fmt.Sprint(unfinishedPrefix, time.Now().UnixNano()))
	if err := os.Rename(filepath.Join(s.dir, id), bin); err != nil {
		return err
	}
	defer fsutil.SweepTemps(s.dir, unfinishedPrefix)
	return fsutil.RemoveAll(bin)
}

// lock makes this process the session's one writer. The kernel lets go of the
// lock when the process dies, so a killed writer blocks nobody.
func (s Store) lock(ctx context.Context, id string) (*flock.Flock, error) {
	// Someone who only looks whether the session is in use holds the lock for a moment.
	patience, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	lock := flock.New(filepath.Join(s.dir, id, lockName))
	_, err := lock.TryLockContext(patience, 10*time.Millisecond)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, problem.New(problem.Conflict, "session %s is in use by another oc", id).
			Hint("end that one first, or watch it with `oc runtime sessions show %s --follow`", id)
	case err != nil:
		return nil, fmt.Errorf("locking session %s: %w", id, err)
	}
	return lock, nil
}

func inUse(dir string) bool {
	lock := flock.New(filepath.Join(dir, lockName), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}
