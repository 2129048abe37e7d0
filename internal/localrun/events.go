package localrun

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/store"
)

// eventWriter commits one turn's events, from any goroutine.
//
// What the agent does gets a key that hashes it together with everything that
// the agent did before it in the same attempt. A retry therefore arrives at
// known keys for as long as it repeats an earlier attempt, and at new ones from
// its first difference on; and two equal messages in one attempt differ.
type eventWriter struct {
	session *Session
	turnID  string

	mu sync.Mutex
	// committed maps a key to its event's ID.
	committed map[idempotencyKey]string
	lastKey   idempotencyKey
	finished  bool
	// err is the first failure to write. Nothing is written after it.
	err     error
	onError func(error)
}

type idempotencyKey [16]byte

func newEventWriter(session *Session, turnID string) *eventWriter {
	return &eventWriter{session: session, turnID: turnID, committed: map[idempotencyKey]string{}, onError: func(error) {}}
}

func (w *eventWriter) draft(kind string, level contract.Level, body any) store.Draft {
	actor := contract.Actor{ID: "oc", Type: "system"}
	switch kind {
	case contract.EventUserMessage:
		actor = contract.Actor{ID: "user", Type: "human"}
	case contract.EventAgentMessage, contract.EventToolCall, contract.EventExecCompleted, contract.EventAgentResult:
		actor = contract.Actor{ID: w.session.options.Config.Name, Type: "agent"}
	}
	if w.session.options.Live != nil {
		if encoded, err := json.Marshal(body); err == nil {
			body = json.RawMessage(w.session.mask(string(encoded)))
		}
	}
	return store.Draft{TurnID: w.turnID, Actor: actor, Type: kind, Level: level, Body: body}
}

func (w *eventWriter) runtimeError(failure contract.Failure) store.Draft {
	return w.draft(contract.EventRuntimeError, contract.LevelInternal, failure)
}

// beginAttempt starts the chain of keys again.
func (w *eventWriter) beginAttempt() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lastKey = idempotencyKey{}
}

// add commits events that are the adapter's own, and returns the last one's ID.
func (w *eventWriter) add(drafts ...store.Draft) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.write(w.session.log.Append, drafts)
}

// addOnce commits what the agent did, unless it is a repeat, and returns the
// event's ID either way. The identity is what makes two such events the same.
func (w *eventWriter) addOnce(draft store.Draft, identity string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %s %s", w.lastKey[:], draft.Type, draft.Level, identity))
	w.lastKey = idempotencyKey(sum[:])
	if _, repeat := w.committed[w.lastKey]; !repeat {
		w.committed[w.lastKey] = w.write(w.session.log.Append, []store.Draft{draft})
	}
	return w.committed[w.lastKey]
}

// finish commits the last events with the checkpoint. Stragglers are dropped from then on.
func (w *eventWriter) finish(checkpoint *store.Checkpoint, drafts ...store.Draft) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.write(func(drafts ...store.Draft) ([]contract.Event, error) {
		return w.session.log.EndTurn(checkpoint, drafts...)
	}, drafts)
	w.finished = true
}

func (w *eventWriter) write(commit func(...store.Draft) ([]contract.Event, error), drafts []store.Draft) (lastID string) {
	if w.finished || w.err != nil {
		return ""
	}
	var events []contract.Event
	if events, w.err = commit(drafts...); w.err != nil {
		w.onError(w.err)
	}
	for _, event := range events {
		lastID = event.ID
		w.session.options.Feed.Publish(event)
	}
	return lastID
}
