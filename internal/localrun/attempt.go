package localrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"sync"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/brain"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator/rules"
	"github.com/oc-runtime/oc/internal/localrun/tools"
	"github.com/oc-runtime/oc/internal/localrun/translate"
	"github.com/oc-runtime/oc/internal/problem"
)

// attempt is one POST /turn.
type attempt struct {
	*turn
	number     int
	translator translate.Translator
	backlog    brain.Backlog

	// These belong to the goroutine that reads the stream.
	steps, skippedLines int
	lastTextSeq         int64
	asked               bool
	failure             *contract.Failure
	hint                string
	// aborted is why the request was aborted, if it was.
	aborted error

	// mu guards what the model's and the tools' goroutines touch.
	mu                    sync.Mutex
	modelCalls, toolCalls int
	toolsFinished         int
	lastModelStatus       int
	lastModelFailure      *contract.Failure
	// refusedFor is the rule that the last model request broke, if it was refused.
	refusedFor *rules.Rule
	// textDue is open while the model has said something that the stream has not yet shown.
	textDue chan struct{}
	// said searches the messages to the user for what the script expects. The
	// last of them is the event resultSeq, and its text starts with lastSaid.
	said      finder
	resultSeq int64
	lastSaid  string
}

func (t *turn) newAttempt(number int) *attempt {
	s := t.session
	a := &attempt{turn: t, number: number, translator: translate.New(s.options.Config.SDK, &s.totals)}
	a.said.wanted = []byte(t.script.Expect.Says)
	t.events.beginAttempt()
	t.attempt.Store(a)
	if s.options.OnAttempt != nil {
		s.options.OnAttempt()
	}
	return a
}

func (a *attempt) run(ctx context.Context, b *brain.Brain, resume bool) {
	rig := a.session.Rig()
	responder := simulator.Improvise(a.script.Input)
	if a.script.Model != nil {
		responder = simulator.Play(a.script.Model)
	}
	rig.Gateway.SetResponder(responder)
	request := rig.Request(a.events.turnID, a.script.Input, b.MCPEndpoint, b.StateDir)
	request.Attempt, request.Config.Resume = a.number, resume

	toolsTurn := rig.Tools.Open(ctx, tools.Hooks{Began: a.toolBegan, Ended: a.toolEnded})
	done, err := a.converse(ctx, b, request, func() { a.finishTools(toolsTurn) })
	if err != nil && ctx.Err() != nil {
		a.aborted = context.Cause(ctx)
		a.awaitStop(ctx, b)
	}
	toolsTurn.Close()
	a.asked = toolsTurn.Asked()

	switch {
	case a.failIfTooLarge(ctx), a.aborted != nil:
	case err != nil:
		a.judgeBrokenStream(b, err)
	default:
		a.judgeDone(b, done)
	}
	if a.failure != nil {
		a.hint = a.explainFailure(rig)
	}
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
		return "no request reached the model gateway: under --managed, the only key is in " + rig.Gateway.Profile().AuthEnv + ", which config.endpoint_profile names"
	}
	return "no request reached the model gateway: if the brain calls a model, it may be ignoring HTTPS_PROXY"
}

// finishTools says what production would do, where oc goes on.
func (a *attempt) finishTools(turn *tools.Turn) {
	if open := turn.Finish(); open != "" {
		a.session.warnings.Say(open + " was still open after done; production waits for it to end, so the turn would hang until its deadline: close the MCP client before sending done")
	}
}

// converse posts the turn and reads up to its done line, at which it calls onDone.
func (a *attempt) converse(ctx context.Context, b *brain.Brain, request contract.TurnRequest, onDone func()) (contract.Step, error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	silence := time.AfterFunc(a.session.silence, func() {
		a.session.warnf("the stream has been silent for %.0f s, at which production gives the attempt up and retries it; "+
			"keep a command or a model call shorter than that, or write a blank line meanwhile", a.session.silence.Seconds())
	})
	defer silence.Stop()
	a.backlog.OnRead = func() { silence.Reset(a.session.silence) }
	stream, err := b.Turn(ctx, request, &a.backlog)
	if err != nil {
		return contract.Step{}, err
	}
	defer stream.Close() // it was only read
	for {
		line, err := stream.Next()
		if err != nil {
			return contract.Step{}, err
		}
		a.activity.progress()
		step, err := line.Step()
		switch {
		case err != nil:
			a.skip(line, err)
		case step.Kind == contract.KindDone:
			onDone()
			a.awaitClose(stream, hangUp)
			return step, nil
		default:
			a.step(step)
		}
	}
}

func (a *attempt) step(step contract.Step) {
	if a.steps++; step.Kind != "" && step.Type == "" && a.session.options.Config.SDK != contract.SDKCustom {
		a.session.warnings.Say("a step has no msg.type, so it is passed over; the platform goes by that, and not by kind")
	}
	for _, text := range a.translator.Step(step) {
		a.addText(text)
		a.textArrived()
	}
	a.injectFault(0)
}

func (a *attempt) skip(line contract.Line, err error) {
	const named = 3
	switch a.skippedLines++; {
	case a.skippedLines <= named:
		a.session.warnf("%v, so it is skipped: %.100s", err, line.Text)
	case a.skippedLines == named+1:
		a.session.warnf("more lines are not JSON; they are skipped without a word")
	}
}

// awaitClose lets the brain end the response itself. Hanging up first would
// look like a cancel to a brain that is still saving its state.
func (a *attempt) awaitClose(stream *brain.Stream, hangUp func()) {
	timer := time.AfterFunc(contract.CancelGrace, hangUp)
	for {
		if _, err := stream.Next(); err != nil {
			break
		}
		a.session.warnings.Say("the stream went on after done; those lines are ignored")
	}
	if !timer.Stop() {
		a.session.warnf("the response was still open %s after done; end it once done is sent", contract.CancelGrace)
	}
}

// awaitStop gives a brain the contract's grace after an abort, and then kills it.
func (a *attempt) awaitStop(ctx context.Context, b *brain.Brain) {
	a.activity.stopping()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), contract.CancelGrace)
	defer cancel()
	if b.AwaitIdle(ctx) != nil && !b.Process.Exited() {
		b.Kill()
		a.session.warnf("the brain was still busy %s after its turn was aborted, so it was killed; stop work when the response closes", contract.CancelGrace)
	}
}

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
