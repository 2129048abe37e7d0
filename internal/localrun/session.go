package localrun

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/localrun/tools"
	"github.com/oc-runtime/oc/internal/localrun/translate"
	"github.com/oc-runtime/oc/internal/once"
)

// Observer follows a session, from several goroutines. Any field may be nil.
type Observer struct {
	// Event is given each event once it is committed, in order.
	Event func(contract.Event)
	// Warn is told what the author should fix or know.
	Warn func(string)
	// Notice is told what the adapter does on its own, such as a restart.
	Notice func(string)
	// Attempt is told of each attempt at a turn, counting from 1, as it begins.
	Attempt func(number int)
	// ModelCall is given each finished model request of a turn.
	ModelCall func(gateway.Call)
}

// SessionOptions configure a Session.
type SessionOptions struct {
	Runtime
	Setting
	Observer Observer
	// StallWarning is how long everything may be silent before a warning. Zero means forever.
	StallWarning time.Duration
}

// Session runs turns on a brain, and keeps their record. Its methods are for
// one goroutine, except where they say otherwise.
type Session struct {
	options SessionOptions
	log     *store.Writer
	rig     atomic.Pointer[Rig]
	// turn is nil between turns.
	turn atomic.Pointer[turn]
	// warnings are those that a brain can cause many times. Each turn starts afresh.
	warnings *once.Messages

	totals translate.Totals
	usage  contract.TotalUsage
	// hasRun means that the brain has been sent a turn, in this process or another.
	hasRun bool
}

// Open takes over a stored session, new or old, and closes it in the end. The
// brain's home is as after a lost box: it holds the last checkpoint and nothing
// else. No brain runs until Restart or the first turn.
func Open(ctx context.Context, log *store.Writer, options SessionOptions) (*Session, error) {
	s := &Session{options: options, log: log, hasRun: log.LastSeq() > 0}
	s.warnings = once.New(func(message string) { s.warnf("%s", message) })
	if err := s.open(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Session) open(ctx context.Context) error {
	if err := s.closeAbandonedTurn(ctx); err != nil {
		return err
	}
	summary, err := s.log.Summary(ctx)
	if err != nil {
		return err
	}
	s.usage = summary.Usage
	if err := s.Reconfigure(s.options.Runtime, s.options.Setting); err != nil {
		return err
	}
	return s.LoseBox()
}

// closeAbandonedTurn ends the turn that a killed oc left open.
func (s *Session) closeAbandonedTurn(ctx context.Context) error {
	last, err := s.log.Last(ctx)
	if err != nil || last.Seq == 0 || last.Type == contract.EventTurnCompleted {
		return err
	}
	record := newRecord(s, last.TurnID)
	record.finish(s.log.LastCheckpoint(),
		record.runtimeError(contract.Failure{Code: CodeAdapterLost, Message: "oc ended during this turn; the state is as it was before it"}),
		record.draft(contract.EventTurnCompleted, contract.LevelUser, contract.TurnCompleted{TurnID: last.TurnID, YieldReason: contract.YieldError}))
	return record.err
}

// Reconfigure ends the brain and gives the session other settings. The
// conversation, the state and the workspace stay.
func (s *Session) Reconfigure(runtime Runtime, setting Setting) error {
	if old := s.rig.Load(); old != nil {
		if err := old.Close(); err != nil {
			return err
		}
	}
	rig, err := NewRig(RigOptions{
		Runtime: runtime, Setting: setting, Dir: s.log.Dir, ToolRefused: s.toolRefused,
		Model: gateway.Observer{Began: s.modelBegan, Progress: s.modelProgress, Ended: s.modelEnded, Warn: s.warnings.Say},
	})
	if err != nil {
		return err
	}
	s.options.Runtime, s.options.Setting = runtime, setting
	s.rig.Store(rig)
	return nil
}

// Close ends every process of the session, and releases it.
func (s *Session) Close() error {
	var err error
	if rig := s.Rig(); rig != nil {
		err = rig.Close()
	}
	return errors.Join(err, s.log.Close())
}

// ID identifies the session in its store.
func (s *Session) ID() string { return s.log.ID }

// Rig is the session's rig, until the next Reconfigure.
func (s *Session) Rig() *Rig { return s.rig.Load() }

// Usage is the total of all the session's turns.
func (s *Session) Usage() contract.TotalUsage { return s.usage }

// Restart starts a new brain on the same home, and waits until it is ready.
func (s *Session) Restart(ctx context.Context) error {
	b, err := s.Rig().StartBrain(ctx)
	if err == nil && b.FirstHealth.ContractVersion != contract.Version {
		s.warnings.Say(fmt.Sprintf("/healthz should give the string %q as contract_version, but answered %.200s", contract.Version, b.FirstHealth.Body))
	}
	return err
}

// Crash kills the brain. Any goroutine may call it, also during a turn.
func (s *Session) Crash() { s.Rig().KillBrain() }

// LoseBox kills the brain, and leaves only the last checkpoint in its home.
func (s *Session) LoseBox() error {
	s.Crash()
	s.totals = s.log.LastCheckpoint().Totals()
	return s.log.Restore(s.Rig().Home)
}

// Status says what the turn in flight is waiting on. Any goroutine may call it.
func (s *Session) Status() (status Status, inTurn bool) {
	if t := s.turn.Load(); t != nil {
		return t.activity.status(), true
	}
	return Status{}, false
}

func (s *Session) toolRefused(tool string, reason tools.Refusal) {
	advice := map[tools.Refusal]string{
		tools.BetweenTurns: "in production the endpoint is gone by then, so finish all tool calls before sending done",
		tools.AfterAsk:     "stop the agent loop once ask has returned",
		tools.AfterAbort:   "stop the agent loop when the request is aborted",
		tools.Disabled:     "add it there, or offer the model only what tools/list returns",
	}[reason]
	s.warnings.Say(fmt.Sprintf("%.50s was called %s, and refused: %s", tool, reason, advice))
}

// mask hides the live key.
func (s *Session) mask(text string) string { return s.options.Live.Secret().String(text) }

func (s *Session) warnf(format string, args ...any) {
	if s.options.Observer.Warn != nil {
		s.options.Observer.Warn(s.mask(fmt.Sprintf(format, args...)))
	}
}

func (s *Session) noticef(format string, args ...any) {
	if s.options.Observer.Notice != nil {
		s.options.Observer.Notice(fmt.Sprintf(format, args...))
	}
}
