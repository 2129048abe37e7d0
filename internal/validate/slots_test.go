package validate

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
)

func TestSlotsGoByRank(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &slots{free: 2}
		started, finish := make(chan string, 10), make(chan struct{})
		ask := func(name string, count, rank int) {
			go func() {
				_ = s.occupy(t.Context(), count, rank, func() error {
					started <- name
					<-finish
					return nil
				})
			}()
			synctest.Wait()
		}
		want := func(names ...string) {
			t.Helper()
			synctest.Wait()
			var got []string
			for len(started) > 0 {
				got = append(got, <-started)
			}
			if slices.Sort(got); !slices.Equal(got, names) {
				t.Errorf("%q started, want %q", got, names)
			}
		}
		ask("first", 1, 0)
		ask("alone", 2, 5)
		ask("short", 1, 1)
		ask("short too", 1, 1)
		ask("long", 1, 3)
		want("first")
		for _, next := range [][]string{{"alone"}, {"long", "short"}} {
			finish <- struct{}{}
			want(next...)
		}
		ask("only waits", 0, 0)
		want("only waits")
		close(finish)
		want("short too")
	})
}

func TestSlotsRunNothingOnceTheRunHasEnded(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := &slots{free: 1}
	if err := s.occupy(ctx, 1, 0, func() error { return nil }); !errors.Is(err, context.Canceled) || s.free != 1 {
		t.Errorf("got %v, with %d slots free", err, s.free)
	}
}
