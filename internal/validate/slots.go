package validate

import (
	"context"
	"slices"
	"sync"
)

// slots bound the brains that run at once. Of those that wait, the highest rank goes first, and then the earliest.
type slots struct {
	mu      sync.Mutex
	free    int
	waiting []*claim
}

type claim struct {
	count, rank int
	granted     chan struct{}
}

// occupy runs work once that many slots are free, unless ctx has ended by then.
// It waits even so, since those that hold the slots end with ctx too.
func (s *slots) occupy(ctx context.Context, count, rank int, work func() error) error {
	mine := &claim{count: count, rank: rank, granted: make(chan struct{})}
	s.change(func() {
		if count == 0 {
			close(mine.granted)
			return
		}
		s.waiting = append(s.waiting, mine)
		slices.SortStableFunc(s.waiting, func(a, b *claim) int { return b.rank - a.rank })
	})
	<-mine.granted
	defer s.change(func() { s.free += count })
	if err := ctx.Err(); err != nil {
		return err
	}
	return work()
}

// change lets no claim pass one that is ahead of it, or a large one would never be met.
func (s *slots) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for apply(); len(s.waiting) > 0 && s.waiting[0].count <= s.free; s.waiting = s.waiting[1:] {
		s.free -= s.waiting[0].count
		close(s.waiting[0].granted)
	}
}
