package store

import (
	"context"
	"errors"
	"io/fs"
	"syscall"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/problem"
)

// unwritableError is why a session's folder takes no new file.
type unwritableError struct{ error }

func (e unwritableError) Unwrap() error { return e.error }

// explain gives a failure its real cause. Only for damage does it advise removing the session.
func (r *Reader) explain(doing string, err error) error {
	err = diagnose(r.Dir, err)
	failure := problem.New(problem.Local, "%s session %s: %w", doing, r.ID, err)
	switch code := sqliteCode(err); {
	case problem.HintOf(err) != "" || errors.Is(err, context.Canceled):
		return failure
	case code == sqlite3.SQLITE_BUSY:
		return failure.Hint("close the program that holds its %s, in %s", databaseName, r.Dir)
	case errors.As(err, new(*fs.PathError)) || code == sqlite3.SQLITE_IOERR || code == sqlite3.SQLITE_CANTOPEN || code == sqlite3.SQLITE_READONLY:
		return failure.Hint("check that you can read and write the files in %s", r.Dir)
	}
	return failure.Hint("it is damaged: its files are in %s, and `oc runtime sessions rm %s` removes them", r.Dir, r.ID)
}

// diagnose finds the system's error behind one of SQLite's, which hides it.
func diagnose(dir string, err error) error {
	switch sqliteCode(err) {
	case sqlite3.SQLITE_FULL:
		return unwritableError{&fs.PathError{Op: "write in", Path: dir, Err: syscall.ENOSPC}}
	case sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY:
		const moreThanOpeningTakes = 64 << 10
		if cause, ok := errors.AsType[syscall.Errno](fsutil.TryWriting(dir, moreThanOpeningTakes)); ok {
			return unwritableError{&fs.PathError{Op: "write in", Path: dir, Err: cause}}
		}
	}
	return err
}

// sqliteCode is the primary result code, or 0 for another kind of error.
func sqliteCode(err error) int {
	var failure interface{ Code() int }
	if errors.As(err, &failure) {
		return failure.Code() & 0xff
	}
	return 0
}
