package route

import (
	"github.com/oc-runtime/oc/internal/localrun/gateway/models"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
)

// effortSetter writes an effort other than auto into a request.
type effortSetter func(d draft, effort project.Effort)

// nearestEffort returns what model can do of the wanted effort and, if that is something else, why.
func nearestEffort(model models.Model, wanted project.Effort) (effort project.Effort, reason string) {
	switch {
	case wanted == project.EffortAuto:
	case wanted != project.EffortOff && model.CannotReason():
		return project.EffortOff, "does not reason"
	case wanted == project.EffortOff && model.CannotStopReasoning():
		effort, _ = nearestEffort(model, project.EffortLow)
		return effort, "cannot turn its reasoning off"
	case wanted == project.EffortLow && model.LacksLowEffort():
		return project.EffortHigh, "has no low effort"
	}
	return wanted, ""
}

// checkEffort refuses what a model's maker would refuse in every request. Other
// servers may serve something else under the name, so there it is only a warning.
func (r *Route) checkEffort() error {
	nearest, reason := nearestEffort(models.Named(r.options.Model), r.options.Effort)
	if reason == "" || r.servesAnyModel() {
		return nil
	}
	return problem.New(problem.Local, "agent.reasoning_effort is %s, but the model %s %s", r.options.Effort, r.options.Model, reason).
		Hint("set it to %s or auto in runtime.yaml, or choose another agent.model", nearest)
}

// legalEffort returns the effort nearest to wanted that this request can have.
func (d draft) legalEffort(wanted project.Effort) project.Effort {
	effort, reason := nearestEffort(d.model, wanted)
	// The brain counts on its forced call, so it is the reasoning that gives way.
	if effort != project.EffortOff && d.model.ClaudeUpTo45() && d.forcesTool() {
		effort, reason = project.EffortOff, "cannot think in a request that forces a tool call"
	}
	if reason != "" {
		d.warnf("%s, so it gets the effort %s in place of agent.reasoning_effort's %s", reason, effort, wanted)
	}
	return effort
}
