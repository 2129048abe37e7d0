// Package explore breaks a brain at every point of a turn, with every kind of fault.
//
// Each run is a scenario, and is judged as one. So what fails here fails under `test` too, once it is saved.
package explore

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/oc-runtime/oc/internal/localrun/expect"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/play"
	"github.com/oc-runtime/oc/internal/scenario"
)

// Options configure a search. None of the functions may be nil, and all are called from several goroutines.
type Options struct {
	Play play.Options
	// Replies are the built-in turn's. Preamble answers the requests that the brain makes ahead of its loop.
	Replies, Preamble []scenario.Reply
	Scenarios         []*scenario.Scenario
	Kinds             []scenario.FaultKind
	// Seed picks the second faults.
	Seed uint64
	// Budget is how long runs may go on being begun.
	Budget time.Duration

	// Parallel is how many brains may run at once. Occupy runs work when one more may, or alone. If that fails, it ends the context.
	Parallel int
	Occupy   func(alone bool, work func() error)
	// Refused is told of each request that breaks a provider's rule, and Ran of each session's end.
	Refused  func(refusal *gateway.Refusal, sent string)
	Ran      func()
	Progress func(Progress)
}

// Progress counts cells: a fault at a point, or two in a row.
type Progress struct{ Done, Total, Failed int }

func (p Progress) String() string {
	return fmt.Sprintf("%d of %d faults staged, %d failed", p.Done, p.Total, p.Failed)
}

type explorer struct {
	Options
	ctx      context.Context
	deadline time.Time
	subjects []*subject
	// confirming lets one run at a time wait for the machine.
	confirming sync.Mutex

	mu    sync.Mutex
	cells []*cell
	// expected counts the cells that have yet to be drawn.
	expected, runs int
	// stalled has the kinds of fault after which the brain has hung.
	stalled map[scenario.FaultKind]bool
}

// cell is a story to be told.
type cell struct {
	story
	subject *subject
	// verdict is nil until then.
	verdict *verdict
}

func (c *cell) kind() scenario.FaultKind { return c.strikes[0].Kind }

func (c *cell) passed() bool {
	return c.verdict != nil && c.verdict.failure == nil && !c.verdict.unreached
}

// Run searches. If ctx ends first, the result has what was found by then.
func Run(ctx context.Context, options Options) *Result {
	e := &explorer{Options: options, ctx: ctx, deadline: time.Now().Add(options.Budget), subjects: options.subjects(), stalled: map[scenario.FaultKind]bool{}}
	var preparing sync.WaitGroup
	for _, s := range e.subjects {
		preparing.Go(func() { e.Occupy(false, func() error { return e.prepare(s) }) })
	}
	preparing.Wait()

	var singles []*cell
	for _, s := range e.subjects {
		for _, point := range s.points {
			for _, kind := range e.Kinds {
				singles = append(singles, &cell{story: s.with(scenario.Strike{Kind: kind, At: point}), subject: s})
			}
		}
	}
	e.tellAll(singles, len(e.drawPairs(singles)))
	// A fault that fails alone, or may hang, would only do so again. One that there was no time for still counts, as left.
	singles = slices.DeleteFunc(singles, func(c *cell) bool { return !c.passed() && (c.verdict != nil || e.stalled[c.kind()]) })
	e.tellAll(e.drawPairs(singles), 0)
	return e.result()
}

// tellAll starts the workers on different kinds of fault, so that a brain which hangs after all three does so at the same time.
func (e *explorer) tellAll(cells []*cell, toCome int) {
	e.update(func() { e.cells, e.expected = append(e.cells, cells...), toCome })
	// These go last, since the run for the point before them often serves them too.
	late := func(c *cell) bool {
		stage, _ := c.strikes[0].At.Split()
		return stage == scenario.ModelAsked || stage == scenario.ToolRunning || stage == scenario.Done
	}
	var queues []chan *cell
	for _, kind := range e.Kinds {
		queue := make(chan *cell, len(cells))
		for _, last := range []bool{false, true} {
			for _, c := range cells {
				if c.kind() == kind && late(c) == last {
					queue <- c
				}
			}
		}
		close(queue)
		queues = append(queues, queue)
	}
	var workers sync.WaitGroup
	for worker := range max(e.Parallel, len(queues)) {
		workers.Go(func() {
			for i := range queues {
				for c := range queues[(worker+i)%len(queues)] {
					e.fill(c)
				}
			}
		})
	}
	workers.Wait()
}

func (e *explorer) fill(c *cell) {
	v := e.try(c, false)
	if v != nil && v.failure != nil && slices.Contains([]expect.Topic{expect.Busy, expect.Processes, expect.Stray}, v.failure.topic) {
		// The brains beside it may be to blame. That need be ruled out only once for a cause.
		e.confirming.Lock()
		defer e.confirming.Unlock()
		if !e.hasFailed(c.kind(), v.failure.cause) {
			v = e.try(c, true)
		}
	}
	if v == nil {
		return
	}
	e.update(func() {
		c.verdict = v
		e.stalled[c.kind()] = e.stalled[c.kind()] || v.failure != nil && v.failure.slow
		// Where one request holds the brain at two points, such as a reply answered and its call running, one run is both.
		for _, other := range e.cells {
			if first := other.strikes[0]; other.verdict == nil && other.subject == c.subject && len(c.strikes)+len(other.strikes) == 2 &&
				first.Kind == c.kind() && first.Retried() == c.strikes[0].Retried() && slices.Contains(v.at, first.At) {
				other.verdict = v
			}
		}
	})
}

// try returns nil if the cell is not to be run, or the search ended meanwhile.
func (e *explorer) try(c *cell, alone bool) (v *verdict) {
	e.Occupy(alone, func() error {
		e.mu.Lock()
		due := c.verdict == nil && !e.stalled[c.kind()] && (alone || time.Now().Before(e.deadline))
		e.mu.Unlock()
		if !due {
			return nil
		}
		// A pair plays the earlier turn too, so that some faults meet a process which has served one.
		seen, err := e.tell(c.subject, c.story, len(c.strikes) == 1)
		if err == nil && e.ctx.Err() == nil {
			v = &seen
			e.update(func() { e.runs++ })
		}
		return err
	})
	return v
}

func (e *explorer) hasFailed(kind scenario.FaultKind, cause string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.ContainsFunc(e.cells, func(c *cell) bool {
		return c.kind() == kind && c.verdict != nil && c.verdict.failure != nil && c.verdict.failure.cause == cause
	})
}

func (e *explorer) update(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
	progress := Progress{Total: e.expected}
	for _, c := range e.cells {
		if c.verdict == nil && e.stalled[c.kind()] {
			continue
		}
		if progress.Total++; c.verdict != nil {
			progress.Done++
		}
		if c.verdict != nil && c.verdict.failure != nil {
			progress.Failed++
		}
	}
	e.Progress(progress)
}
