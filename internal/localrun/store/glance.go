package store

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
)

// This file has the reads whose cost does not grow with a session, for a front end that repeats them.

// MinMaxBody is the least that Reader.MaxBody may be. It holds the first piece of a contract.Text.
const MinMaxBody = 64 << 10

// Abridged stands for a body of Size bytes. Text is the start of a message's.
type Abridged struct {
	Text string `json:"text"`
	Size int    `json:"abridged"`
}

func abridge(conn *sql.Conn, seq int64, size int) ([]byte, error) {
	start := make([]byte, MinMaxBody)
	if err := readBody(conn, seq, start); err != nil {
		return nil, err
	}
	abridged := Abridged{Size: size}
	if text, isMessage := bytes.CutPrefix(start, []byte(`{"text":"`)); isMessage {
		abridged.Text = contract.Text(text).Start()
	}
	return contract.Encode(abridged)
}

// Extent is how far a session has come.
type Extent struct {
	// Ended counts the turns that have, and Open means that another has begun.
	Ended int
	Open  bool
	// LastSeq is that of the newest event.
	LastSeq int64
}

// Extent counts in an index.
func (r *Reader) Extent(ctx context.Context) (e Extent, err error) {
	var lastEnd int64
	err = r.db.QueryRowContext(ctx, `SELECT (SELECT count(*) FROM events WHERE type = 'turn.completed'),
		coalesce((SELECT max(seq) FROM events WHERE type = 'turn.completed'), 0), coalesce((SELECT max(seq) FROM events), 0)`).Scan(&e.Ended, &lastEnd, &e.LastSeq)
	if err != nil {
		return e, r.explain("reading", err)
	}
	e.Open = e.LastSeq > lastEnd
	return e, nil
}

// Stamp changes whenever the session does: with an event or a record, and when it is taken, released or removed.
func (r *Reader) Stamp(ctx context.Context) string {
	var last int64
	err := r.db.QueryRowContext(ctx, "SELECT coalesce(max(seq), 0) FROM events").Scan(&last)
	return fmt.Sprint(last, trace.Size(r.Dir), r.InUse(), exists(r.Dir), err == nil)
}

// InUse reports whether an oc is writing the session.
func (r *Reader) InUse() bool { return inUse(r.Dir) }

// Excerpt is a turn's events, less LeftOut of them that come after Head.
type Excerpt struct {
	Number     int
	Head, Tail []contract.Event
	LeftOut    int64
}

// Excerpts reads the turns from first to last, and of each at most so many events at its head and at its tail.
func (r *Reader) Excerpts(ctx context.Context, first, last int, head, tail int64) (turns []Excerpt, err error) {
	after, _, found, err := r.TurnEvents(ctx, first)
	for number := first; err == nil && found && number <= last; number++ {
		var end int64
		err = r.db.QueryRowContext(ctx, "SELECT coalesce((SELECT min(seq) FROM events WHERE type = 'turn.completed' AND seq > ?), (SELECT max(seq) FROM events))", after).Scan(&end)
		if err != nil {
			return nil, r.explain("reading", err)
		} else if end == after {
			break
		}
		turn := Excerpt{Number: number, LeftOut: max(0, end-after-head-tail)}
		const between = "WHERE seq > ? AND seq <= ? ORDER BY seq"
		if turn.LeftOut > 0 {
			if turn.Head, err = r.query(ctx, between, after, after+head); err != nil {
				return nil, err
			}
			after = end - tail
		}
		turn.Tail, err = r.query(ctx, between, after, end)
		turns, after = append(turns, turn), end
	}
	return turns, err
}
