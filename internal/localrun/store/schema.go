package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite" // the driver

	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/problem"
)

// FormatVersion covers a session's folder as a whole: its tables, its event
// bodies, its checkpoint and its trace. It is kept in the database's user_version.
const FormatVersion = 2

const databaseName = "events.db"

const schema = `
CREATE TABLE session (
	origin  TEXT NOT NULL,   -- JSON
	created TEXT NOT NULL,
	totals  TEXT NOT NULL    -- JSON: the translator's counts as of the checkpoint
);
CREATE TABLE events (
	seq        INTEGER PRIMARY KEY,
	id         TEXT NOT NULL,
	ts         TEXT NOT NULL,
	turn_id    TEXT NOT NULL,
	actor_id   TEXT NOT NULL,
	actor_type TEXT NOT NULL,
	type       TEXT NOT NULL,
	level      TEXT NOT NULL,
	body       TEXT NOT NULL
);
CREATE INDEX completed_turns ON events (seq) WHERE type = 'turn.completed';
CREATE TABLE checkpoint (
	path     BLOB PRIMARY KEY,
	mode     INTEGER NOT NULL, -- Go's fs.FileMode
	modified INTEGER NOT NULL, -- nanoseconds
	content  BLOB NOT NULL,    -- a file's SHA-256, which names it in objects/; a link's target
	stamp    TEXT NOT NULL     -- stat data under which the file need not be read again
);`

var (
	// errUnborn marks a folder in which an earlier oc was killed before the session existed.
	errUnborn = errors.New("it was never begun")
	errNoLog  = errors.New("its event log is missing or empty")
)

// access is how a database is opened.
type access string

const (
	// With shared, a commit outlives the process at once, and a power cut once the log has been synced.
	shared access = "mode=rw&_pragma=busy_timeout(10000)&_pragma=synchronous(NORMAL)"
	// frozen writes no file beside the database, and sees no later commit.
	frozen access = "mode=ro&immutable=1"
)

// connect opens the database in dir, which must exist.
func connect(dir string, mode access) (*sql.DB, error) {
	source := url.URL{Scheme: "file", Path: filepath.Join(dir, databaseName), RawQuery: string(mode)}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	return db, nil
}

func createDatabase(ctx context.Context, dir string, origin Origin) (err error) {
	encoded, err := json.Marshal(origin)
	if err != nil {
		return err
	}
	// SQLite would let others read a file that it made itself.
	if err := os.WriteFile(filepath.Join(dir, databaseName), nil, 0o600); err != nil {
		return err
	}
	db, err := connect(dir, shared)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	// There is nothing to lose yet, so none of this waits for the disk.
	if _, err := db.ExecContext(ctx, "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	return transact(ctx, db, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, fmt.Sprintf("%s PRAGMA user_version = %d", schema, FormatVersion)); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, "INSERT INTO session VALUES (?, ?, '{}')", string(encoded), timestamp(time.Now()))
		return err
	})
}

func openDatabase(ctx context.Context, dir string, mode access) (*sql.DB, error) {
	noLog := errNoLog
	if !exists(filepath.Join(dir, WorkspaceName)) {
		noLog = errUnborn
	}
	// Beside an empty database, SQLite would delete its log, and so all that is left.
	if info, err := os.Stat(filepath.Join(dir, databaseName)); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return nil, noLog
	}
	db, err := connect(dir, mode)
	if err != nil {
		return nil, err
	}
	var version int
	switch err = db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); {
	case err != nil:
	case version == 0:
		err = noLog
	case version > FormatVersion:
		err = problem.New(problem.Local, "it has format %d, and this oc reads up to %d", version, FormatVersion).Hint("upgrade oc")
	default:
		return db, nil
	}
	return nil, errors.Join(err, db.Close())
}

// Trace opens the session's trace for writing, and so brings a session of format 1 to format 2, which adds
// only that. The files come first and the number last, so after a kill at any point either format opens.
func (w *Writer) Trace(options trace.Options) (*trace.Writer, error) {
	added, err := trace.Append(w.Dir, options)
	if err != nil {
		return nil, err
	}
	var version int
	if err = w.db.QueryRow("PRAGMA user_version").Scan(&version); err == nil && version < FormatVersion {
		_, err = w.db.Exec(fmt.Sprint("PRAGMA user_version = ", FormatVersion))
	}
	if err != nil {
		return nil, errors.Join(w.explain("upgrading", err), added.Close())
	}
	return added, nil
}

// transactor is a database, or one connection to it.
type transactor interface {
	BeginTx(context.Context, *sql.TxOptions) (*sql.Tx, error)
}

func transact(ctx context.Context, db transactor, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}
