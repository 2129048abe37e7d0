// Package relocate fits a brain's state to another home. In production the home's path never
// changes, and SDKs rely on that: Claude names a folder after it, pi writes it into a file's header,
// and Codex into a database. From source, each session has a home of its own.
package relocate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
	"unicode/utf8"
)

// maxFileBytes is the size of the largest text file that is rewritten.
const maxFileBytes = 256 << 20

// State rewrites the files in dir, where moves maps each old path to its new one. It changes a value that
// starts with such a path, and leaves a sentence that mentions one, which is part of the conversation.
func State(ctx context.Context, dir string, moves map[string]string) error {
	moves = maps.Clone(moves)
	if maps.DeleteFunc(moves, func(from, to string) bool { return from == to }); len(moves) == 0 {
		return nil
	}
	m := newMover(moves)
	var paths []string
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) || err == nil && path == dir {
			return nil
		}
		if paths = append(paths, path); err == nil && entry.Type().IsRegular() {
			err = m.rewriteFile(ctx, path)
		} else if err == nil && entry.Type() == fs.ModeSymlink {
			err = m.rewriteLink(path)
		}
		return cmp.Or(err, ctx.Err())
	})
	// What a folder holds is renamed before the folder.
	for _, path := range slices.Backward(paths) {
		moved := filepath.Join(filepath.Dir(path), m.name(filepath.Base(path)))
		if _, taken := os.Lstat(moved); err == nil && moved != path && taken != nil {
			err = os.Rename(path, moved)
		}
	}
	if err != nil {
		return fmt.Errorf("moving the state to a new home: %w", err)
	}
	return nil
}

func (m mover) rewriteLink(path string) error {
	target, err := os.Readlink(path)
	if err != nil {
		return err
	}
	moved := m.text(target)
	if !filepath.IsAbs(target) {
		moved = m.names(target)
	}
	if moved == target {
		return nil
	}
	return cmp.Or(os.Remove(path), os.Symlink(moved, path))
}

func (m mover) rewriteFile(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) { // a database's log, which closing that has removed
		return nil
	} else if err != nil || info.Size() > maxFileBytes {
		return err
	}
	content, err := os.ReadFile(path)
	switch {
	case err != nil:
		return err
	case bytes.HasPrefix(content, []byte("SQLite format 3\x00")):
		_ = m.rewriteDatabase(ctx, path) // one that needs an extension stays as it is, and dev says if that loses the conversation
	case !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0:
	default:
		if moved := m.text(string(content)); moved != string(content) {
			err = cmp.Or(os.Remove(path), os.WriteFile(path, []byte(moved), 0o600), os.Chmod(path, info.Mode().Perm()))
		}
	}
	// SDKs find the conversation to continue by its file's time.
	return cmp.Or(err, os.Chtimes(path, time.Time{}, info.ModTime()))
}
