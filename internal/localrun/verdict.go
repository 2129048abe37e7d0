package localrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/brain"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/problem"
)

// This file decides how an attempt has ended, and what to tell the author of it.

func (a *attempt) fail(code string, retriable bool, format string, args ...any) {
	a.failure = &contract.Failure{Code: a.session.mask(code), Retriable: retriable, Message: a.session.mask(fmt.Sprintf(format, args...))}
}

func (a *attempt) failToStart(err error) {
	code := CodeBrainStartFailed
	if errors.Is(err, errSkills) {
		code = CodeSkillsMaterialize
	}
	a.fail(code, false, "%v", err)
	a.hint = problem.HintOf(err)
}

// failIfTooLarge holds even if the stream got to its done line, since events have been dropped.
func (a *attempt) failIfTooLarge(ctx context.Context) bool {
	cause := context.Cause(ctx)
	if !errors.Is(cause, errTurnTooLarge) {
		return false
	}
	a.aborted = nil
	a.fail(CodeTurnTooLarge, false, "%v", cause)
	a.hint = "look for a loop that does not end: the brain must stop at config.max_turns, and send done"
	return true
}

func (a *attempt) judgeBrokenStream(b *brain.Brain, err error) {
	if errors.Is(err, errDoneLost) {
		a.fail(CodeBrainCrashed, true, "%v", err)
		return
	}
	if errors.As(err, new(*contract.LineTooLongError)) {
		b.Kill()
		a.fail(CodeLineTooLong, false, "%v", err)
		a.hint = "end each step with a line feed, and keep bulky data in hands"
		return
	}
	if errors.As(err, new(*contract.EncodingError)) {
		b.Kill()
		a.fail(CodeTurnFailed, false, "%v", err)
		a.hint = "send the stream as plain UTF-8: turn compression off for /turn"
		return
	}
	if refused, ok := errors.AsType[*brain.RefusedError](err); ok {
		a.fail(CodeTurnRefused, refused.StatusCode == http.StatusConflict || refused.StatusCode >= http.StatusInternalServerError, "%v", err)
		a.hint = "`oc runtime validate` shows what the brain must accept"
		return
	}
	what := fmt.Sprintf("the stream broke (%v)", err)
	if errors.Is(err, io.EOF) {
		what = "the stream ended"
	}
	// A dying brain's socket closes a moment before its end can be seen.
	select {
	case <-b.Process.Done():
		what = "the brain " + b.Process.Wait().Error()
	case <-time.After(100 * time.Millisecond):
		a.hint = `end every turn with a line such as {"kind":"done","reason":"quiescent"}`
	}
	b.Kill()
	a.fail(CodeBrainCrashed, true, "%s before its done line%s", what, b.LogTail())
}

func (a *attempt) judgeDone(b *brain.Brain, done contract.Step) {
	switch done.Reason {
	case contract.ReasonError:
		code, message := done.Failure()
		if a.isOutOfCredits(message) {
			code = CodeInsufficientCredits
		}
		a.fail(cmp.Or(code, CodeTurnFailed), code != CodeInsufficientCredits, "%.2000s",
			a.session.mask(cmp.Or(message, a.translator.Result().Message, "the brain gave no reason")))
		return
	case contract.ReasonAwaitingInput:
		if !a.asked {
			a.session.warnf("done says awaiting_input, but ask was not called; the platform goes by the call, so the turn is complete")
		}
	case contract.ReasonQuiescent:
	case "":
		a.session.warnf("done has no reason; it must be quiescent, awaiting_input or error")
	default:
		a.fail(CodeTurnFailed, true, "done has the reason %.50q", done.Reason)
		a.hint = "it must be quiescent, awaiting_input or error; production fails the turn for any other"
		return
	}
	if a.steps == 0 {
		a.events.add(a.events.runtimeError(contract.Failure{Code: CodeEmptyTurn, Message: "the brain streamed no steps" + b.LogTail()}))
	}
}

// creditWords are how production tells, from a failed turn's message, that another attempt is no use.
var creditWords = regexp.MustCompile(`(?i)\b402\b|requires more credits|insufficient.*credit|out of credit`)

func (a *attempt) isOutOfCredits(message string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if creditWords.MatchString(message) {
		return true
	}
	if a.lastModelFailure != nil && a.lastModelFailure.Code == gateway.FailureQuota {
		a.session.warnings.Say(`the model is out of credit, but the turn's error does not say so, and production would retry it; put "402" or "out of credit" in error.message`)
	}
	return a.lastModelStatus == http.StatusPaymentRequired
}

func (a *attempt) yieldReason() contract.YieldReason {
	switch {
	case errors.Is(a.aborted, errDeadline):
		return contract.YieldDeadlineExceeded
	case a.aborted != nil:
		return contract.YieldCanceled
	case a.failure != nil:
		return contract.YieldError
	case a.asked:
		return contract.YieldNeedsInput
	}
	return contract.YieldCompleted
}

func (a *attempt) explainFailure(rig *Rig) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	hint := cmp.Or(rig.Diagnose(a.failure.Message), a.hint)
	switch {
	case a.refusedFor != nil && a.refusedFor.Managed():
		return fmt.Sprintf("a request broke the rule %s. %s", a.refusedFor.ID, a.refusedFor.Fix)
	case a.refusedFor != nil:
		return fmt.Sprintf("a request broke the rule %s. %s Meanwhile, `oc runtime dev --lenient` turns a refusal into a warning.", a.refusedFor.ID, a.refusedFor.Fix)
	case hint != "" || rig.Gateway.Connections() > 0:
		return hint
	case rig.Gateway.Profile() != nil:
		return "no request reached the model gateway: the brain may be ignoring HTTPS_PROXY, or config.endpoint_profile, which puts its only key in " + rig.Gateway.Profile().AuthEnv
	}
	return "no request reached the model gateway: if the brain calls a model, it may be ignoring HTTPS_PROXY"
}
