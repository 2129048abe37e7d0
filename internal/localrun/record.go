package localrun

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/store"
)

// record commits one turn's events, from any goroutine.
//
// What the agent does gets a key that hashes it together with everything that
// the agent did before it in the same attempt. A retry therefore arrives at
// known keys for as long as it repeats an earlier attempt, and at new ones from
// its first difference on; and two equal messages in one attempt differ.
type record struct {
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

func newRecord(session *Session, turnID string) *record {
	return &record{session: session, turnID: turnID, committed: map[idempotencyKey]string{}, onError: func(error) {}}
}

func (r *record) draft(kind string, level contract.Level, body any) store.Draft {
	actor := contract.Actor{ID: "oc", Type: "system"}
	switch kind {
	case contract.EventUserMessage:
		actor = contract.Actor{ID: "user", Type: "human"}
	case contract.EventAgentMessage, contract.EventToolCall, contract.EventExecCompleted, contract.EventAgentResult:
		actor = contract.Actor{ID: r.session.options.Config.Name, Type: "agent"}
	}
	if r.session.options.Live != nil {
		if encoded, err := json.Marshal(body); err == nil {
			body = json.RawMessage(r.session.mask(string(encoded)))
		}
	}
	return store.Draft{TurnID: r.turnID, Actor: actor, Type: kind, Level: level, Body: body}
}

func (r *record) runtimeError(failure contract.Failure) store.Draft {
	return r.draft(contract.EventRuntimeError, contract.LevelInternal, failure)
}

// beginAttempt starts the chain of keys again.
func (r *record) beginAttempt() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastKey = idempotencyKey{}
}

// add commits events that are the adapter's own, and returns the last one's ID.
func (r *record) add(drafts ...store.Draft) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.write(r.session.log.Append, drafts)
}

// addOnce commits what the agent did, unless it is a repeat, and returns the
// event's ID either way. The identity is what makes two such events the same.
func (r *record) addOnce(draft store.Draft, identity string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %s %s", r.lastKey[:], draft.Type, draft.Level, identity))
	r.lastKey = idempotencyKey(sum[:])
	if _, repeat := r.committed[r.lastKey]; !repeat {
		r.committed[r.lastKey] = r.write(r.session.log.Append, []store.Draft{draft})
	}
	return r.committed[r.lastKey]
}

// finish commits the last events with the checkpoint. Stragglers are dropped from then on.
func (r *record) finish(checkpoint *store.Checkpoint, drafts ...store.Draft) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.write(func(drafts ...store.Draft) ([]contract.Event, error) {
		return r.session.log.EndTurn(checkpoint, drafts...)
	}, drafts)
	r.finished = true
}

func (r *record) write(commit func(...store.Draft) ([]contract.Event, error), drafts []store.Draft) (lastID string) {
	if r.finished || r.err != nil {
		return ""
	}
	var events []contract.Event
	if events, r.err = commit(drafts...); r.err != nil {
		r.onError(r.err)
	}
	for _, event := range events {
		if lastID = event.ID; r.session.options.Observer.Event != nil {
			r.session.options.Observer.Event(event)
		}
	}
	return lastID
}
