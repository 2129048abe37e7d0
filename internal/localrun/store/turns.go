package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/problem"
)

// Turn is a turn that has ended, as the session has it.
type Turn struct {
	contract.TurnCompleted
	Input string
	// Failure is why the last attempt failed, in a turn that ended with an error.
	Failure *contract.Failure
	// Trace is nil for a turn from format 1.
	Trace *trace.Turn

	// result is the seq of the last message to the user, or 0.
	result int64
}

// TurnEvents returns the seqs between which a turn's events lie: after the first, and up to the second. Turns count from 1.
func (r *Reader) TurnEvents(ctx context.Context, number int) (after, last int64, found bool, err error) {
	if number < 1 {
		return 0, 0, false, nil
	}
	end := func(turn int) (seq int64, err error) {
		if turn > 0 {
			err = r.db.QueryRowContext(ctx, "SELECT seq FROM events WHERE type = 'turn.completed' ORDER BY seq LIMIT 1 OFFSET ?", turn-1).Scan(&seq)
		}
		return seq, err
	}
	if after, err = end(number - 1); err == nil {
		if last, err = end(number); errors.Is(err, sql.ErrNoRows) {
			last, err = math.MaxInt64, r.db.QueryRowContext(ctx, "SELECT seq FROM events WHERE seq > ?", after).Scan(new(int64))
		}
	}
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return 0, 0, false, r.explain("reading", err)
	}
	return after, last, err == nil, nil
}

// Turn reads a turn's events, and unless from is nil, at most limit bytes of its trace.
func (r *Reader) Turn(ctx context.Context, number int, from *trace.Reader, limit int64) (*Turn, error) {
	after, last, _, err := r.TurnEvents(ctx, number)
	if err != nil {
		return nil, err
	}
	events, err := r.query(ctx, "WHERE seq > ? AND seq <= ? AND type IN ('user.message', 'error.runtime', 'turn.completed') ORDER BY seq", after, last)
	if err != nil {
		return nil, err
	}
	t := &Turn{}
	for _, event := range events {
		switch event.Type {
		case contract.EventUserMessage:
			t.Input = contract.BodyOf[contract.Message](event).Text
		case contract.EventRuntimeError:
			if failure := contract.BodyOf[contract.Failure](event); t.Failure == nil || t.Failure.Retriable {
				t.Failure = &failure
			}
		default:
			t.TurnCompleted = contract.BodyOf[contract.TurnCompleted](event)
		}
	}
	if t.YieldReason != contract.YieldError {
		t.Failure = nil
	}
	err = r.db.QueryRowContext(ctx, "SELECT coalesce(max(seq), 0) FROM events WHERE seq > ? AND seq <= ? AND id = ?", after, last, t.ResultEventID).Scan(&t.result)
	if err != nil {
		return nil, r.explain("reading", err)
	}
	if from != nil {
		if t.Trace, err = from.Turn(number, limit); err != nil {
			return nil, fmt.Errorf("turn %d: %w", number, err)
		}
	}
	return t, nil
}

// Said returns what the user was told in a turn's last attempt, from the trace that the turn was read with.
func (r *Reader) Said(ctx context.Context, t *Turn, from *trace.Reader) (messages []string, err error) {
	for _, call := range t.Trace.Calls() {
		if call.Outcome == contract.ToolOK && (call.Tool == contract.ToolSay || call.Tool == contract.ToolAsk) {
			messages = append(messages, call.Subject())
		}
	}
	if len(messages) > 0 || t.result == 0 || !t.YieldReason.Succeeded() {
		return messages, nil
	}
	event, err := r.Event(ctx, t.result)
	event.Body = from.Reveal.Unmask(event.Body)
	return []string{contract.BodyOf[contract.Message](event).Text}, err
}

// NoTrace is the error for a session that has had no writer since format 1.
func NoTrace(id string) error {
	return problem.New(problem.Local, "session %s has no trace, since an earlier oc ran it", id).
		Hint("`oc runtime sessions show %s` shows its events, and the turns that you add to it are traced", id)
}
