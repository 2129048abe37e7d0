// Package relocate fits a brain's state to another home. In production the home's path never
// changes, and SDKs rely on that: Claude names a folder after it, pi writes it into a file's header,
// and Codex into a database. From source, each session has a home of its own.
package relocate

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	_ "modernc.org/sqlite" // the driver
)

// maxFileBytes is the size of the largest text file that is rewritten.
const maxFileBytes = 256 << 20

var notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]`)

// State rewrites the files in dir, where moves maps each old path to its new one. It changes a value that
// starts with such a path, and leaves a sentence that mentions one, which is part of the conversation.
func State(ctx context.Context, dir string, moves map[string]string) error {
	moves = maps.Clone(moves)
	if maps.DeleteFunc(moves, func(from, to string) bool { return from == to }); len(moves) == 0 {
		return nil
	}
	var inNames, inText, paths []string
	for _, from := range slices.Sorted(maps.Keys(moves)) {
		to := moves[from]
		inNames = append(inNames, notAlphanumeric.ReplaceAllString(from, "-"), notAlphanumeric.ReplaceAllString(to, "-"),
			strings.ReplaceAll(from, "/", "-"), strings.ReplaceAll(to, "/", "-"))
		inText = append(inText, `"`+from+"/", `"`+to+"/", `"`+from+`"`, `"`+to+`"`, "\n"+from+"/", "\n"+to+"/")
	}
	names, texts := strings.NewReplacer(inNames...), strings.NewReplacer(inText...)
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) || err == nil && path == dir {
			return nil
		}
		if paths = append(paths, path); err == nil && entry.Type().IsRegular() {
			err = rewriteFile(ctx, path, texts, moves)
		} else if err == nil && entry.Type() == fs.ModeSymlink {
			err = rewriteLink(path, texts)
		}
		return cmp.Or(err, ctx.Err())
	})
	// What a folder holds is renamed before the folder.
	for _, path := range slices.Backward(paths) {
		if name := names.Replace(filepath.Base(path)); err == nil && name != filepath.Base(path) {
			err = os.Rename(path, filepath.Join(filepath.Dir(path), name))
		}
	}
	if err != nil {
		return fmt.Errorf("moving the state to a new home: %w", err)
	}
	return nil
}

// replace takes the start of the text for that of a line.
func replace(texts *strings.Replacer, text string) string { return texts.Replace("\n" + text)[1:] }

func rewriteLink(path string, texts *strings.Replacer) error {
	target, err := os.Readlink(path)
	if err != nil || replace(texts, target) == target {
		return err
	}
	return cmp.Or(os.Remove(path), os.Symlink(replace(texts, target), path))
}

func rewriteFile(ctx context.Context, path string, texts *strings.Replacer, moves map[string]string) error {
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
		_ = rewriteDatabase(ctx, path, moves) // one that needs an extension stays as it is, and dev says if that loses the conversation
	case !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0:
	default:
		if moved := replace(texts, string(content)); moved != string(content) {
			err = cmp.Or(os.Remove(path), os.WriteFile(path, []byte(moved), info.Mode().Perm()))
		}
	}
	// SDKs find the conversation to continue by its file's time.
	return cmp.Or(err, os.Chtimes(path, time.Time{}, info.ModTime()))
}

func rewriteDatabase(ctx context.Context, path string, moves map[string]string) (err error) {
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: "mode=rw&_pragma=trusted_schema(0)&_pragma=synchronous(OFF)"}).String())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	var statements string
	err = db.QueryRowContext(ctx, `SELECT coalesce(group_concat(format(
		'UPDATE "%w" SET "%w" = :to || substr("%w", length(:from) + 1) WHERE typeof("%w") = ''text'' AND instr("%w" || ''/'', :from || ''/'') = 1',
		t.name, c.name, c.name, c.name, c.name), char(31)), '') FROM pragma_table_list t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite_%'`).Scan(&statements)
	for statement := range strings.SplitSeq(statements, "\x1f") {
		for from, to := range moves {
			if err == nil && statement != "" {
				_, err = db.ExecContext(ctx, statement, sql.Named("from", from), sql.Named("to", to))
			}
		}
	}
	return err
}
