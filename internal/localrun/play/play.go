// Package play takes a brain through a scenario with nobody watching, in a session of its own.
package play

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun"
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
	// Timeout bounds each turn, besides the brain's start and the waits that the script asks for.
	Timeout time.Duration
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
	session, err := localrun.Open(ctx, log, options.SessionOptions)
	if err != nil {
		return nil, err
	}
	r := &Run{Session: session, options: options, release: context.AfterFunc(ctx, session.Crash)}
	if script.Workspace != "" {
		if err := hands.CopyIn(ctx, session.Rig().Workspace, script.Workspace, options.Home); err != nil {
			return nil, errors.Join(err, r.Close())
		}
	}
	return r, nil
}

// Play runs the next turn and judges it, as Session.Judge does.
func (r *Run) Play(ctx context.Context, turn scenario.Turn) (localrun.Outcome, error) {
	limit := contract.StartTimeout + r.options.Timeout
	for _, reply := range turn.Model {
		limit += localrun.MaxAttempts * reply.Delay
	}
	if turn.Expect.YieldReason == contract.YieldDeadlineExceeded {
		limit += r.options.Config.Agent.TurnDeadline()
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	outcome, err := r.Turn(limited, turn)
	switch {
	case err != nil || ctx.Err() != nil:
		return outcome, errors.Join(err, ctx.Err())
	case limited.Err() != nil:
		late := fmt.Sprintf("the turn was still running after %s; --timeout gives it longer", limit)
		return outcome, problem.New(problem.Runtime, "%w", localrun.Unmet{{Place: turn.Source.At(), Expected: "the turn to end", Got: late, Sentence: late}})
	}
	return outcome, r.Judge(ctx, turn, outcome)
}

// Close ends the session's processes, and leaves its folder.
func (r *Run) Close() error {
	r.release()
	return r.Session.Close()
}
