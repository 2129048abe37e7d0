package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/gofrs/flock"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/translate"
)

// Writer is a session's one writer. It is not safe for concurrent use. Its
// writes take no context: a turn that was cancelled must still be recorded.
type Writer struct {
	*Reader
	store   Store
	lock    *flock.Flock
	insert  *sql.Stmt
	lastSeq int64
	// inherited is the last seq that a new fork has from its original.
	inherited int64
	// checkpoint is the last one committed.
	checkpoint manifest
	totals     translate.Totals
}

func (w *Writer) load(ctx context.Context) error {
	var totals []byte
	err := w.db.QueryRowContext(ctx, "SELECT totals, (SELECT coalesce(max(seq), 0) FROM events) FROM session").Scan(&totals, &w.lastSeq)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(totals, &w.totals); err != nil {
		return err
	}
	if w.checkpoint, err = loadManifest(ctx, w.db); err != nil {
		return err
	}
	w.insert, err = w.db.PrepareContext(ctx, "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")
	return err
}

// LastSeq is the seq of the newest event. The first event's is 1.
func (w *Writer) LastSeq() int64 { return w.lastSeq }

// Draft is an event before it is committed.
type Draft struct {
	TurnID string
	Actor  contract.Actor
	Type   string
	Level  contract.Level
	// Body is encoded as JSON. A contract.Raw, which must be on one line, is taken without a copy.
	Body any
}

// Append commits events: all of them, or none.
func (w *Writer) Append(drafts ...Draft) ([]contract.Event, error) {
	return w.commit(drafts, func(*sql.Tx) error { return nil })
}

// EndTurn commits a turn's last events together with a checkpoint, so that the
// log and the state always agree on which turns are over.
func (w *Writer) EndTurn(checkpoint *Checkpoint, drafts ...Draft) ([]contract.Event, error) {
	totals, err := json.Marshal(checkpoint.totals)
	if err != nil {
		return nil, err
	}
	events, err := w.commit(drafts, func(tx *sql.Tx) error {
		_, err := tx.Exec("UPDATE session SET totals = ?", string(totals))
		return errors.Join(err, checkpoint.files.save(tx, w.checkpoint))
	})
	if err != nil {
		return nil, err
	}
	w.checkpoint, w.totals = checkpoint.files, checkpoint.totals
	w.objects().keepOnly(w.checkpoint)
	return events, nil
}

func (w *Writer) commit(drafts []Draft, alongside func(*sql.Tx) error) ([]contract.Event, error) {
	events := make([]contract.Event, len(drafts))
	err := w.onConn(context.Background(), func(conn *sql.Conn) error {
		return transact(context.Background(), conn, func(tx *sql.Tx) error {
			for i, draft := range drafts {
				e, err := w.seal(draft, w.lastSeq+1+int64(i))
				if err != nil {
					return err
				}
				if err := w.insertEvent(conn, tx, e); err != nil {
					return err
				}
				events[i] = e
			}
			return alongside(tx)
		})
	})
	if err != nil {
		return nil, w.explain("writing", err)
	}
	if w.lastSeq == w.inherited {
		_ = w.Keep() // the events keep it too, and the next writer tries again
	}
	w.lastSeq += int64(len(events))
	return events, nil
}

func (w *Writer) insertEvent(conn *sql.Conn, tx *sql.Tx, e contract.Event) error {
	envelope := []any{e.Seq, e.ID, timestamp(e.Time), e.TurnID, e.Actor.ID, e.Actor.Type, e.Type, string(e.Level)}
	if len(e.Body) < contract.LargeBytes {
		_, err := tx.Stmt(w.insert).Exec(append(envelope, string(e.Body))...)
		return err
	}
	if _, err := tx.Exec("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, zeroblob(?))", append(envelope, len(e.Body))...); err != nil {
		return err
	}
	return writeBody(conn, e.Seq, e.Body)
}

func (w *Writer) seal(draft Draft, seq int64) (contract.Event, error) {
	body, err := contract.Encode(draft.Body)
	return contract.Event{
		ID: NewID("evt_"), Seq: seq, Time: time.Now().UTC().Truncate(time.Millisecond), Session: w.ID,
		TurnID: draft.TurnID, Actor: draft.Actor, Type: draft.Type, Level: draft.Level, Body: body,
	}, err
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }
