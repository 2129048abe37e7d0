package explore

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/scenario"
)

// subject is a turn to be explored.
type subject struct {
	story
	name string

	// The rest is found by a rehearsal. unfit is why there are no points, if the turn fails with no fault.
	points []scenario.Point
	unfit  string
	took   time.Duration
	// base is a session that has had the earlier turns. Without one, each run plays them.
	base    string
	copying sync.Mutex
}

// subjects lists the built-in turns, and then those of the scenarios.
func (o Options) subjects() []*subject {
	plain := story{preamble: o.Preamble, countsInput: true}
	greeting := plain.textTurn("Remember the code word heron.", "I will remember it.")
	builtIn, first := plain, plain
	builtIn.earlier, builtIn.takesPairs = []scenario.Turn{greeting}, true
	builtIn.turn = scenario.Turn{Input: "Look into the ticket about the otter.", Model: slices.Concat(o.Preamble, o.Replies)}
	first.turn = greeting
	all := []*subject{{story: builtIn, name: "the built-in turn"}, {story: first, name: "a session's first turn"}}

	for _, script := range o.Scenarios {
		earlier := []scenario.Turn{greeting}
		for i, turn := range script.Turns {
			if bare, ok := withoutFault(turn); ok {
				all = append(all, &subject{
					story: story{workspace: script.Workspace, earlier: earlier, turn: bare, preamble: o.Preamble},
					name:  fmt.Sprintf("turn %d of %s", i+1, script.Name()),
				})
			}
			// The scenario's own check holds it to the rest of what it expects.
			turn.Model, turn.Expect = optional(turn.Model), scenario.Expect{YieldReason: turn.Expect.YieldReason}
			earlier = append(slices.Clip(earlier), turn)
		}
	}
	return all
}

// withoutFault leaves a turn its input and its replies, less their waits. One that is meant to go wrong has nothing to recover to.
func withoutFault(turn scenario.Turn) (_ scenario.Turn, succeeds bool) {
	ends := turn.Expect.YieldReason
	succeeds = ends == "" || ends.Succeeded() || ends == contract.YieldCanceled && turn.Fault.Cancels()
	replies := slices.Clone(turn.Model)
	for i := range replies {
		replies[i].Delay, succeeds = 0, succeeds && !replies[i].Hang
	}
	return scenario.Turn{Input: turn.Input, Model: replies, Source: turn.Source}, succeeds
}

// pointsOf reads a turn's fault points, in the order in which the brain came to them.
func pointsOf(turn *trace.Turn) []scenario.Point {
	points := []scenario.Point{scenario.Start.Point(0)}
	calls, made := slices.DeleteFunc(turn.Calls(), func(call *trace.ToolCall) bool { return !call.Outcome.Finished() }), 0
	addCalls := func(due func(*trace.ToolCall) bool) {
		for made < len(calls) && due(calls[made]) {
			made++
			points = append(points, scenario.ToolRunning.Point(made), scenario.ToolFinished.Point(made), scenario.ToolAnswered.Point(made))
		}
	}
	for i, step := range turn.Steps() {
		addCalls(func(call *trace.ToolCall) bool { return call.Seq < step.Seq })
		points = append(points, scenario.ModelAsked.Point(i+1))
		if step.Reply.Status != 0 && (step.Reply.Error == nil || step.Reply.Cut != "") {
			points = append(points, scenario.ModelStreaming.Point(i+1))
		}
		if step.Reply.Status != 0 {
			points = append(points, scenario.ModelAnswered.Point(i+1))
		}
	}
	addCalls(func(*trace.ToolCall) bool { return true })
	return append(points, scenario.Done.Point(0))
}
