package validate

import (
	"path"
	"slices"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
)

// Plan is the checks of a run.
type Plan struct {
	// Selected are reported. Another check runs only if one of them needs it,
	// and is reported only if it then fails.
	Selected []Check

	all, scenarios []Check
	accepted       []string
}

// NewPlan adds the scenarios of the project in dir, unless that is empty, to
// the built-in checks. It selects those that match a glob or a group in only,
// or all if there is none.
func NewPlan(dir string, only []string, settings project.Validate) (*Plan, error) {
	scenarios, err := scenarioChecks(dir)
	if err != nil {
		return nil, err
	}
	p := &Plan{all: append(Checks(), scenarios...), scenarios: scenarios, accepted: settings.AcceptedFailures}
	for _, id := range p.accepted {
		// An image keeps its project's list, but not its scenarios.
		if _, err := Find(p.all, id); err != nil && (dir != "" || Group(id) != scenarioGroup) {
			return nil, problem.New(problem.Local, "validate.accepted_failures in %s: %w", project.ConfigName, err)
		}
	}
	for _, pattern := range only {
		if _, err := path.Match(pattern, ""); err != nil {
			return nil, problem.New(problem.Local, "--only %q is not a valid glob", pattern).Hint("write a check's ID, or a pattern such as 'tools.*'")
		}
		if !slices.ContainsFunc(p.all, func(c Check) bool { return c.matches(pattern) }) {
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
