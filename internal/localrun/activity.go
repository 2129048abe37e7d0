package localrun

import (
	"sync"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
)

// Status is what a turn is waiting on.
type Status struct {
	Phase contract.Phase
	// Tool names the tool that began last. Its arguments are left out on purpose.
	Tool string
	// Elapsed counts from the turn's start, InPhase from the phase's, and
	// Silent from the last sign of life of the stream, the model or a tool.
	Elapsed, InPhase, Silent time.Duration
	// Stopping means that the turn was aborted, and the brain is in its grace.
	Stopping bool
}

// Doing puts the status into words.
func (s Status) Doing() string {
	switch {
	case s.Stopping:
		return "waiting for the brain to stop"
	case s.Phase == contract.PhaseTool:
		return "running " + s.Tool
	}
	return "waiting on the " + string(s.Phase)
}

// maxSpans bounds a timeline. Later time is added to the last span of its phase.
const maxSpans = 400

// activity follows what a turn waits on. It only observes: no deadline depends on it.
type activity struct {
	mu                            sync.Mutex
	running                       map[contract.Phase]int
	tool                          string
	began, phaseBegan, progressed time.Time
	aborted                       bool
	spans                         []contract.Span
}

func newActivity() *activity {
	now := time.Now()
	return &activity{running: map[contract.Phase]int{}, began: now, phaseBegan: now, progressed: now}
}

func (a *activity) enter(phase contract.Phase, tool string) {
	a.change(func() {
		if a.running[phase]++; tool != "" {
			a.tool = tool
		}
	})
}

func (a *activity) leave(phase contract.Phase) {
	a.change(func() { a.running[phase]-- })
}

func (a *activity) progress() { a.change(func() {}) }

func (a *activity) stopping() { a.change(func() { a.aborted = true }) }

func (a *activity) change(update func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	before := a.phase()
	update()
	if a.progressed = time.Now(); a.phase() != before {
		a.endSpan(before)
	}
}

func (a *activity) phase() contract.Phase {
	switch {
	case a.running[contract.PhaseTool] > 0:
		return contract.PhaseTool
	case a.running[contract.PhaseModel] > 0:
		return contract.PhaseModel
	}
	return contract.PhaseBrain
}

func (a *activity) endSpan(phase contract.Phase) {
	now := time.Now()
	span := contract.Span{Phase: phase, DurationMS: contract.Milliseconds(now.Sub(a.phaseBegan))}
	a.phaseBegan = now
	for i := len(a.spans) - 1; i >= 0 && len(a.spans) >= maxSpans; i-- {
		if a.spans[i].Phase == phase {
			a.spans[i].DurationMS += span.DurationMS
			return
		}
	}
	a.spans = append(a.spans, span)
}

// finish returns the timeline, and the turn's length.
func (a *activity) finish() (spans []contract.Span, totalMS float64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.endSpan(a.phase())
	spans, a.spans = a.spans, nil
	return spans, contract.Milliseconds(time.Since(a.began))
}

func (a *activity) status() Status {
	a.mu.Lock()
	defer a.mu.Unlock()
	return Status{
		Phase: a.phase(), Tool: a.tool, Stopping: a.aborted,
		Elapsed: time.Since(a.began), InPhase: time.Since(a.phaseBegan), Silent: time.Since(a.progressed),
	}
}

// watch warns when everything has been silent for the interval, and again each
// time that the silence has doubled. A running tool is work, and gets a notice.
func (a *activity) watch(interval time.Duration, warnf, noticef func(string, ...any)) (stop func()) {
	if interval <= 0 {
		return func() {}
	}
	quit := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		due := interval
		for {
			status := a.status()
			switch silent := status.Silent.Round(min(interval, time.Second)); {
			case status.Silent < interval:
				due = interval
			case status.Silent < due:
			case status.Phase == contract.PhaseTool:
				noticef("%s is still running after %s", status.Tool, silent)
				due *= 2
			default:
				warnf("no step, model output or tool call for %s; the turn is waiting on the %s", silent, status.Phase)
				due *= 2
			}
			select {
			case <-quit:
				return
			case <-time.After(min(interval, due-status.Silent)):
			}
		}
	})
	return func() {
		close(quit)
		watcher.Wait()
	}
}
