// Package dev keeps a session open for its author: it runs their turns one after
// another, and reloads the brain when they save a file. Any number of front ends
// can drive it, and they all learn what happens from its feed.
package dev

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/dev/watch"
	"github.com/oc-runtime/oc/internal/localrun/feed"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/localrun/recording"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/localrun/target"
	"github.com/oc-runtime/oc/internal/scenario"
)

// Driver is safe for concurrent use. What changes the session waits in one
// queue with the turns, and happens in the order in which it was asked for.
type Driver struct {
	options    Options
	queue      *queue
	keys       keys
	session    *localrun.Session
	cancelTurn atomic.Pointer[context.CancelFunc]
	hold       simulator.Hold
	loaded     atomic.Pointer[Build]

	// The rest belongs to the queue's goroutine.
	target   *target.Target
	recorder *recording.Recorder
	// watcher is nil unless source is being watched.
	watcher *watch.Watcher
	// model describes the one that the session was last set up with.
	model string
	// savedSkills describes the folder of skills as it was last read.
	savedSkills string
	// armed is a fault for the next turn.
	armed *scenario.Fault
	// memoryInDoubt means that the brain has not asked its model since it started on an earlier conversation,
	// and forkInDoubt that this was in a new fork.
	memoryInDoubt, forkInDoubt bool
}

// Build is what the driver runs.
type Build struct {
	store.Origin
	// Model says in words who answers the brain.
	Model string
	// Trouble is why the last save or restart did not take effect, if it did not.
	Trouble error
}

// Result is how a turn went.
type Result struct {
	localrun.Outcome
	// Interrupted means that Cancel or the driver's end cut the turn short.
	Interrupted bool
	// Unmet says how a turn that was not interrupted differs from what it expects.
	Unmet error
}

// Send queues a turn. The error from wait means that oc itself failed, or that
// the driver ended first.
func (d *Driver) Send(turn scenario.Turn) (wait func() (Result, error)) {
	var result Result
	finished := d.queue.add(func(ctx context.Context) (err error) {
		d.reloadIfEdited(ctx)
		result, err = d.play(ctx, turn)
		return err
	})
	return func() (Result, error) {
		err := finished()
		return result, err
	}
}

// play gives a cancelled turn the contract's grace, but ends the brain at once when ctx ends.
func (d *Driver) play(ctx context.Context, turn scenario.Turn) (Result, error) {
	if d.armed != nil {
		turn.Fault, d.armed = d.armed, nil
	}
	turnCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(ctx, d.session.Crash)()
	d.cancelTurn.Store(&cancel)
	outcome, err := d.session.Turn(turnCtx, turn)
	if err == nil {
		err = d.recorder.TurnEnded(d.session, turn, outcome)
	}
	d.cancelTurn.Store(nil)
	result := Result{Outcome: outcome, Interrupted: turnCtx.Err() != nil}
	if err == nil && !result.Interrupted {
		d.checkMemory(ctx, outcome.Number)
		if err = d.session.Judge(ctx, turn, outcome); errors.As(err, new(localrun.Unmet)) {
			result.Unmet, err = err, nil
		}
	}
	return result, err
}

// Cancel aborts the turn that is running, and reports whether there was one. It does not wait.
func (d *Driver) Cancel() bool {
	cancel := d.cancelTurn.Load()
	if cancel != nil {
		(*cancel)()
	}
	return cancel != nil
}

// Arm gives the next turn a fault.
func (d *Driver) Arm(fault scenario.Fault) error {
	return d.queue.do(func(context.Context) error {
		d.armed = &fault
		d.noticef("the next turn will have a %s fault after tool call %d", fault.Kind, fault.AfterTool)
		return nil
	})
}

// Crash kills the brain. During a turn it does so at once, as does LoseBox, and the turn is retried.
func (d *Driver) Crash() error {
	if d.session.Strike(scenario.FaultCrash) {
		return nil
	}
	return d.queue.do(func(context.Context) error {
		d.session.Crash()
		d.noticef("killed the brain; the next turn restarts it")
		return nil
	})
}

// LoseBox kills the brain, and leaves only the last checkpoint in its home.
func (d *Driver) LoseBox() error {
	if d.session.Strike(scenario.FaultLoseBox) {
		return nil
	}
	return d.queue.do(func(context.Context) error {
		d.noticef("lost the box; the next turn starts from the checkpoint")
		return d.session.LoseBox()
	})
}

// Restart rebuilds and restarts the brain, as a saved file does.
func (d *Driver) Restart() error {
	return d.queue.do(func(ctx context.Context) error { return d.reload(ctx, true) })
}

// Shell runs a shell in hands. Turns and reloads wait until it ends.
func (d *Driver) Shell(terminal *os.File) error {
	return d.queue.do(func(ctx context.Context) error { return d.session.Shell(ctx, terminal) })
}

// Usage is the total of the session's turns, those in the queue included.
func (d *Driver) Usage() (usage contract.TotalUsage, err error) {
	err = d.queue.do(func(context.Context) error {
		usage = d.session.Usage()
		return nil
	})
	return usage, err
}

// Status says what the turn that is running waits on.
func (d *Driver) Status() (status localrun.Status, inTurn bool) { return d.session.Status() }

// Build does not wait for the queue.
func (d *Driver) Build() Build { return *d.loaded.Load() }

// Hold lets a person play the scripted model. A live one passes it by.
func (d *Driver) Hold() *simulator.Hold { return &d.hold }

// SessionID identifies the session in its store.
func (d *Driver) SessionID() string { return d.session.ID() }

// Paths are the session's places on disk.
func (d *Driver) Paths() localrun.Paths { return d.session.Rig().Paths }

// Mask hides every key that the driver has used, and the values of its variables.
func (d *Driver) Mask(text string) string { return d.session.Rig().Secrets.String(d.keys.mask(text)) }

// Close ends the turn or the build that is under way, drops the queue, and releases the session.
func (d *Driver) Close() error {
	if d.queue != nil {
		d.queue.close()
	}
	var err error
	if d.watcher != nil {
		err = d.watcher.Close()
	}
	if d.session != nil {
		err = errors.Join(err, d.session.Close())
	}
	d.target.Close()
	return err
}

func (d *Driver) noticef(format string, args ...any) {
	d.options.Feed.Publish(feed.Notice(fmt.Sprintf(format, args...)))
}

func (d *Driver) warnf(format string, args ...any) {
	d.options.Feed.Publish(feed.Warning(fmt.Sprintf(format, args...)))
}
