package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/hands"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/scenario"
	"github.com/oc-runtime/oc/internal/watch"
)

// devSession is one run of dev.
type devSession struct {
	*app
	options devOptions
	// conversing means that messages come from stdin, for as long as the user likes.
	conversing bool

	homeDir string
	target  *target
	model   model
	hands   *hands.Plan
	// log is the session's once there is one.
	log        *store.Writer
	session    *localrun.Session
	recorder   *recorder
	transcript *transcript
	// watcher is nil unless source is being watched.
	watcher *watch.Watcher

	turns    int
	failures []error
	// armed is a fault for the next turn.
	armed *scenario.Fault
}

// open goes from what can fail quickly to what takes time, and ends with a brain that is ready.
func (d *devSession) open(ctx context.Context) (err error) {
	if d.homeDir, err = d.home(); err != nil {
		return err
	}
	if err := d.findTarget(ctx); err != nil {
		return err
	}
	if d.model, err = d.options.live.resolve(d.app, d.target.Config); err != nil {
		return err
	}
	if d.recorder, err = d.options.live.newRecorder(d.app, d.model); err != nil {
		return err
	}
	if d.hands, err = d.chooseHands(ctx, d.target, d.options.sandbox, d.model.live != nil); err != nil {
		return err
	}
	d.startWatching()
	if err := d.build(ctx, d.target); err != nil {
		return err
	}
	if err := d.openSession(ctx); err != nil {
		return err
	}
	stop := d.ui.Live(func(spinner string) []string { return []string{spinner + d.ui.ErrStyle.Faint(" starting the brain")} })
	defer stop()
	if err := d.restart(ctx); err != nil {
		return err
	}
	d.ui.Noticef("%s %s · %s · hands: %s · %s", d.target.Config.Name, d.target.Config.Version, d.model.label, d.hands.Engine, d.session.ID())
	return nil
}

// findTarget works out what to run. A session keeps the image that it began with.
func (d *devSession) findTarget(ctx context.Context) (err error) {
	if d.options.session == "" {
		d.target, err = d.openTarget(ctx, d.homeDir, cmp.Or(d.options.target, "."))
		return err
	}
	sessions := store.New(d.homeDir)
	id, err := sessions.Resolve(ctx, d.options.session)
	if err != nil {
		return err
	}
	if d.log, err = sessions.Write(ctx, id); err != nil {
		return err
	}
	began := d.log.Origin
	if began.Image != "" {
		d.ui.Noticef("this session stays on the build that it began with: %s", began.Image)
	}
	if d.target, err = d.openTarget(ctx, d.homeDir, cmp.Or(began.Image, d.options.target, began.Dir)); err != nil {
		return err
	}
	if now := d.target.origin; now.Name != began.Name || now.SDK != began.SDK {
		return problem.New(problem.Local, "session %s belongs to %s (sdk: %s), not to %s (sdk: %s)", id, began.Name, began.SDK, now.Name, now.SDK).
			Hint("leave out --session to start a new one")
	}
	return nil
}

func (d *devSession) openSession(ctx context.Context) (err error) {
	log := d.log
	if d.log = nil; log == nil {
		if log, err = store.New(d.homeDir).Create(ctx, d.target.origin); err != nil {
			return err
		}
	}
	d.transcript = newTranscript(d.ui, d.options.level)
	d.transcript.hideInput = d.prompting()
	d.session, err = localrun.Open(ctx, log, localrun.SessionOptions{
		Runtime: d.target.Runtime, Setting: d.setting(), StallWarning: d.options.stallWarning,
		Observer: localrun.Observer{
			Event:     d.transcript.show,
			Warn:      func(message string) { d.ui.Warnf("%s", message) },
			Notice:    func(message string) { d.ui.Noticef("%s", message) },
			Attempt:   d.recorder.attemptBegan,
			ModelCall: d.recorder.modelCall,
		},
	})
	if err != nil || d.options.workspace == "" {
		return err
	}
	if err := hands.CopyIn(d.session.Rig().Workspace, d.options.workspace, d.homeDir); err != nil {
		return fmt.Errorf("copying --workspace: %w", err)
	}
	return nil
}

func (d *devSession) prompting() bool { return d.conversing && d.ui.Interactive() }

func (d *devSession) setting() localrun.Setting {
	return localrun.Setting{Hands: d.hands, Environ: d.environ, Live: d.model.live}
}

func (d *devSession) close() error {
	var err error
	if d.watcher != nil {
		err = d.watcher.Close()
	}
	if d.session != nil {
		err = errors.Join(err, d.session.Close())
	}
	if d.log != nil {
		err = errors.Join(err, d.log.Close())
	}
	return errors.Join(err, d.target.close())
}

// runTurn lets one Ctrl-C cancel the turn, with the grace that the contract
// gives. A second one, or another signal, ends ctx and the brain with it.
func (d *devSession) runTurn(ctx context.Context, turn scenario.Turn) (outcome localrun.Outcome, interrupted bool, err error) {
	turnCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer d.interrupts.divert(cancel)()
	defer context.AfterFunc(ctx, d.session.Crash)()
	stop := d.ui.Live(d.statusLine)
	outcome, err = d.session.Turn(turnCtx, turn)
	stop()
	d.turns++
	d.afterBrain()
	if err == nil {
		err = d.recorder.turnEnded(d.session, turn, outcome)
	}
	return outcome, turnCtx.Err() != nil, err
}

// runUnattended runs a turn, and keeps a failure for the verdict. The session
// goes on after one, as it would in production.
func (d *devSession) runUnattended(ctx context.Context, turn scenario.Turn) error {
	outcome, interrupted, err := d.runTurn(ctx, turn)
	if err != nil {
		return err
	}
	if interrupted {
		return context.Canceled
	}
	if err := d.session.Judge(ctx, turn, outcome); err != nil {
		d.failures = append(d.failures, fmt.Errorf("turn %d: %w", d.turns, err))
	}
	return nil
}

func (d *devSession) verdict() error {
	const listed = 5
	if len(d.failures) > listed {
		return errors.Join(append(d.failures[:listed], fmt.Errorf("and %d more turns failed", len(d.failures)-listed))...)
	}
	return errors.Join(d.failures...)
}

func (d *devSession) statusLine(spinner string) []string {
	status, inTurn := d.session.Status()
	if !inTurn {
		return nil
	}
	doing, key := "waiting on the "+string(status.Phase), "Ctrl-C cancels"
	if status.Stopping {
		doing, key = "waiting for the brain to stop", "Ctrl-C quits"
	} else if status.Phase == contract.PhaseTool {
		doing = "running " + status.Tool
	}
	return []string{spinner + " " + ui.Safe(doing) + d.ui.ErrStyle.Faint(fmt.Sprintf(" · %s · %s", ui.Duration(status.Elapsed), key))}
}
