package hands

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/problem"
)

// CopyIn is CopyTree into a workspace, for a folder that the user has named.
func CopyIn(ctx context.Context, workspace, from string, skip ...string) error {
	if err := CopyTree(ctx, workspace, from, skip...); err != nil {
		return problem.New(problem.Local, "cannot copy %s into the workspace: %w", from, err).
			Hint("Give --workspace, or the scenario's `workspace:`, a folder whose files you can read.")
	}
	return nil
}

// CopyTree copies the folder from into another, over what is there, leaving
// out the skipped folders. Links stay links, and none is followed on either
// side. Sockets, FIFOs and devices are left out. The owner can always write to
// the folders of the copy.
func CopyTree(ctx context.Context, to, from string, skip ...string) error {
	source, skip := fsutil.RealPath(from), append([]string{to}, skip...)
	root, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer root.Close()
	var skipped []fs.FileInfo
	for _, folder := range skip {
		if info, err := os.Stat(folder); err == nil {
			skipped = append(skipped, info)
		}
	}
	return filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case slices.ContainsFunc(skipped, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
			return filepath.SkipDir
		case path == source && !info.IsDir():
			return errors.New("it is not a folder")
		case path == source:
			return nil
		}
		name, err := filepath.Rel(source, path)
		if err != nil {
			return err
		}
		return copyEntry(root, name, path, info)
	})
}

func copyEntry(root *os.Root, name, path string, info fs.FileInfo) error {
	mode := info.Mode()
	if mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
		return nil
	}
	existing, err := root.Lstat(name)
	merge := err == nil && existing.IsDir() && mode.IsDir()
	if err == nil && !merge {
		if err := fsutil.RemoveIn(root, name); err != nil {
			return err
		}
	}
	switch {
	case mode.IsRegular():
		return copyFile(root, name, path, info)
	case !mode.IsDir():
		target, err := os.Readlink(path)
		if err != nil {
			return err
		}
		return root.Symlink(target, name)
	case !merge:
		if err := root.Mkdir(name, 0o700); err != nil {
			return err
		}
	}
	return root.Chmod(name, mode.Perm()|0o700)
}

func copyFile(root *os.Root, name, path string, info fs.FileInfo) error {
	from, err := os.Open(path)
	if err != nil {
		return err
	}
	defer from.Close() // it is only read
	to, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	// Build tools go by modification times.
	return errors.Join(err, to.Chmod(info.Mode().Perm()), to.Close(), root.Chtimes(name, info.ModTime(), info.ModTime()))
}
