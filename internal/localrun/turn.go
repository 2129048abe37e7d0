package localrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun/brain"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/scenario"
)

// MaxAttempts bounds the tries at one turn.
const MaxAttempts = 3

// Codes of error.runtime. A brain's own error.type can be one too.
const (
	CodeBrainCrashed        = "brain_crashed"
	CodeTurnFailed          = "turn_failed"
	CodeEmptyTurn           = "empty_turn"
	CodeInsufficientCredits = "insufficient_credits"
	CodeBrainStartFailed    = "brain_start_failed"
	CodeTurnRefused         = "turn_refused"
	CodeLineTooLong         = "line_too_long"
	CodeTurnTooLarge        = "turn_too_large"
	CodeCheckpointFailed    = "checkpoint_failed"
	CodeSkillsMaterialize   = "skills_materialize"
	CodeAdapterLost         = "adapter_lost"
)

var (
	errDeadline = errors.New("the turn's deadline has passed")
	errHung     = errors.New("the attempt has taken too long")
)

// Outcome is how a turn ended.
type Outcome struct {
	contract.TurnCompleted
	// Number counts the session's turns from 1.
	Number int
	// Failure is why the last attempt failed, if it did, and Hint is what to do about it.
	Failure *contract.Failure
	Hint    string
	// FaultMissed means that the turn ended before its fault was due.
	FaultMissed bool
	// Staged has, for each fault that happened, all the points that the brain was at.
	Staged [][]scenario.Point
	// Hung means that an attempt outlasted SessionOptions.Patience.
	Hung bool

	// unstopped is the last attempt's. afterPoint means that the turn before had a fault at a point.
	unstopped  string
	afterPoint bool
	// stumble is the turn's.
	stumble *contract.Failure
}

// turn is what lasts across the attempts at one turn.
type turn struct {
	session  *Session
	script   scenario.Turn
	events   *eventWriter
	activity *activity
	cancel   context.CancelCauseFunc
	// before is how the turn before ended. It is empty for the first.
	before contract.YieldReason

	attempt               atomic.Pointer[attempt]
	boxLost, struckByHand atomic.Bool
	afterTool             sync.Once
	staged                [][]scenario.Point
	stagedMu              sync.Mutex
	// commands maps the hash of each command that has run to the first attempt that ran it.
	commands   map[[8]byte]int
	commandsMu sync.Mutex

	// broken holds the rules that have been explained in this turn.
	broken sync.Map
	// openCalls holds each *modelCall that has begun and not ended.
	openCalls sync.Map

	usage contract.Usage
	// stumble is the first failure of an attempt that met no fault.
	stumble *contract.Failure
}

// Turn runs a turn to its end, with its retries. Ending ctx cancels it. An
// error means that oc itself failed; all else is in the outcome.
func (s *Session) Turn(ctx context.Context, script scenario.Turn) (Outcome, error) {
	script, err := s.unmasked(script)
	if err != nil {
		return Outcome{}, err
	}
	s.turns++
	outcome, err := s.runTurn(ctx, script)
	s.trace.Notef("the turn ended: %s", outcome.YieldReason)
	s.trace.EndTurn()
	outcome.Number, err = s.turns, cmp.Or(err, s.trace.Flush())
	outcome.afterPoint, s.hadPoint = s.hadPoint, script.Fault != nil && script.Fault.At != ""
	s.failed = s.failed || err != nil
	return outcome, err
}

func (s *Session) runTurn(ctx context.Context, script scenario.Turn) (Outcome, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	script.Input = s.options.Live.Secret().String(script.Input)
	t := &turn{session: s, script: script, events: newEventWriter(s, store.NewID("turn_")), activity: newActivity(), cancel: cancel}
	t.events.abort, t.commands, t.before = cancel, map[[8]byte]int{}, s.lastEnd
	s.warnings.Forget()
	s.turn.Store(t)
	defer s.turn.Store(nil)

	inputSeq := s.log.LastSeq() + 1
	t.events.add(
		t.events.draft(contract.EventUserMessage, contract.LevelUser, contract.Message{Text: script.Input}),
		t.events.draft(contract.EventTurnStarted, contract.LevelProgress,
			contract.TurnStarted{TurnID: t.events.turnID, InputFromSeq: inputSeq, InputToSeq: inputSeq}))
	s.trace.BeginTurn(s.turns, t.events.turnID)

	if limit, used := s.options.Config.Agent.TokenLimit, s.usage.Sum.Tokens(); limit > 0 && used >= limit {
		outcome := Outcome{Hint: fmt.Sprintf("the session has used %d tokens of %d: raise agent.token_limit, or start a new session", used, limit)}
		outcome.TurnID, outcome.YieldReason = t.events.turnID, contract.YieldBudgetExceeded
		t.events.finish(s.log.LastCheckpoint(), t.events.draft(contract.EventTurnCompleted, contract.LevelUser, outcome.TurnCompleted))
		return outcome, t.events.err
	}

	stopWatching := t.activity.watch(s.options.StallWarning, s.warnOfStall, s.noticef)
	last, err := t.runAttempts(ctx)
	stopWatching()
	outcome := t.finish(last)
	return outcome, errors.Join(err, t.events.err)
}

