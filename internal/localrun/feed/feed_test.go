package feed

import (
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/store"
)

// source commits events, and keeps all that it has published.
type source struct {
	*testing.T
	*Feed
	log       *store.Writer
	published []Update
}

func newSource(t *testing.T) *source {
	sessions := store.New(t.TempDir())
	log, err := sessions.Create(t.Context(), store.Origin{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { log.Close() })
	return &source{T: t, Feed: New(sessions), log: log}
}

func (s *source) publish(update Update) {
	s.published = append(s.published, update)
	s.Publish(update)
}

// commit publishes events of which seven fit in a backlog.
func (s *source) commit(count int) {
	for range count {
		events, err := s.log.Append(store.Draft{Type: contract.EventAgentMessage, Body: strings.Repeat("x", maxBacklogBytes/8)})
		if err != nil {
			s.Fatal(err)
		}
		s.publish(events[0])
	}
}

// stall returns an observer that is stuck in its first update until release is called.
func (s *source) stall(got *[]Update) (o *Observer, release func()) {
	stuck, released := make(chan struct{}), make(chan struct{})
	o = s.Observe(func(update Update) {
		if *got = append(*got, update); len(*got) == 1 {
			close(stuck)
			<-released
		}
	})
	s.publish(Notice("first"))
	<-stuck
	return o, func() { close(released) }
}

func TestAStalledObserverHoldsUpNobodyAndMissesNothing(t *testing.T) {
	s := newSource(t)
	var quickGot, slowGot []Update
	quick := s.Observe(func(update Update) { quickGot = append(quickGot, update) })
	slow, release := s.stall(&slowGot)
	s.commit(30)
	s.publish(Warning("in between"))
	s.commit(10)

	quick.Flush()
	if !reflect.DeepEqual(s.published, quickGot) {
		t.Errorf("the quick one got %d updates of %d, or other ones", len(quickGot), len(s.published))
	}
	if held, want := len(slow.backlog), 10; held != want {
		t.Errorf("the backlog has %d entries, want %d: seven events, a run, the warning and a run", held, want)
	}
	release()
	if err := errors.Join(quick.Close(), slow.Close()); err != nil || !reflect.DeepEqual(s.published, slowGot) {
		t.Errorf("the slow one got %d updates of %d, or other ones: %v", len(slowGot), len(s.published), err)
	}
}

func TestEventsThatCannotBeReadBackAreAnError(t *testing.T) {
	s := newSource(t)
	slow, release := s.stall(new([]Update))
	s.commit(10)
	if err := os.RemoveAll(s.log.Dir); err != nil {
		t.Fatal(err)
	}
	release()
	if err := slow.Close(); err == nil || !strings.Contains(err.Error(), "cannot open session") {
		t.Errorf("got %v", err)
	}
}
