package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/oc-runtime/oc/internal/fsutil"
)

// Tidy removes what killed writers have left in their sessions, and those of
// their sessions in which nothing happened. It adds no event, so that the
// latest session stays the latest.
func (s Store) Tidy(ctx context.Context) error {
	fsutil.SweepTemps(s.dir, unfinishedPrefix)
	ids, err := s.IDs()
	for _, id := range ids {
		dir := filepath.Join(s.dir, id)
		if !exists(filepath.Join(dir, ScratchName)) || inUse(dir) {
			continue
		}
		// One that does not open is left as it is, and `sessions` says why.
		if w, openErr := s.Write(ctx, id); openErr == nil {
			err = errors.Join(err, w.Close())
		}
	}
	return err
}

// unusedName marks a session until something happens in it. An empty log does
// not prove that nothing did, since damage can empty one.
const unusedName = "unused"

// Unused reports whether Close would remove the session.
func (w *Writer) Unused() bool {
	return w.lastSeq == w.inherited && exists(filepath.Join(w.Dir, unusedName))
}

// Keep makes the session last, even with no event.
func (w *Writer) Keep() error { return os.RemoveAll(filepath.Join(w.Dir, unusedName)) }

// checkSound comes before tidy, which takes the log's word for what is needed.
func (w *Writer) checkSound(ctx context.Context) error {
	var finding string
	if err := w.db.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&finding); err != nil {
		return err
	}
	switch {
	case finding != "ok":
		return errors.New("its event log is malformed")
	case w.lastSeq > 0:
		return w.Keep() // a kill may have come straight after the first event
	case exists(string(w.objects())) || exists(filepath.Join(w.Dir, OutputsName)):
		return errors.New("its event log has lost its turns")
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// tidy removes the files that neither an event nor the checkpoint refers to.
func (w *Writer) tidy() error {
	w.objects().keepOnly(w.checkpoint)
	return errors.Join(w.tidyOutputs(), fsutil.KeepOnly(filepath.Join(w.Dir, ScratchName), nil))
}

func (w *Writer) tidyOutputs() error {
	dir := filepath.Join(w.Dir, OutputsName)
	if !exists(dir) {
		return nil
	}
	rows, err := w.db.Query("SELECT coalesce(body ->> 'content_ref', '') FROM events WHERE type = 'exec.completed'")
	if err != nil {
		return err
	}
	defer rows.Close()
	needed := map[string]bool{}
	for rows.Next() {
		var path string
		if err := rows.Scan(&path); err != nil {
			return err
		}
		needed[filepath.Base(path)] = true // OC_HOME may have moved since
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return fsutil.KeepOnly(dir, needed)
}
