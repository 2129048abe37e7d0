package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/oc-runtime/oc/internal/fsutil"
)

// MaxKept is how many sessions of failed checks a store holds.
const MaxKept = 10

// keptName marks such a session, and holds the check's ID.
const keptName = "kept"

// KeptFor returns the check that a session was kept for, or nothing.
func (s Store) KeptFor(id string) string {
	check, _ := os.ReadFile(filepath.Join(s.dir, id, keptName)) // most have none
	return string(check)
}

// Keep moves a rig's folder, which nobody may be writing, into the store, and removes the oldest of such sessions.
// A folder that is no session yet becomes one with a trace and no events, and is given the origin.
func (s Store) Keep(ctx context.Context, dir, check string, origin Origin) (id string, err error) {
	if id = filepath.Base(dir); !strings.HasPrefix(id, sessionPrefix) {
		id, err = NewID(sessionPrefix), createDatabase(ctx, dir, origin)
	} else {
		err = pointOutputsAt(ctx, dir, filepath.Join(s.dir, id))
	}
	if err == nil {
		err = errors.Join(os.MkdirAll(s.dir, 0o700), os.WriteFile(filepath.Join(dir, keptName), []byte(check), 0o600), fsutil.RemoveAll(filepath.Join(dir, ScratchName)))
	}
	if err == nil {
		err = os.Rename(dir, filepath.Join(s.dir, id))
	}
	if err != nil {
		return "", fmt.Errorf("keeping the session of %s: %w", check, err)
	}
	s.pruneKept(ctx)
	return id, nil
}

// pruneKept leaves what it cannot remove for the next time.
func (s Store) pruneKept(ctx context.Context) {
	ids, _ := s.IDs() // see above
	since := map[string]time.Time{}
	ids = slices.DeleteFunc(ids, func(id string) bool {
		mark, err := os.Stat(filepath.Join(s.dir, id, keptName))
		if err == nil {
			since[id] = mark.ModTime()
		}
		return err != nil
	})
	slices.SortFunc(ids, func(a, b string) int { return since[b].Compare(since[a]) })
	for _, id := range ids[min(len(ids), MaxKept):] {
		_ = s.Remove(ctx, id) // see above
	}
}

// pointOutputsAt makes each content_ref of the session in dir name the folder that the session is about to have.
func pointOutputsAt(ctx context.Context, dir, final string) error {
	if !exists(filepath.Join(dir, OutputsName)) {
		return nil
	}
	db, err := connect(dir, shared)
	if err != nil {
		return err
	}
	// The inner expression is the path up to its last slash.
	_, err = db.ExecContext(ctx, `UPDATE events SET body = json_set(body, '$.content_ref', ? || substr(body ->> 'content_ref',
		length(rtrim(body ->> 'content_ref', replace(body ->> 'content_ref', '/', ''))))) WHERE type = 'exec.completed' AND body ->> 'content_ref' IS NOT NULL`,
		filepath.Join(final, OutputsName))
	return errors.Join(err, db.Close())
}
