package validate

import (
	"path"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/scenario"
)

// Plan is the checks of a run.
type Plan struct {
	// Selected are reported. Another check runs only if one of them needs it,
	// and is reported only if it then fails.
	Selected []Check

	// all leaves out the deep checks, unless they are asked for.
	all, scenarios      []Check
	scripts             []*scenario.Scenario
	accepted, arguments []string
	scenariosAlone      bool
}

// Choice is what a plan is made of.
type Choice struct {
	Scenarios []*scenario.Scenario
	// Own means that those are all of the project's, so that its settings can name no other.
	Own bool
	// ScenariosAlone leaves out the built-in checks.
	ScenariosAlone bool
	// Deep adds the deep checks, as does naming one in Only.
	Deep bool
	// Only selects the checks that match a glob or a group, or all if it is empty.
	Only     []string
	Settings project.Validate
	// Arguments are those with which `dev` runs the same brain.
	Arguments []string
}

// NewPlan checks a choice.
func NewPlan(choice Choice) (*Plan, error) {
	p := &Plan{accepted: choice.Settings.AcceptedFailures, scenariosAlone: choice.ScenariosAlone, scripts: choice.Scenarios, arguments: choice.Arguments}
	for _, script := range choice.Scenarios {
		p.scenarios = append(p.scenarios, scenarioCheck(script, choice))
	}
	p.all = append(Checks(), p.scenarios...)
	for _, id := range p.accepted {
		// An image keeps its project's list, but not its scenarios.
		if _, err := Find(p.all, id); err != nil && (choice.Own || Group(id) != scenarioGroup) {
			return nil, problem.New(problem.Local, "validate.accepted_failures in %s: %w", project.ConfigName, err)
		}
	}
	only := slices.Clone(choice.Only)
	if !choice.Deep && !NamesDeep(only) {
		p.all = slices.DeleteFunc(p.all, func(c Check) bool { return c.Deep })
	}
	if p.scenariosAlone {
		p.all = p.scenarios
		for i, pattern := range only {
			if !slices.ContainsFunc(p.all, func(c Check) bool { return c.matches(pattern) }) && Group(pattern) != scenarioGroup {
				only[i] = scenarioGroup + "." + pattern
			}
		}
	}
	for i, pattern := range only {
		if _, err := path.Match(pattern, ""); err != nil {
			return nil, problem.New(problem.Local, "--only %q is not a valid glob", pattern).Hint("write a check's ID, or a pattern such as 'tools.*'")
		}
		switch {
		case slices.ContainsFunc(p.all, func(c Check) bool { return c.matches(pattern) }):
		case p.scenariosAlone:
			return nil, problem.New(problem.Local, "--only %q matches no scenario", choice.Only[i]).
				Hint("did you mean %s? A scenario has the name of its file", strings.TrimPrefix(nearest(p.all, pattern), scenarioGroup+"."))
		default:
			return nil, problem.New(problem.Local, "--only %q matches no check", pattern).
				Hint("did you mean %s? `oc runtime validate --list` shows them all", nearest(p.all, pattern))
		}
	}
	for _, check := range p.all {
		if len(only) == 0 || slices.ContainsFunc(only, check.matches) {
			p.Selected = append(p.Selected, check)
		}
	}
	return p, nil
}

func (c Check) matches(pattern string) bool {
	matched, _ := path.Match(pattern, c.ID) // NewPlan refuses a bad pattern
	return matched || pattern == c.ID || pattern == Group(c.ID)
}

// Deep reports whether a deep check is selected.
func (p *Plan) Deep() bool {
	return slices.ContainsFunc(p.Selected, func(c Check) bool { return c.Deep })
}

func (p *Plan) selects(id string) bool {
	return slices.ContainsFunc(p.Selected, func(c Check) bool { return c.ID == id })
}

// accept applies the list of accepted failures. An entry that passes is an
// error, or it would hide the next regression.
func (p *Plan) accept(result Result) Result {
	switch {
	case !slices.Contains(p.accepted, result.ID):
	case result.Status == Pass:
		result.Status, result.Message = Fail, "it passes, but is listed as an accepted failure"
		result.Hint = "Remove " + result.ID + " from `validate.accepted_failures` in " + project.ConfigName + "."
	default:
		result.Accepted = true
	}
	return result
}
