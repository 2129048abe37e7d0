package dev

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun/hands"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/problem"
)

// copyingName is a link in a session's folder to the source of a copy that has not finished.
const copyingName = "copying"

func (d *Driver) copyWorkspace(ctx context.Context, log *store.Writer) error {
	if d.options.Workspace == "" {
		return nil
	}
	mark := filepath.Join(log.Dir, copyingName)
	if err := os.Symlink(fsutil.RealPath(d.options.Workspace), mark); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := hands.CopyIn(ctx, d.Paths().Workspace, d.options.Workspace, d.options.Home); err != nil {
		return err
	}
	return os.Remove(mark)
}

// checkWorkspace keeps a session from going on with a part of its files.
func (d *Driver) checkWorkspace(log *store.Writer) error {
	source, err := os.Readlink(filepath.Join(log.Dir, copyingName))
	if errors.Is(err, fs.ErrNotExist) || d.options.Workspace != "" {
		return nil
	} else if err != nil {
		return err
	}
	failure := problem.New(problem.Local, "session %s has only a part of %s, since the copy did not finish", log.ID, source)
	if log.Unused() {
		return failure.Hint("it had no turn, so it is now removed; start a new one with --workspace")
	}
	return failure.Hint("give --workspace again to finish the copy, or give it an empty folder to go on with what is there")
}
