package localrun

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/feed"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/localrun/tools"
	"github.com/oc-runtime/oc/internal/localrun/translate"
	"github.com/oc-runtime/oc/internal/once"
	"github.com/oc-runtime/oc/internal/redact"
	"github.com/oc-runtime/oc/internal/scenario"
	"github.com/oc-runtime/oc/internal/skills"
)

// SessionOptions configure a Session.
type SessionOptions struct {
	Runtime
	Setting
	// Feed, if set, gets the events, notices and warnings.
	Feed *feed.Feed
	// ShowLog publishes the brain's log there too.
	ShowLog bool
	// OnRefusal, if set, is told of each request that breaks a provider's rule, and what led up to it.
	OnRefusal func(refusal *gateway.Refusal, when string)
	// AfterBrain, if set, is called when the brain has done its part of a turn, before anyone is told that the turn has ended.
	AfterBrain func()
	// StallWarning is how long everything may be silent before a warning. Zero means forever.
	StallWarning time.Duration
	// Hold, if set, can keep the scripted model's requests for a person to answer.
	Hold *simulator.Hold
	// Patience, if set, is how long each attempt at a turn may take before the turn is cancelled.
	Patience func(scenario.Turn) time.Duration
}

// Session runs turns on a brain, and keeps their record. Its methods are for
// one goroutine, except where they say otherwise.
type Session struct {
	options SessionOptions
	log     *store.Writer
	trace   *trace.Writer
	rig     atomic.Pointer[Rig]
	// turn is nil between turns.
	turn atomic.Pointer[turn]
	// warnings are those that a brain can cause many times. Each turn starts afresh.
	warnings *once.Messages

	// turns counts those that have begun.
	turns     int
	totals    translate.Totals
	usage     contract.TotalUsage
	readiness Readiness
	lastEnd   contract.YieldReason
	// hadPoint means that the last turn's script had a fault at a point.
	hadPoint bool
	// foreign means that the brain's history may hold what the scripted model did not issue.
	foreign bool
	// failed means that a turn has returned an error, which Close need not repeat.
	failed bool
	skills *skills.Bundle
	// silence is how long a stream may carry no byte before a warning.
	silence time.Duration
	// quota is what each turn begins with as used.
	quota quota
}

// Open takes over a stored session, new or old, and closes it in the end. The
// brain's home is as after a lost box: it holds the last checkpoint and nothing
// else. No brain runs until Restart or the first turn.
func Open(ctx context.Context, log *store.Writer, options SessionOptions) (*Session, error) {
	s := &Session{options: options, log: log, silence: contract.StreamSilence, readiness: Readiness{hasRun: log.LastSeq() > 0}}
	s.warnings = once.New(func(message string) { s.warnf("%s", message) })
	if err := s.open(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Session) open(ctx context.Context) (err error) {
	options := trace.Options{OnFailure: s.traceFailed}
	if s.options.ShowLog {
		options.OnLog = func(line string) { s.options.Feed.Publish(feed.Log(line)) }
	}
	if s.trace, err = s.log.Trace(options); err != nil {
		return err
	}
	if err := s.closeAbandonedTurn(ctx); err != nil {
		return err
	}
	summary, err := s.log.Summary(ctx)
	if err != nil {
		return err
	}
	s.turns, s.usage, s.lastEnd, s.foreign = summary.Turns, summary.Usage, summary.YieldReason, summary.Unscripted
	if err := s.pinSkills(); err != nil {
		return err
	}
	if err := s.Reconfigure(s.options.Runtime, s.options.Setting); err != nil {
		return err
	}
	return s.LoseBox()
}

// traceFailed ends the turn, which could not be judged by a trace with a gap.
func (s *Session) traceFailed(err error) {
	switch t := s.turn.Load(); {
	case t == nil:
	case errors.Is(err, trace.ErrFull):
		t.cancel(fmt.Errorf("%w of %w", errTurnTooLarge, err))
	default:
		t.events.fail(err)
	}
}

// Reconfigure ends the brain and gives the session other settings. The
// conversation, the state, the skills and the workspace stay. After an error, all is as it was.
func (s *Session) Reconfigure(runtime Runtime, setting Setting) error {
	runtime.Skills, setting.Manner.Foreign, setting.Managed = s.skills, s.foreign, s.log.Origin.Managed
	rig, err := NewRig(RigOptions{
		Runtime: runtime, Setting: setting, Dir: s.log.Dir, SessionID: s.ID(), Trace: s.trace,
		ToolRefused: s.toolRefused, Observe: s.observeModel, Warn: s.warnings.Say,
	})
	if err != nil {
		return err
	}
	if old := s.rig.Swap(rig); old != nil {
		if err := old.Close(); err != nil {
			s.warnf("cleaning up after the earlier settings: %v", err)
		}
	}
	s.options.Runtime, s.options.Setting = runtime, setting
	return nil
}

// Close ends every process of the session, and releases it.
func (s *Session) Close() error {
	var err error
	if rig := s.Rig(); rig != nil {
		err = rig.Close()
	}
	if s.trace != nil {
		if traceErr := s.trace.Close(); !s.failed {
			err = errors.Join(err, traceErr)
		}
	}
	return errors.Join(err, s.log.Close())
}

// ID identifies the session in its store.
func (s *Session) ID() string { return s.log.ID }

// Stored reads what the session has kept so far.
func (s *Session) Stored() *store.Reader { return s.log.Reader }

// Turns counts the session's turns.
func (s *Session) Turns() int { return s.turns }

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

// Shell runs a shell in hands. What is made there keeps the session, though it is no event.
func (s *Session) Shell(ctx context.Context, terminal *os.File) error {
	if err := s.log.Keep(); err != nil {
		return err
	}
	return s.Rig().Hands.Shell(ctx, terminal)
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

// secrets is empty until there is a rig.
func (s *Session) secrets() (secrets redact.Set) {
	if rig := s.Rig(); rig != nil {
		secrets = rig.Secrets
	}
	return secrets
}

func (s *Session) mask(text string) string { return s.secrets().String(text) }

// unmasked gives a turn of a recording the values that it was made with, if this run has those variables.
func (s *Session) unmasked(script scenario.Turn) (scenario.Turn, error) {
	if script.Source == nil {
		return script, nil
	}
	turn, err := redact.Unmasked(s.secrets(), script)
	turn.Source = script.Source
	return turn, err
}

func (s *Session) warnf(format string, args ...any) {
	s.options.Feed.Publish(feed.Warning(s.mask(fmt.Sprintf(format, args...))))
}

// warnOfStall is silent while the model is a person.
func (s *Session) warnOfStall(format string, args ...any) {
	if _, held := s.options.Hold.State(); held == nil {
		s.warnf(format, args...)
	}
}

func (s *Session) noticef(format string, args ...any) {
	s.options.Feed.Publish(feed.Notice(fmt.Sprintf(format, args...)))
}
