package localrun

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/oc-runtime/oc/internal/localrun/feed"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/scenario"
)

// The model hangs, so only the warning ends this turn.
func TestASilentStreamIsWarnedOf(t *testing.T) {
	s := openFlood(t, buildBrain(t), "")
	s.silence, s.options.Feed = time.Millisecond, feed.New(store.New(t.TempDir()))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	warned := false
	observer := s.options.Feed.Observe(func(update feed.Update) {
		if warning, ok := update.(feed.Warning); ok && strings.Contains(string(warning), "production gives the attempt up") {
			warned = true
			cancel()
		}
	})
	must(s.Turn(ctx, scenario.Turn{Input: "go", Model: []scenario.Reply{{Hang: true}}}))
	if err := observer.Close(); err != nil || !warned {
		t.Errorf("warned: %t, %v", warned, err)
	}
}
