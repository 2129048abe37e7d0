// Package once keeps a message that is repeated from flooding the screen.
package once

import (
	"crypto/sha256"
	"fmt"
	"sync"
)

// maxMessages bounds the different messages, which a brain can make up without end.
const maxMessages = 1000

// Messages passes on each message the first time that it is said. It is safe for concurrent use.
type Messages struct {
	deliver func(string)

	mu   sync.Mutex
	said map[[sha256.Size]byte]bool
}

// New returns Messages that go to deliver, or nowhere if that is nil.
func New(deliver func(string)) *Messages {
	return &Messages{deliver: deliver, said: map[[sha256.Size]byte]bool{}}
}

// Say delivers a message unless it has been said before, or too many others have.
func (m *Messages) Say(message string) {
	switch count := m.note(message); {
	case count == 0 || m.deliver == nil:
	case count > maxMessages:
		m.deliver(fmt.Sprintf("after %d such messages, the rest are left out", maxMessages))
	default:
		m.deliver(message)
	}
}

// note returns a message's number, from 1, or 0 if it is not to be delivered.
func (m *Messages) note(message string) int {
	key := sha256.Sum256([]byte(message))
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.said[key] || len(m.said) > maxMessages {
		return 0
	}
	m.said[key] = true
	return len(m.said)
}

// Forget lets every message be said again.
func (m *Messages) Forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.said)
}
