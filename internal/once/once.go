// Package once keeps a message that is repeated from flooding the screen.
package once

import "sync"

// Messages passes on each message the first time that it is said. It is safe for concurrent use.
type Messages struct {
	deliver func(string)
	said    sync.Map
}

// New returns Messages that go to deliver, or nowhere if that is nil.
func New(deliver func(string)) *Messages { return &Messages{deliver: deliver} }

// Say delivers a message unless it has been said before.
func (m *Messages) Say(message string) {
	if _, repeated := m.said.LoadOrStore(message, true); !repeated && m.deliver != nil {
		m.deliver(message)
	}
}

// Forget lets every message be said again.
func (m *Messages) Forget() { m.said.Clear() }
