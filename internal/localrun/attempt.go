package localrun

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/brain"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator/rules"
	"github.com/oc-runtime/oc/internal/localrun/tools"
	"github.com/oc-runtime/oc/internal/localrun/translate"
)

// attempt is one POST /turn.
type attempt struct {
	*turn
	number     int
	translator translate.Translator
	backlog    brain.Backlog
	snare      *snare

	// These belong to the goroutine that reads the stream.
	steps, skippedLines int
	lastTextSeq         int64
	asked, faulted      bool
	failure             *contract.Failure
	hint                string
	// aborted is why the request was aborted, if it was.
	aborted error
	// unstopped is what the brain then did, if it did not become idle.
	unstopped string

	// mu guards what the model's and the tools' goroutines touch.
	mu               sync.Mutex
	modelCalls       int
	lastModelStatus  int
	lastModelFailure *contract.Failure
	// refusedFor is the rule that the last model request broke, if it was refused.
	refusedFor *rules.Rule
	// textDue is open while the model has said something that the stream has not yet shown.
	textDue chan struct{}
	// resultSeq is the event of the last message to the user.
	resultSeq int64
}

func (t *turn) newAttempt(number int) *attempt {
	s := t.session
	a := &attempt{turn: t, number: number, translator: translate.New(s.options.Config.SDK, &s.totals), snare: t.newSnare()}
	s.trace.BeginAttempt(number)
	t.events.beginAttempt()
	t.attempt.Store(a)
	return a
}

func (a *attempt) run(ctx context.Context, b *brain.Brain, resume bool) {
	rig := a.session.Rig()
	responder := simulator.Improvise(a.script.Input)
	if a.script.Model != nil {
		responder = simulator.Play(a.script.Model)
	}
	rig.Gateway.SetResponder(a.session.options.Hold.Around(responder))
	request := rig.Request(a.events.turnID, a.script.Input, b.MCPEndpoint, b.StateDir)
	request.Attempt, request.Config.Resume = a.number, resume

	toolsTurn := rig.Tools.Open(ctx, tools.Hooks{Request: a.holdRequest, Began: a.toolBegan, Ended: a.toolEnded, Rejected: a.toolFailed})
	a.snare.lay()
	done, err := a.converse(ctx, b, request, func() { a.finishTools(toolsTurn) })
	if err != nil && ctx.Err() != nil {
		a.aborted = context.Cause(ctx)
		a.awaitStop(ctx, b)
	}
	a.faulted = a.snare.free()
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
	body, err := contract.Encode(request)
	if err != nil {
		return contract.Step{}, err
	}
	a.session.trace.TurnRequest(body)
	stream, err := b.Turn(ctx, body, &a.backlog)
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
		switch a.session.trace.Step(line.Text, err == nil); {
		case err != nil:
			a.skip(line, err)
		case step.Kind == contract.KindDone && !a.takesDone():
			return contract.Step{}, errDoneLost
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
	a.strikeAfterTool(0)
}

func (a *attempt) skip(line contract.Line, err error) {
	const named = 3
	switch a.skippedLines++; {
	case a.skippedLines <= named:
		a.session.warnf("%v, so it is skipped: %.100s", err, a.session.mask(string(line.Text[:min(len(line.Text), 64<<10)])))
	case a.skippedLines == named+1:
		a.session.warnf("more lines are not JSON; they are skipped without a word")
	}
}

// awaitClose lets the brain end the response itself. Hanging up first would
// look like a cancel to a brain that is still saving its state.
func (a *attempt) awaitClose(stream *brain.Stream, hangUp func()) {
	timer := time.AfterFunc(contract.CancelGrace, hangUp)
	for {
		line, err := stream.Next()
		if err != nil {
			break
		}
		_, err = line.Step()
		a.session.trace.Step(line.Text, err == nil)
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
	defer time.AfterFunc(toolsGrace, a.snare.freeTools).Stop()
	switch {
	case b.AwaitIdle(ctx) == nil:
	case b.Process.Exited():
		a.unstopped = fmt.Sprintf("the brain %v%s", b.Process.Wait(), b.LogTail())
	default:
		b.Kill()
		a.unstopped = fmt.Sprintf("the brain was still busy %s after its turn was aborted, so it was killed", contract.CancelGrace)
		a.session.warnf("%s; stop work when the response closes", a.unstopped)
	}
}
