package inspector

import (
	"context"
	"sync"
	"sync/atomic"
)

// shared is a value that requests read while background work changes it. A slice in it is replaced, never written to.
type shared[T any] struct {
	mu    sync.Mutex
	value T
	// changes counts them, for the stamp.
	changes atomic.Int64
}

func (s *shared[T]) change(edit func(*T)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(&s.value)
	s.changes.Add(1)
}

// look returns a copy.
func (s *shared[T]) look() T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.value
}

// tasks owns the work that outlasts the request that began it. ctx ends that work.
type tasks struct {
	ctx     context.Context
	running sync.WaitGroup

	mu     sync.Mutex
	closed bool
}

// start does nothing after close.
func (t *tasks) start(work func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.closed {
		t.running.Go(work)
	}
}

// close follows the end of ctx, and waits for the work.
func (t *tasks) close() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	t.running.Wait()
}
