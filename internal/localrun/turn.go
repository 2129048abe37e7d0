package localrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/oc-runtime/oc/internal/contract"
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
	CodeCheckpointFailed    = "checkpoint_failed"
	CodeAdapterLost         = "adapter_lost"
)

var errDeadline = errors.New("the turn's deadline has passed")

// Outcome is how a turn ended.
type Outcome struct {
	contract.TurnCompleted
	// Said holds the agent's messages to the user, in the last attempt.
	Said []string
	// Failure is why the last attempt failed, if it did, and Hint is what to do about it.
	Failure *contract.Failure
	Hint    string
	// FaultMissed means that the turn ended before its fault was due.
	FaultMissed bool
}

// turn is what lasts across the attempts at one turn.
type turn struct {
	session  *Session
	script   scenario.Turn
	record   *record
	activity *activity
	cancel   context.CancelCauseFunc

	attempt    atomic.Pointer[attempt]
	faultFired atomic.Bool
	boxLost    atomic.Bool
	// commands maps the hash of each command that has run to the first attempt that ran it.
	commands sync.Map

	usage contract.Usage
}

// Turn runs a turn to its end, with its retries. Ending ctx cancels it. An
// error means that oc itself failed; all else is in the outcome.
func (s *Session) Turn(ctx context.Context, script scenario.Turn) (Outcome, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	script.Input = s.mask(script.Input)
	t := &turn{session: s, script: script, record: newRecord(s, store.NewID("turn_")), activity: newActivity(), cancel: cancel}
	t.record.onError = cancel
	s.warnings.Forget()
	s.turn.Store(t)
	defer s.turn.Store(nil)

	inputSeq := s.log.LastSeq() + 1
	t.record.add(
		t.record.draft(contract.EventUserMessage, contract.LevelUser, contract.Message{Text: script.Input}),
		t.record.draft(contract.EventTurnStarted, contract.LevelProgress,
			contract.TurnStarted{TurnID: t.record.turnID, InputFromSeq: inputSeq, InputToSeq: inputSeq}))

	if limit, used := s.options.Config.Agent.TokenLimit, s.usage.Sum.Tokens(); limit > 0 && used >= limit {
		outcome := Outcome{Hint: fmt.Sprintf("the session has used %d tokens of %d: raise agent.token_limit, or start a new session", used, limit)}
		outcome.TurnID, outcome.YieldReason = t.record.turnID, contract.YieldBudgetExceeded
		t.record.finish(s.log.LastCheckpoint(), t.record.draft(contract.EventTurnCompleted, contract.LevelUser, outcome.TurnCompleted))
		return outcome, t.record.err
	}

	stopWatching := t.activity.watch(s.options.StallWarning, s.warnf, s.noticef)
	last, err := t.runAttempts(ctx)
	stopWatching()
	outcome := t.finish(last)
	return outcome, errors.Join(err, t.record.err)
}

// runAttempts returns the last attempt.
func (t *turn) runAttempts(ctx context.Context) (*attempt, error) {
	s := t.session
	for number := 1; ; number++ {
		a := t.newAttempt(number)
		// Asked before the brain starts, since it may write there as it does.
		resume := s.hasRun && s.Rig().HasState()
		b, err := t.readyBrain(ctx)
		if number == 1 {
			// The clock starts when there is a brain to time, and covers the retries.
			var stop context.CancelFunc
			ctx, stop = context.WithTimeoutCause(ctx, s.options.Config.Agent.TurnDeadline(), errDeadline)
			defer stop()
		}
		switch {
		case ctx.Err() != nil:
			a.aborted = context.Cause(ctx)
		case err != nil:
			a.failToStart(err)
		default:
			s.hasRun = true
			a.run(ctx, b, resume)
		}
		t.usage = t.usage.Plus(a.translator.Result().Usage)

		if a.failure != nil {
			t.record.add(t.record.runtimeError(*a.failure))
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

// readyBrain does as production: it reuses a brain that is ready and idle, and replaces any other.
func (t *turn) readyBrain(ctx context.Context) (*brain.Brain, error) {
	s := t.session
	if b := s.Rig().Brain(); b != nil && !b.Process.Exited() {
		switch health, err := b.Health(ctx); {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			s.warnf("the brain does not answer /healthz (%v), so it is restarted", err)
		case health.Busy:
			s.warnf("the brain is still busy though no turn is running, so it is restarted; clear busy before the response closes")
		case !health.Ready():
			s.warnf("the brain is no longer ready (/healthz answered %d %.200s), so it is restarted", health.StatusCode, health.Body)
		default:
			return b, nil
		}
	} else if b != nil && b.Killed() {
		s.noticef("restarting the brain, which oc had stopped")
	} else if b != nil {
		s.noticef("restarting the brain, which %v", b.Process.Wait())
	}
	err := s.Restart(ctx)
	return s.Rig().Brain(), err
}

func (t *turn) finish(last *attempt) Outcome {
	s, r := t.session, t.record
	outcome := Outcome{Failure: last.failure, Hint: last.hint, FaultMissed: t.script.Fault != nil && !t.faultFired.Load()}
	outcome.YieldReason = last.yieldReason()
	switch {
	case outcome.YieldReason == contract.YieldDeadlineExceeded:
		outcome.Hint = fmt.Sprintf("a turn gets %s (agent.turn_seconds, at most %.0f): have the agent yield sooner",
			s.options.Config.Agent.TurnDeadline(), contract.MaxTurnDuration.Seconds())
	case outcome.YieldReason.Succeeded():
		last.promoteText()
	case last.failure != nil && last.failure.Code == CodeInsufficientCredits:
		notice := r.draft(contract.EventAgentMessage, contract.LevelUser, contract.Message{Text: "The model provider reports that the account is out of credits."})
		notice.Actor = r.runtimeError(*last.failure).Actor
		last.resultID = r.add(notice)
	}
	outcome.Said = last.said

	checkpoint, err := s.log.Checkpoint(s.Rig().Home, s.totals)
	if err != nil {
		checkpoint = s.log.LastCheckpoint()
		r.add(r.runtimeError(contract.Failure{Code: CodeCheckpointFailed, Message: err.Error() + "; a lost box would forget this turn"}))
	}

	outcome.TurnID, outcome.ResultEventID, outcome.Usage, outcome.Attempts = r.turnID, last.resultID, t.usage, last.number
	outcome.Timeline, outcome.DurationMS = t.activity.finish()
	result := last.translator.Result()
	r.finish(checkpoint,
		r.draft(contract.EventAgentResult, contract.LevelInternal, contract.AgentResult{
			Model: cmp.Or(result.Model, s.options.Config.Agent.Model), IsError: result.Failed || !outcome.YieldReason.Succeeded(), Usage: t.usage,
		}),
		r.draft(contract.EventTurnCompleted, contract.LevelUser, outcome.TurnCompleted))
	s.usage.Add(t.usage)
	return outcome
}

// injectFault stages the script's fault, once, if it is due after this many tool calls.
func (t *turn) injectFault(toolCalls int) {
	fault := t.script.Fault
	if fault == nil || fault.AfterTool != toolCalls || t.faultFired.Swap(true) {
		return
	}
	t.session.noticef("injecting the fault: %s", fault.Kind)
	if fault.Kind == scenario.FaultCancel {
		t.cancel(context.Canceled)
		return
	}
	t.boxLost.Store(fault.Kind == scenario.FaultLoseBox)
	t.session.Crash()
}
