package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/dev"
	"github.com/oc-runtime/oc/internal/localrun/feed"
	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/scenario"
)

// devTerminal is dev's front end.
type devTerminal struct {
	*app
	options dev.Options
	driver  *dev.Driver
	// observer is flushed before the terminal prints anything of its own.
	observer *feed.Observer
	// prompting means that a person types the messages.
	prompting bool
	prompt    *ui.Prompt

	turns    int
	shelled  bool
	failures []error
}

func (t *devTerminal) newView(level contract.Level) func(feed.Update) {
	events, others := newTranscript(t.ui, level), &updateView{app: t.app}
	events.hideInput = t.prompting
	return func(update feed.Update) {
		if event, ok := update.(contract.Event); ok {
			events.show(event)
		} else {
			others.show(update)
		}
	}
}

// runTurn lets one Ctrl-C cancel the turn. A second one, or another signal, ends the command.
func (t *devTerminal) runTurn(turn scenario.Turn) (dev.Result, error) {
	defer t.observer.Flush()
	defer t.interrupts.divert(t.driver.Cancel)()
	defer t.ui.Live(t.statusLine)()
	t.turns++
	return t.driver.Send(turn)()
}

// runUnattended runs a turn, and keeps a failure for the verdict. The session
// goes on after one, as it would in production.
func (t *devTerminal) runUnattended(turn scenario.Turn) error {
	result, err := t.runTurn(turn)
	switch {
	case err != nil:
		return err
	case result.Interrupted:
		return context.Canceled
	case result.Unmet != nil:
		t.failures = append(t.failures, fmt.Errorf("turn %d: %w", t.turns, result.Unmet))
	}
	return nil
}

func (t *devTerminal) verdict() error {
	const listed = 5
	if len(t.failures) > listed {
		return errors.Join(append(t.failures[:listed], fmt.Errorf("and %d more turns failed", len(t.failures)-listed))...)
	}
	return errors.Join(t.failures...)
}

func (t *devTerminal) statusLine(spinner string) []string {
	status, inTurn := t.driver.Status()
	if !inTurn {
		return nil
	}
	key := "Ctrl-C cancels"
	if status.Stopping {
		key = "Ctrl-C quits"
	}
	return []string{spinner + " " + phrase.Safe(status.Doing()) + t.ui.ErrStyle.Faint(fmt.Sprintf(" · %s · %s", phrase.Duration(status.Elapsed), key))}
}
