package validate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/brain"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/tools"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
)

// quietWindow is how long a brain is watched for something that it must not do.
const quietWindow = 500 * time.Millisecond

var errWedged = errors.New("the brain is not idle, and with --url oc cannot restart it")

// bench is a rig and its brain, for one trial.
type bench struct {
	*suite
	habits
	dir string
	rig *localrun.Rig
	// agent is what turns are sent with. The contract lets it change only before the first.
	agent project.Agent
	// client is nil until the brain has been ready.
	client *brain.Client
	starts int
	// hasRun means that a turn has been sent.
	hasRun bool
	// current takes what reaches the model and the tools.
	current atomic.Pointer[traffic]
	// late means that the brain missed one of the contract's deadlines.
	late atomic.Bool
}

func (s *suite) newBench(defaultPort bool) (*bench, error) {
	dir, err := os.MkdirTemp(s.Dir, "")
	if err != nil {
		return nil, err
	}
	b := &bench{suite: s, dir: dir, agent: s.Config.Agent}
	b.watch()
	runtime := s.Runtime
	runtime.Config.Agent.Tools = contract.Tools() // as in production
	b.rig, err = localrun.NewRig(localrun.RigOptions{
		Runtime: runtime, Setting: s.Setting, Dir: dir, DefaultPort: defaultPort,
		Model:       gateway.Observer{Began: func(r gateway.Request) { b.current.Load().modelCalled(r) }, Warn: s.warnings.Say},
		ToolRefused: func(tool string, reason tools.Refusal) { b.current.Load().toolRefused(tool, reason) },
	})
	return b, err
}

// watch begins a new record of traffic.
func (b *bench) watch() *traffic {
	t := newTraffic()
	b.current.Store(t)
	return t
}

// start replaces the brain with one that is ready, and returns its first answer.
func (b *bench) start() (brain.Health, error) {
	if b.URL != "" {
		return b.attach()
	}
	b.client = nil
	started, err := b.rig.StartBrain(b.ctx)
	if err != nil {
		if problem.KindOf(err) != problem.Runtime {
			b.abandon(err)
		}
		b.late.Store(true)
		return brain.Health{}, err
	}
	b.client = started.Client
	b.starts++
	return started.FirstHealth, nil
}

// attach waits for a brain that someone else has started.
func (b *bench) attach() (brain.Health, error) {
	client := brain.NewClient(b.URL)
	ctx, cancel := context.WithTimeout(b.ctx, min(contract.StartTimeout, b.Timeout))
	defer cancel()
	for {
		health, err := client.Health(b.ctx)
		switch {
		case err != nil:
			return health, problem.New(problem.Runtime, "no answer from %s: %w", b.URL, err).
				Hint("Start the brain first, and give --url the address that it listens on.")
		case health.Ready():
			b.client = client
			return health, os.MkdirAll(b.rig.StateDir, 0o700)
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return health, fmt.Errorf("the brain did not become ready (last answer: %d %s)", health.StatusCode, excerpt(health.Body))
		}
	}
}

// ready does as production does before a turn: it keeps a brain that is idle, and replaces any other.
func (b *bench) ready() error {
	if b.client != nil {
		if health, err := b.client.Health(b.ctx); err == nil && health.Ready() && !health.Busy {
			return nil
		}
		if b.URL != "" {
			return errWedged
		}
	}
	if _, err := b.start(); err != nil {
		return fmt.Errorf("starting the brain for this check: %w", err)
	}
	return nil
}

// awaitIdle returns nil once the brain says that it is idle, and else what it does instead.
func (b *bench) awaitIdle(limit time.Duration) error {
	ctx, cancel := context.WithTimeout(b.ctx, limit)
	defer cancel()
	await := b.client.AwaitIdle
	if running := b.rig.Brain(); running != nil {
		await = running.AwaitIdle
	}
	if await(ctx) == nil {
		return nil
	}
	if death := b.death(); death != nil {
		return death
	}
	b.late.Store(true)
	health, err := b.client.Health(b.ctx)
	if err != nil {
		return fmt.Errorf("/healthz fails: %w", err)
	}
	return fmt.Errorf("after %s, /healthz answers %d %s", limit, health.StatusCode, excerpt(health.Body))
}

// deathError says how a brain's process ended.
type deathError struct{ error }

// death is nil while the brain lives. A dying brain's socket closes a moment before its end can be seen.
func (b *bench) death() error {
	running := b.rig.Brain()
	if running == nil {
		return nil
	}
	select {
	case <-running.Process.Done():
		return deathError{fmt.Errorf("the brain %w%s", running.Process.Wait(), running.LogTail())}
	case <-time.After(100 * time.Millisecond):
		return nil
	}
}

// logTail is empty for a brain that oc did not start.
func (b *bench) logTail() string {
	if running := b.rig.Brain(); running != nil {
		return running.LogTail()
	}
	return ""
}

func isDeath(err error) bool {
	_, died := errors.AsType[deathError](err)
	return died
}

// await reports whether event comes within the limit, and before giveUp does.
func (b *bench) await(event, giveUp <-chan struct{}, limit time.Duration) bool {
	select {
	case <-event:
	case <-giveUp:
	case <-b.ctx.Done():
	case <-time.After(limit):
	}
	return happened(event)
}

func happened(event <-chan struct{}) bool {
	select {
	case <-event:
		return true
	default:
		return false
	}
}

// signal is an event that happens at most once.
type signal struct {
	done  chan struct{}
	fired atomic.Bool
}

func newSignal() *signal { return &signal{done: make(chan struct{})} }

func (s *signal) fire() {
	if !s.fired.Swap(true) {
		close(s.done)
	}
}
