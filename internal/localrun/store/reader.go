package store

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
)

// Reader reads a session, also while another process writes it.
type Reader struct {
	ID string
	// Dir is the session's folder.
	Dir     string
	Origin  Origin
	Created time.Time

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
// transaction nor much memory. It goes by their sizes before it reads any body.
func (r *Reader) page(ctx context.Context, after int64) ([]contract.Event, error) {
	const maxEvents, maxBytes = 256, 1 << 20
	return r.query(ctx, `WHERE seq IN (
		SELECT seq FROM (
			SELECT seq, sum(size) OVER (ORDER BY seq) - size AS before
			FROM (SELECT seq, octet_length(body) AS size FROM events WHERE seq > ? ORDER BY seq LIMIT ?)
		) WHERE before < ?
	) ORDER BY seq`, after, maxEvents, maxBytes)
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

func (r *Reader) query(ctx context.Context, clause string, args ...any) ([]contract.Event, error) {
	rows, err := r.db.QueryContext(ctx, "SELECT seq, id, ts, turn_id, actor_id, actor_type, type, level, body FROM events "+clause, args...)
	if err != nil {
		return nil, r.explain("reading", err)
	}
	defer rows.Close()
	var events []contract.Event
	for rows.Next() {
		e := contract.Event{Session: r.ID}
		var stamp []byte
		err := rows.Scan(&e.Seq, &e.ID, &stamp, &e.TurnID, &e.Actor.ID, &e.Actor.Type, &e.Type, &e.Level, (*[]byte)(&e.Body))
		if err = errors.Join(err, e.Time.UnmarshalText(stamp)); err != nil {
			return nil, r.explain("reading", err)
		}
		events = append(events, e)
	}
	if err := rows.Err(); err != nil {
		return nil, r.explain("reading", err)
	}
	return events, nil
}

// Summary is a session at a glance.
type Summary struct {
	ID string `json:"id"`
	Origin
	Created time.Time `json:"created_at"`
	Updated time.Time `json:"updated_at"`
	InUse   bool      `json:"in_use"`
	Turns   int       `json:"turns"`
	// YieldReason is the last completed turn's.
	YieldReason contract.YieldReason `json:"yield_reason,omitempty"`
	Usage       contract.TotalUsage  `json:"usage"`
}

// Summary adds up the session's completed turns.
func (r *Reader) Summary(ctx context.Context) (Summary, error) {
	summary := Summary{ID: r.ID, Origin: r.Origin, Created: r.Created, Updated: r.Created, InUse: inUse(r.Dir)}
	turns, err := r.query(ctx, "WHERE type = 'turn.completed' ORDER BY seq")
	if err != nil {
		return summary, err
	}
	for _, event := range turns {
		turn := contract.BodyOf[contract.TurnCompleted](event)
		summary.Turns++
		summary.YieldReason = turn.YieldReason
		if turn.YieldReason != contract.YieldBudgetExceeded { // such a turn never ran
			summary.Usage.Add(turn.Usage)
		}
	}
	last, err := r.Last(ctx)
	if last.Seq > 0 {
		summary.Updated = last.Time
	}
	return summary, err
}
