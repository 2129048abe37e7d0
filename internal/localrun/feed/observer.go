package feed

import (
	"context"
	"errors"
	"sync"

	"github.com/oc-runtime/oc/internal/contract"
)

const (
	// maxBacklogBytes bounds the events that wait in memory. Those that do not fit are read back from the store.
	maxBacklogBytes = 1 << 20
	// eventOverhead is about what an event takes besides its body.
	eventOverhead = 256
)

// Observer is one front end's place in a feed.
type Observer struct {
	feed       *Feed
	handle     func(Update)
	wake       chan struct{}
	delivering sync.WaitGroup
	// err is why some events could not be read back.
	err error

	mu           sync.Mutex
	backlog      []Update
	backlogBytes int
}

// stored stands in a backlog for a run of events.
type stored struct {
	session     string
	first, last int64
}

// flush is closed when its place in a backlog is reached.
type flush chan struct{}

// Flush returns once all that was published before it has been handled.
func (o *Observer) Flush() {
	reached := make(flush)
	o.add(reached)
	<-reached
}

// Close handles what is left, and then ends the observer.
func (o *Observer) Close() error {
	o.feed.remove(o)
	close(o.wake)
	o.delivering.Wait()
	return o.err
}

func (o *Observer) add(update Update) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch event, isEvent := update.(contract.Event); {
	case !isEvent:
		o.backlog = append(o.backlog, update)
	case o.backlogBytes+len(event.Body) < maxBacklogBytes:
		o.backlog = append(o.backlog, update)
		o.backlogBytes += len(event.Body) + eventOverhead
	default:
		o.addStored(event)
	}
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

func (o *Observer) addStored(event contract.Event) {
	if len(o.backlog) > 0 {
		if run, ok := o.backlog[len(o.backlog)-1].(*stored); ok && run.session == event.Session {
			run.last = event.Seq
			return
		}
	}
	o.backlog = append(o.backlog, &stored{session: event.Session, first: event.Seq, last: event.Seq})
}

func (o *Observer) takeBacklog() (backlog []Update) {
	o.mu.Lock()
	defer o.mu.Unlock()
	backlog, o.backlog, o.backlogBytes = o.backlog, nil, 0
	return backlog
}

func (o *Observer) deliver() {
	for range o.wake {
		for _, update := range o.takeBacklog() {
			switch update := update.(type) {
			case flush:
				close(update)
			case *stored:
				o.err = errors.Join(o.err, o.readBack(update))
			default:
				o.handle(update)
			}
		}
	}
}

// readBack takes no context, since the events of a cancelled turn must still be shown.
func (o *Observer) readBack(run *stored) error {
	ctx := context.Background()
	log, err := o.feed.sessions.Read(ctx, run.session)
	if err != nil {
		return err
	}
	defer log.Close() // nothing was written
	for event, err := range log.Events(ctx, run.first-1) {
		if err != nil {
			return err
		}
		if o.handle(event); event.Seq == run.last {
			break
		}
	}
	return nil
}
