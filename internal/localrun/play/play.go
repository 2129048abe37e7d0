// Package play takes a brain through a scenario with nobody watching, in a session of its own.
package play

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/expect"
	"github.com/oc-runtime/oc/internal/localrun/hands"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/scenario"
)

// DefaultTimeout is how long one turn may take.
const DefaultTimeout = 30 * time.Second

// DefaultParallel is how many brains run at once: one more than the cores, since some only wait.
func DefaultParallel() int { return min(runtime.GOMAXPROCS(0)+1, 8) }

// Options say what plays a scenario.
type Options struct {
	localrun.SessionOptions
	Origin store.Origin
	// Home is OC_HOME, which a workspace is copied without. The session is made in a store under Dir.
	Home, Dir string
	// Timeout bounds each attempt at a turn, besides the waits that the script asks for, and the Slack, which is 30 s unless set.
	Timeout, Slack time.Duration
}

// Run is a scenario that is being played.
type Run struct {
	*localrun.Session
	options Options
	release func() bool
}

// Open makes the session, with the scenario's files. Ending ctx ends the brain, but the caller must still Close the run.
func Open(ctx context.Context, script *scenario.Scenario, options Options) (*Run, error) {
	options.Origin.Managed, options.Origin.Workspace = options.Managed, script.Workspace
	log, err := store.New(options.Dir).Create(ctx, options.Origin)
	if err != nil {
		return nil, err
	}
	r, err := start(ctx, log, options)
	if err == nil && script.Workspace != "" {
		if err := hands.CopyIn(ctx, r.Rig().Workspace, script.Workspace, options.Home); err != nil {
			return nil, errors.Join(err, r.Close())
		}
	}
	return r, err
}

// Fork is Open for a copy of a session in the same store, which nobody else is writing or copying.
func Fork(ctx context.Context, id string, options Options) (*Run, error) {
	options.Origin.Managed = options.Managed
	log, err := store.New(options.Dir).Fork(ctx, id, options.Origin, options.Launcher.Isolated())
	if err != nil {
		return nil, err
	}
	return start(ctx, log, options)
}

func start(ctx context.Context, log *store.Writer, options Options) (*Run, error) {
	options.Patience = options.patience
	session, err := localrun.Open(ctx, log, options.SessionOptions)
	if err != nil {
		return nil, err
	}
	return &Run{Session: session, options: options, release: context.AfterFunc(ctx, session.Crash)}, nil
}

func (o Options) patience(turn scenario.Turn) time.Duration {
	limit := o.Timeout + cmp.Or(o.Slack, contract.StartTimeout)
	for _, reply := range turn.Model {
		limit += reply.Delay
		for _, call := range reply.ToolCalls() {
			if seconds, _ := call.Args["timeout"].(int); call.Tool == contract.ToolBash && seconds > 0 {
				limit += time.Duration(min(seconds, int(contract.MaxTurnDuration.Seconds()))) * time.Second
			}
		}
	}
	if turn.Expect.YieldReason == contract.YieldDeadlineExceeded {
		limit += o.Config.Agent.TurnDeadline()
	}
	return limit
}

// Play runs the next turn and judges it, as Session.Judge does.
func (r *Run) Play(ctx context.Context, turn scenario.Turn) (localrun.Outcome, error) {
	outcome, err := r.Turn(ctx, turn)
	switch {
	case err != nil || ctx.Err() != nil:
		return outcome, errors.Join(err, ctx.Err())
	case outcome.Hung:
		late := fmt.Sprintf("the turn was still running after %s; --timeout gives it longer", r.options.patience(turn).Round(time.Second))
		return outcome, problem.New(problem.Runtime, "%w", localrun.Unmet{{Place: turn.Source.At(), Expected: "the turn to end", Got: late, Sentence: late, Topic: expect.Hung}})
	}
	return outcome, r.Judge(ctx, turn, outcome)
}

// Close ends the session's processes, and leaves its folder.
func (r *Run) Close() error {
	r.release()
	return r.Session.Close()
}
