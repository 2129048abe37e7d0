package localrun

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/scenario"
)

// This file stages a script's faults.

// errDoneLost ends an attempt whose done line came too late to count.
var errDoneLost = errors.New("the fault came before the turn was checkpointed")

// toolsGrace is how long a cancelled brain has to give up on a call, before it gets the platform's end of it.
const toolsGrace = 500 * time.Millisecond

// snare holds the brain at one point of an attempt, by leaving its requests unanswered.
type snare struct {
	scenario.Strike
	// struck is closed once the fault has happened. The other two let the requests go.
	struck                chan struct{}
	tools, model          context.Context
	freeTools, freeModels context.CancelFunc

	mu     sync.Mutex
	counts map[scenario.Stage]int
	// passed are the points that nothing holds the brain at. Its next request does.
	passed []scenario.Point
	// set lasts from the turn's request to its end. A brain may ask its model as it starts, or later.
	set, sprung bool
}

// newSnare has no point if no fault with one is due.
func (t *turn) newSnare() *snare {
	s := &snare{struck: make(chan struct{}), counts: map[scenario.Stage]int{}, passed: []scenario.Point{scenario.Start.Point(0)}}
	s.tools, s.freeTools = context.WithCancel(context.Background())
	s.model, s.freeModels = context.WithCancel(context.Background())
	if due := t.script.Fault.Strikes()[len(t.stagedSoFar()):]; len(due) > 0 {
		s.Strike = due[0]
	}
	return s
}

func (s *snare) lay() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.set = true
	clear(s.counts)
}

// free lets all requests go. No fault comes after it.
func (s *snare) free() (sprung bool) {
	s.mu.Lock()
	s.set, sprung = false, s.sprung
	s.mu.Unlock()
	s.freeTools()
	if s.freeModels(); sprung {
		<-s.struck
	}
	return sprung
}

func (s *snare) count(stage scenario.Stage) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts[stage]++
	return s.counts[stage]
}

func (s *snare) pass(point scenario.Point) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.set && s.At != "" {
		s.passed = append(s.passed, point)
	}
}

// spring reports whether the brain is to be held, and to the one caller that must strike, all the points that it is at.
func (s *snare) spring(isRequest bool, here ...scenario.Point) (at []scenario.Point, held bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.set {
		return nil, false
	}
	if isRequest {
		here, s.passed = append(s.passed, here...), nil
	}
	if s.sprung || !slices.Contains(here, s.At) {
		return nil, s.sprung
	}
	s.sprung = true
	return here, true
}

// reach stages the fault if it is due here, and reports whether it has happened in this attempt.
func (a *attempt) reach(isRequest bool, here ...scenario.Point) bool {
	at, held := a.snare.spring(isRequest, here...)
	if at != nil {
		// Then the brain has used all that it was sent, and its steps are committed. The limit is for one that never rests.
		ctx, cancel := context.WithTimeout(a.snare.model, time.Second)
		defer cancel()
		a.session.Rig().Brain().Process.AwaitRest(ctx)
		a.backlog.Await(ctx)
		a.strike(a.snare.Strike, at)
		close(a.snare.struck)
	}
	return held
}

// holdModel is for gateway.Observer.
func (c *modelCall) holdModel(ctx context.Context) (midway func()) {
	if !c.request.Main || !c.isCurrent() {
		return nil
	}
	wait := func(held bool) {
		if held {
			select {
			case <-ctx.Done():
			case <-c.snare.model.Done():
			}
		}
	}
	wait(c.reach(true, scenario.ModelAsked.Point(c.step)))
	if streaming := scenario.ModelStreaming.Point(c.step); streaming == c.snare.At {
		return func() { wait(c.reach(false, streaming)) }
	}
	return nil
}

func (c *modelCall) answered(call gateway.Call) {
	if call.Status != 0 {
		c.snare.pass(scenario.ModelAnswered.Point(c.step))
	}
}

// holdRequest leaves a call to holdCall, and lets a notice through, since no brain waits on one.
func (a *attempt) holdRequest(_ context.Context, method string) {
	if method != "tools/call" && !strings.HasPrefix(method, "notifications/") && a.reach(true) {
		<-a.snare.tools.Done()
	}
}

// holdCall keeps a call that it holds from ever running.
func (a *attempt) holdCall(ctx context.Context) {
	if a.reach(true, scenario.ToolRunning.Point(a.snare.count(scenario.ToolRunning))) {
		<-a.snare.tools.Done()
		<-ctx.Done()
	}
}

func (a *attempt) holdResult() {
	n := a.snare.count(scenario.ToolFinished)
	if a.holdAfterTool(n); a.reach(false, scenario.ToolFinished.Point(n)) {
		<-a.snare.tools.Done()
	}
	a.snare.pass(scenario.ToolAnswered.Point(n))
}

// takesDone reports whether the done line counts. A fault comes at once here, since the brain must have saved by now.
func (a *attempt) takesDone() bool {
	at, held := a.snare.spring(true, scenario.Done.Point(0))
	if at != nil {
		a.strike(a.snare.Strike, at)
		close(a.snare.struck)
	}
	if held && (a.snare.Kind == scenario.FaultCancel || a.snare.Retried()) {
		<-a.snare.struck
		return false
	}
	a.snare.free()
	return true
}

// strikeAfterTool stages a fault that has no point, once, if it is due after this many tool calls.
func (t *turn) strikeAfterTool(calls int) (due bool) {
	fault := t.script.Fault
	if due = fault != nil && fault.At == "" && fault.AfterTool == calls; due {
		t.afterTool.Do(func() { t.strike(fault.Strikes()[0], nil) })
	}
	return due
}

// holdAfterTool is strikeAfterTool for a request. Its answer must not overtake a cancel, or a sound brain would act on it and be blamed.
func (a *attempt) holdAfterTool(calls int) {
	if a.strikeAfterTool(calls) && a.script.Fault.Kind == scenario.FaultCancel {
		select {
		case <-a.snare.tools.Done():
		case <-time.After(toolsGrace):
		}
	}
}

func (t *turn) strike(strike scenario.Strike, at []scenario.Point) {
	t.stagedMu.Lock()
	t.staged = append(t.staged, at)
	t.stagedMu.Unlock()
	t.inflict(strike)
}

// Strike gives the turn in flight a fault that its script does not have, and reports whether there is one. Any goroutine may call it.
func (s *Session) Strike(kind scenario.FaultKind) bool {
	t := s.turn.Load()
	if t == nil {
		return false
	}
	t.struckByHand.Store(true)
	t.inflict(scenario.Strike{Kind: kind})
	return true
}

func (t *turn) inflict(strike scenario.Strike) {
	t.session.noticef("injecting the fault: %s", strike)
	t.session.trace.Fault(strike)
	if strike.Kind == scenario.FaultCancel {
		t.cancel(context.Canceled)
		return
	}
	t.boxLost.Store(strike.Kind == scenario.FaultLoseBox)
	t.session.Crash()
}

func (t *turn) stagedSoFar() [][]scenario.Point {
	t.stagedMu.Lock()
	defer t.stagedMu.Unlock()
	return slices.Clone(t.staged)
}
