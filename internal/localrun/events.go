package localrun

import (
	"cmp"
	"context"
	"crypto/sha256"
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
	// chain is what the agent has done in this attempt, and earlier is that of each attempt before.
	chain   []link
	earlier [][]link
	quota   quota
	// full means that the quota has refused an event, and closing that the turn's last ones are due.
	full, closing, finished bool
	// err is the first failure of the log. Nothing is written after it.
	err error
	// abort is told of that, and of the quota's refusal.
	abort func(error)
}

// link is small, since a turn keeps one for each event.
type link struct {
	key [8]byte
	seq int64
}

func newEventWriter(session *Session, turnID string) *eventWriter {
	return &eventWriter{session: session, turnID: turnID, quota: session.quota, abort: func(error) {}}
}

// draft masks the secrets in any body but a contract.Raw, which messageBody has masked, and a turn's end, which is all oc's own.
func (w *eventWriter) draft(kind string, level contract.Level, body any) store.Draft {
	actor := contract.Actor{ID: "oc", Type: "system"}
	switch kind {
	case contract.EventUserMessage:
		actor = contract.Actor{ID: "user", Type: "human"}
	case contract.EventAgentMessage, contract.EventToolCall, contract.EventToolFailed, contract.EventExecCompleted, contract.EventAgentResult:
		actor = contract.Actor{ID: w.session.options.Config.Name, Type: "agent"}
	}
	if _, masked := body.(contract.Raw); !masked && kind != contract.EventTurnCompleted {
		if encoded, err := contract.Encode(body); err == nil { // if not, the store fails on it too
			body = contract.Raw(w.session.secrets().JSON(encoded))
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
	w.earlier, w.chain = append(w.earlier, w.chain), nil
}

// add commits events that are the adapter's own, whatever the quota says, and returns the last one's seq.
func (w *eventWriter) add(drafts ...store.Draft) int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.write(w.session.log.Append, drafts)
}

// addCaused commits an event of the adapter's that a brain can cause without end.
func (w *eventWriter) addCaused(draft store.Draft) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.hasRoom() {
		w.write(w.session.log.Append, []store.Draft{draft})
	}
}

// addOnce commits what the agent did, unless it is a repeat, and returns the event's
// seq either way, or 0 if it was dropped. The identity is what makes two such events the same.
func (w *eventWriter) addOnce(draft store.Draft, identity []byte) int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	var next link
	place := len(w.chain)
	if place > 0 {
		next.key = w.chain[place-1].key
	}
	own := sha256.Sum256(identity)
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %s %s", next.key[:], draft.Type, draft.Level, own[:]))
	next.key = [8]byte(sum[:])
	for _, chain := range w.earlier {
		if place < len(chain) && chain[place].key == next.key {
			next.seq = chain[place].seq
		}
	}
	if next.seq == 0 && w.hasRoom() {
		next.seq = w.write(w.session.log.Append, []store.Draft{draft})
	}
	if next.seq != 0 {
		w.chain = append(w.chain, next)
	}
	return next.seq
}

// countOutput notes the size of a command's output that was kept in a file.
func (w *eventWriter) countOutput(bytes int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.quota.outputBytes += bytes
}

func (w *eventWriter) hasRoom() bool {
	if err := w.quota.check(); err != nil && !w.closing {
		w.full = true
		w.abort(err)
	}
	return !w.full
}

// fail stops the turn as a failure of the log does.
func (w *eventWriter) fail(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.err = cmp.Or(w.err, err)
	w.abort(err)
}

// beginClosing keeps a turn that has stayed within the quota from losing its last message to it.
func (w *eventWriter) beginClosing() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closing = true
}

// read returns a committed event, which is too large to be kept in case it is needed.
func (w *eventWriter) read(seq int64) (event contract.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		event, w.err = w.session.log.Event(context.Background(), seq)
	}
	return event
}

// idOf returns a committed event's ID. For 0, it is empty.
func (w *eventWriter) idOf(seq int64) (id string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if seq != 0 && w.err == nil {
		id, w.err = w.session.log.EventID(context.Background(), seq)
	}
	return id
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

func (w *eventWriter) write(commit func(...store.Draft) ([]contract.Event, error), drafts []store.Draft) (lastSeq int64) {
	if w.finished || w.err != nil {
		return 0
	}
	var events []contract.Event
	if events, w.err = commit(drafts...); w.err != nil {
		w.abort(w.err)
	}
	for _, event := range events {
		lastSeq = event.Seq
		w.quota.events++
		w.quota.eventBytes += int64(len(event.Body))
		w.session.options.Feed.Publish(event)
	}
	return lastSeq
}
