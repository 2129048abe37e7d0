package validate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/brain"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/localrun/tools"
	"github.com/oc-runtime/oc/internal/problem"
)

// quietWindow is how long a brain is watched for something that it must not do.
const quietWindow = 500 * time.Millisecond

var errWedged = errors.New("the brain is not idle, and with --url oc cannot restart it")

// harness is a rig and its brain, for one trial.
type harness struct {
	*suite
	traits
	dir string
	rig *localrun.Rig
	// trace is kept if a check fails. turns counts those in it.
	trace *trace.Writer
	turns int
	// manner is that of the model in the turns to come.
	manner simulator.Manner
	// story has the last few turns, each as its spec's sent.
	story []string
	// broken holds this trial's part of the suite's refusals.
	broken refusals
	// client is nil until the brain has been ready.
	client    *brain.Client
	starts    int
	readiness localrun.Readiness
	// current takes what reaches the model and the tools.
	current atomic.Pointer[traffic]
	// late means that the brain missed one of the contract's deadlines.
	late atomic.Bool
}

func (s *suite) newHarness(how staging) (*harness, error) {
	dir, err := os.MkdirTemp(s.Dir, "")
	if err != nil {
		return nil, err
	}
	h := &harness{suite: s, dir: dir, manner: s.Manner}
	h.current.Store(newTraffic("nothing, before the first turn"))
	// The trace of every trial stays until the run ends.
	const stepBytes = 4 << 20
	if h.trace, err = trace.Append(dir, trace.Options{StepBytes: stepBytes}); err != nil {
		return nil, err
	}
	runtime := s.Runtime
	runtime.Config.Agent.Tools = contract.Tools() // as in production
	setting := s.Setting
	setting.Managed = how.managed
	h.rig, err = localrun.NewRig(localrun.RigOptions{
		Runtime: runtime, Setting: setting, Dir: dir, Trace: h.trace,
		SessionID: store.NewID("ses_"), DefaultPort: how.defaultPort, Observe: h.observeModel, Warn: s.warnings.Say,
		ToolRefused: func(tool string, reason tools.Refusal) { h.current.Load().toolRefused(tool, reason) },
	})
	if err != nil {
		return nil, errors.Join(err, h.trace.Close())
	}
	return h, nil
}

// close leaves only what a kept session shows. No verdict rests on the trace, so a gap in that is no error.
func (h *harness) close() error {
	err := h.rig.Close()
	_ = h.trace.Close() // see above
	return errors.Join(err, fsutil.RemoveAll(h.rig.Home))
}

// watch begins a new record of traffic.
func (h *harness) watch() *traffic {
	t := newTraffic("POST /turn, " + strings.Join(h.story, ";\nthen POST /turn, "))
	h.current.Store(t)
	return t
}

func (h *harness) observeModel() gateway.Observer {
	t := h.current.Load()
	return gateway.Observer{Began: t.modelCalled, Refused: func(refusal *gateway.Refusal) {
		r := refused{refusal, t.after, evidence{dir: h.dir}}
		t.update(func(c *calls) { c.refused = cmp.Or(c.refused, &r) })
		// What goes wrong only on the platform's model credit is for platform.managed to object to.
		if h.rig.Gateway.Profile() == nil {
			h.broken.add(r)
			h.refusals.add(r)
		}
	}}
}

// start replaces the brain with one that is ready, and returns its first answer.
func (h *harness) start() (brain.Health, error) {
	if h.URL != "" {
		return h.attach()
	}
	h.client = nil
	started, err := h.rig.StartBrain(h.ctx)
	if err != nil {
		if problem.KindOf(err) != problem.Runtime {
			h.abandon(err)
		}
		h.late.Store(true)
		summary, _, _ := strings.Cut(err.Error(), "; its log ends:")
		h.trace.Notef("%s", summary)
		return brain.Health{}, err
	}
	h.client = started.Client
	h.starts++
	return started.FirstHealth, nil
}

// attach waits for a brain that someone else has started.
func (h *harness) attach() (brain.Health, error) {
	client := brain.NewClient(h.URL)
	ctx, cancel := context.WithTimeout(h.ctx, min(contract.StartTimeout, h.Timeout))
	defer cancel()
	for {
		health, err := client.Health(h.ctx)
		switch {
		case err != nil:
			return health, problem.New(problem.Runtime, "no answer from %s: %w", h.URL, err).
				Hint("Start the brain first, and give --url the address that it listens on.")
		case health.Ready():
			h.client = client
			return health, os.MkdirAll(h.rig.StateDir, 0o700)
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return health, fmt.Errorf("the brain did not become ready (last answer: %d %s)", health.StatusCode, excerpt(health.Body))
		}
	}
}

// ready does what the adapter does before a turn, and returns config.resume.
func (h *harness) ready() (resume bool, err error) {
	return h.readiness.Prepare(h.ctx, h.rig, h.client, func(error) error {
		if h.URL != "" && h.client != nil {
			return errWedged
		}
		if _, err := h.start(); err != nil {
			return fmt.Errorf("starting the brain for this check: %w", err)
		}
		return nil
	})
}

// awaitIdle returns nil once the brain says that it is idle, and else what it does instead.
func (h *harness) awaitIdle(limit time.Duration) error {
	ctx, cancel := context.WithTimeout(h.ctx, limit)
	defer cancel()
	await := h.client.AwaitIdle
	if running := h.rig.Brain(); running != nil {
		await = running.AwaitIdle
	}
	if await(ctx) == nil {
		return nil
	}
	if death := h.death(); death != nil {
		return death
	}
	h.late.Store(true)
	health, err := h.client.Health(h.ctx)
	if err != nil {
		return fmt.Errorf("/healthz fails: %w", err)
	}
	return fmt.Errorf("after %s, /healthz answers %d %s", limit, health.StatusCode, excerpt(health.Body))
}

// deathError says how a brain's process ended.
type deathError struct{ error }

// death is nil while the brain lives. A dying brain's socket closes a moment before its end can be seen.
func (h *harness) death() error {
	running := h.rig.Brain()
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
func (h *harness) logTail() string {
	if running := h.rig.Brain(); running != nil {
		return running.LogTail()
	}
	return ""
}

func isDeath(err error) bool { return errors.As(err, new(deathError)) }

// await reports whether event comes within the limit, and before giveUp does.
func (h *harness) await(event, giveUp <-chan struct{}, limit time.Duration) bool {
	select {
	case <-event:
	case <-giveUp:
	case <-h.ctx.Done():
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
