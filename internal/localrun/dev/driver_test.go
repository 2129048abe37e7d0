package dev

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/feed"
	"github.com/oc-runtime/oc/internal/localrun/hands"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/scenario"
	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/testkit/testbrain"
)

// TestTwoFrontEndsShareOneQueue has one front end send turns, while another watches and cancels.
func TestTwoFrontEndsShareOneQueue(t *testing.T) {
	dir, home := t.TempDir(), t.TempDir()
	if err := testbrain.Build(t.Context(), filepath.Join(dir, "brain")); err != nil {
		t.Fatal(err)
	}
	testkit.WriteFiles(t, dir, map[string]string{"runtime.yaml": `{name: demo, version: 1.0.0, contract_version: "1", sdk: claude, command: [./brain]}`})
	updates, inputs := feed.New(store.New(home)), make(chan string, 10)
	watcher := updates.Observe(func(update feed.Update) {
		if event, ok := update.(contract.Event); ok && event.Type == contract.EventUserMessage {
			inputs <- contract.BodyOf[contract.Message](event).Text
		}
	})
	defer watcher.Close()
	d, err := Open(t.Context(), Options{Home: home, Environ: testkit.Environ(t, home), Feed: updates, Target: dir, Sandbox: hands.Host})
	if err != nil {
		t.Fatal(err)
	}
	if d.Cancel() {
		t.Error("there was a turn to cancel before any was sent")
	}

	hangs := []scenario.Reply{{Hang: true}}
	cancelled := d.Send(scenario.Turn{Input: "one", Model: hangs})
	unmet := d.Send(scenario.Turn{Input: "two", Expect: scenario.Expect{Says: scenario.Contains("something else")}})
	cutShort := d.Send(scenario.Turn{Input: "three", Model: hangs})
	dropped := d.Send(scenario.Turn{Input: "four"})

	order := []string{<-inputs}
	d.Cancel()
	order = append(order, <-inputs, <-inputs)
	if err := d.Close(); err != nil {
		t.Error(err)
	}
	if watcher.Flush(); !slices.Equal(order, []string{"one", "two", "three"}) || len(inputs) > 0 {
		t.Errorf("the turns began as %q, and %d more", order, len(inputs))
	}
	for i, wait := range []func() (Result, error){cancelled, unmet, cutShort} {
		result, err := wait()
		got := fmt.Sprint(result.YieldReason, " ", result.Interrupted, result.Unmet != nil, err)
		if want := []string{"canceled true false <nil>", "completed false true <nil>", "canceled true false <nil>"}[i]; got != want {
			t.Errorf("turn %d: got %s, want %s", i+1, got, want)
		}
	}
	if _, err := dropped(); !errors.Is(err, context.Canceled) || !errors.Is(d.Restart(), context.Canceled) {
		t.Errorf("a closed driver still works: %v", err)
	}
}
