package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/oc-runtime/oc/internal/contract"
)

// Reader reads a session, also while another process writes it.
type Reader struct {
	ID string
	// Dir is the session's folder.
	Dir     string
	Origin  Origin
	Created time.Time
	// KeptFor is the check whose failure the session shows, if it was kept for one.
	KeptFor string
	// MaxBody, if set, gives each larger event an Abridged body, so that none is read whole.
	MaxBody int

	db *sql.DB
}

// Close releases the session.
func (r *Reader) Close() error { return r.db.Close() }

// Events yields, in order, the events whose seq is above after.
func (r *Reader) Events(ctx context.Context, after int64) iter.Seq2[contract.Event, error] {
	return func(yield func(contract.Event, error) bool) {
		for {
			events, err := r.page(ctx, after)
			if err != nil {
				yield(contract.Event{}, err)
				return
			}
			for _, event := range events {
				if after = event.Seq; !yield(event, nil) {
					return
				}
			}
			if len(events) == 0 {
				return
			}
		}
	}
}

// page returns the next few events, so that a slow consumer holds neither a
// transaction nor much memory. It goes by their sizes before it reads any body,
// and a large one is a page of its own.
func (r *Reader) page(ctx context.Context, after int64) ([]contract.Event, error) {
	const maxEvents = 256
	return r.query(ctx, `WHERE seq IN (
		SELECT seq FROM (
			SELECT seq, size, sum(size) OVER (ORDER BY seq) AS total
			FROM (SELECT seq, octet_length(body) AS size FROM events WHERE seq > ? ORDER BY seq LIMIT ?)
		) WHERE total < ? OR total = size
	) ORDER BY seq`, after, maxEvents, contract.LargeBytes)
}

// Follow is Events that then waits for more, until ctx ends or the session is removed.
func (r *Reader) Follow(ctx context.Context, after int64) iter.Seq2[contract.Event, error] {
	return func(yield func(contract.Event, error) bool) {
		ticker := time.NewTicker(50 * time.Millisecond)
		defer ticker.Stop()
		for {
			for event, err := range r.Events(ctx, after) {
				if after = event.Seq; !yield(event, err) || err != nil {
					return
				}
			}
			if _, err := os.Stat(filepath.Join(r.Dir, databaseName)); errors.Is(err, fs.ErrNotExist) {
				return
			}
			select {
			case <-ctx.Done():
				yield(contract.Event{}, ctx.Err())
				return
			case <-ticker.C:
			}
		}
	}
}

// Last returns the newest event, or one with a Seq of 0 if there is none.
func (r *Reader) Last(ctx context.Context) (contract.Event, error) {
	events, err := r.query(ctx, "ORDER BY seq DESC LIMIT 1")
	if len(events) == 0 {
		return contract.Event{}, err
	}
	return events[0], nil
}

// Event returns the event that has this seq.
func (r *Reader) Event(ctx context.Context, seq int64) (contract.Event, error) {
	events, err := r.query(ctx, "WHERE seq = ?", seq)
	if len(events) == 0 {
		return contract.Event{}, cmp.Or(err, fmt.Errorf("session %s has no event %d", r.ID, seq))
	}
	return events[0], nil
}

// EventID returns the ID of the event that has this seq, without reading its body.
func (r *Reader) EventID(ctx context.Context, seq int64) (id string, err error) {
	if err := r.db.QueryRowContext(ctx, "SELECT id FROM events WHERE seq = ?", seq).Scan(&id); err != nil {
		return "", r.explain("reading", err)
	}
	return id, nil
}

func (r *Reader) query(ctx context.Context, clause string, args ...any) (events []contract.Event, err error) {
	err = r.onConn(ctx, func(conn *sql.Conn) error {
		rows, err := conn.QueryContext(ctx, `SELECT seq, id, ts, turn_id, actor_id, actor_type, type, level,
			octet_length(body), iif(octet_length(body) < ?, body, NULL) FROM events `+clause, append([]any{min(cmp.Or(r.MaxBody, contract.LargeBytes), contract.LargeBytes)}, args...)...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			event, err := r.scan(conn, rows)
			if err != nil {
				return err
			}
			events = append(events, event)
		}
		return rows.Err()
	})
	if err != nil {
		return nil, r.explain("reading", err)
	}
	return events, nil
}

func (r *Reader) scan(conn *sql.Conn, rows *sql.Rows) (contract.Event, error) {
	e := contract.Event{Session: r.ID}
	var stamp []byte
	var size int
	err := rows.Scan(&e.Seq, &e.ID, &stamp, &e.TurnID, &e.Actor.ID, &e.Actor.Type, &e.Type, &e.Level, &size, (*[]byte)(&e.Body))
	switch {
	case err != nil:
	case r.MaxBody > 0 && size >= r.MaxBody:
		e.Body, err = abridge(conn, e.Seq, size)
	case size >= contract.LargeBytes:
		contract.MakeRoom(size)
		e.Body = make([]byte, size)
		err = readBody(conn, e.Seq, e.Body)
	}
	if err == nil && !jsontext.Value(e.Body).IsValid(jsontext.AllowInvalidUTF8(true)) {
		err = fmt.Errorf("the body of event %d is damaged", e.Seq)
	}
	return e, cmp.Or(err, e.Time.UnmarshalText(stamp))
}

func (r *Reader) onConn(ctx context.Context, work func(*sql.Conn) error) error {
	conn, err := r.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close() // this only hands it back to the pool
	return work(conn)
}

// Summary is a session at a glance.
type Summary struct {
	ID string `json:"id"`
	Origin
	Created time.Time `json:"created_at"`
	Updated time.Time `json:"updated_at"`
	InUse   bool      `json:"in_use"`
	KeptFor string    `json:"kept_for,omitempty"`
	Turns   int       `json:"turns"`
	// YieldReason is the last completed turn's.
	YieldReason contract.YieldReason `json:"yield_reason,omitempty"`
	Usage       contract.TotalUsage  `json:"usage"`
	// Unscripted means that some turn ran on a live model, or under an oc that did not yet say which.
	Unscripted bool `json:"-"`
}

// State is how the session stands, in a word or two.
func (s Summary) State() string {
	switch {
	case s.InUse:
		return "in use"
	case s.KeptFor != "":
		return "failed " + s.KeptFor
	}
	return cmp.Or(string(s.YieldReason), "interrupted")
}

// Summary adds up the session's completed turns.
func (r *Reader) Summary(ctx context.Context) (Summary, error) {
	summary := Summary{ID: r.ID, Origin: r.Origin, Created: r.Created, Updated: r.Created, InUse: r.InUse(), KeptFor: r.KeptFor}
	turns, err := r.query(ctx, "WHERE type = 'turn.completed' ORDER BY seq")
	if err != nil {
		return summary, err
	}
	for _, event := range turns {
		turn := contract.BodyOf[contract.TurnCompleted](event)
		summary.Turns++
		summary.YieldReason = turn.YieldReason
		if turn.YieldReason != contract.YieldBudgetExceeded { // such a turn never ran
			summary.Usage.Add(turn.Usage, turn.Scripted)
		}
		summary.Unscripted = summary.Unscripted || turn.Attempts > 0 && !turn.Scripted
	}
	last, err := r.Last(ctx)
	if last.Seq > 0 {
		summary.Updated = last.Time
	}
	return summary, err
}