// runAttempts returns the last attempt.
func (t *turn) runAttempts(ctx context.Context) (*attempt, error) {
	s := t.session
	for number := 1; ; number++ {
		a := t.newAttempt(number)
		resume, err := s.readyBrain(ctx)
		if number == 1 {
			// The clock starts when there is a brain to time, and covers the retries.
			var stop context.CancelFunc
			ctx, stop = context.WithTimeoutCause(ctx, s.options.Config.Agent.TurnDeadline(), errDeadline)
			defer stop()
		}
		switch {
		case a.failIfTooLarge(ctx):
		case ctx.Err() != nil:
			a.aborted = context.Cause(ctx)
		case err != nil:
			a.failToStart(err)
		default:
			stopWaiting := t.limitAttempt(ctx)
			a.run(ctx, s.Rig().Brain(), resume)
			stopWaiting()
		}
		t.usage = t.usage.Plus(a.translator.Result().Usage)

		if a.failure != nil {
			if !t.struckByHand.Swap(false) && !a.faulted {
				t.stumble = cmp.Or(t.stumble, a.failure)
			}
			t.events.add(t.events.runtimeError(*a.failure))
			summary, _, _ := strings.Cut(a.failure.Message, "; its log ends:")
			s.trace.Notef("the attempt failed with %s: %s", a.failure.Code, summary)
		}
		if t.boxLost.Swap(false) {
			if err := s.LoseBox(); err != nil {
				return a, err
			}
		}
		if a.failure == nil || !a.failure.Retriable || number == MaxAttempts {
			return a, nil
		}
		s.noticef("retrying the turn: attempt %d of %d", number+1, MaxAttempts)
	}
}

func (t *turn) limitAttempt(ctx context.Context) (stop func() bool) {
	if t.session.options.Patience == nil {
		return func() bool { return false }
	}
	return time.AfterFunc(t.session.options.Patience(t.script), func() {
		if t.cancel(errHung); errors.Is(context.Cause(ctx), errHung) {
			t.session.Crash()
		}
	}).Stop
}

// readyBrain says why, if the brain has to be restarted.
func (s *Session) readyBrain(ctx context.Context) (resume bool, err error) {
	var running *brain.Client
	last := s.Rig().Brain()
	if last != nil && !last.Process.Exited() {
		running = last.Client
	}
	return s.readiness.Prepare(ctx, s.Rig(), running, func(reason error) error {
		switch {
		case running != nil:
			s.warnf("%v", reason)
		case last != nil && last.Killed():
			s.noticef("restarting the brain, which oc had stopped")
		case last != nil:
			s.noticef("restarting the brain, which %v", last.Process.Wait())
		}
		return s.Restart(ctx)
	})
}

func (t *turn) finish(last *attempt) Outcome {
	s, events := t.session, t.events
	outcome := Outcome{Failure: last.failure, Hint: last.hint, Staged: t.stagedSoFar(), Hung: errors.Is(last.aborted, errHung), unstopped: last.unstopped, stumble: t.stumble}
	outcome.YieldReason, outcome.FaultMissed = last.yieldReason(), len(outcome.Staged) < len(t.script.Fault.Strikes())
	t.endModelCalls()
	events.beginClosing()
	switch {
	case outcome.YieldReason == contract.YieldDeadlineExceeded:
		outcome.Hint = fmt.Sprintf("a turn gets %s (agent.turn_seconds, at most %.0f): have the agent yield sooner",
			s.options.Config.Agent.TurnDeadline(), contract.MaxTurnDuration.Seconds())
	case outcome.YieldReason.Succeeded():
		last.promoteText()
	case last.failure != nil && last.failure.Code == CodeInsufficientCredits:
		notice := events.draft(contract.EventAgentMessage, contract.LevelUser, contract.Message{Text: "The model provider reports that the account is out of credits."})
		notice.Actor = events.runtimeError(*last.failure).Actor
		last.resultSeq = events.add(notice)
	}
	if last.failure != nil && fsutil.Room(s.log.Dir) == 0 {
		outcome.Hint = "the disk is all but full, which may be the cause: free some space"
	}

	checkpoint, err := s.log.Checkpoint(s.Rig().Home, s.totals)
	if err != nil {
		checkpoint = s.log.LastCheckpoint()
		events.add(events.runtimeError(contract.Failure{Code: CodeCheckpointFailed, Message: err.Error() + "; a lost box would forget this turn"}))
	}

	outcome.TurnID, outcome.ResultEventID, outcome.Usage, outcome.Attempts = events.turnID, events.idOf(last.resultSeq), t.usage, last.number
	outcome.Scripted = s.options.Live == nil
	outcome.Timeline, outcome.DurationMS = t.activity.finish()
	if s.options.AfterBrain != nil {
		s.options.AfterBrain()
	}
	result := last.translator.Result()
	events.finish(checkpoint,
		events.draft(contract.EventAgentResult, contract.LevelInternal, contract.AgentResult{
			Model: cmp.Or(result.Model, s.options.Config.Agent.Model), IsError: result.Failed || !outcome.YieldReason.Succeeded(), Usage: t.usage,
		}),
		events.draft(contract.EventTurnCompleted, contract.LevelUser, outcome.TurnCompleted))
	s.usage.Add(t.usage, outcome.Scripted)
	s.lastEnd = outcome.YieldReason
	return outcome
}
