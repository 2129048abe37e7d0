// Package validate holds a brain to the runtime contract.
//
// A trial puts a brain of its own through one situation and keeps what it saw.
// A check judges that evidence. Several checks share a trial, which runs once.
package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/expect"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/validate/explore"
)

// Level says how much depends on a check.
type Level string

// The contract or the platform depends on a Must. A Should is advice.
const (
	Must   Level = "must"
	Should Level = "should"
)

// Check is one rule of the contract. Its texts are Markdown, with no markup but code spans.
type Check struct {
	ID    string `json:"id"`
	Level Level  `json:"level"`
	Rule  string `json:"rule"`
	Fix   string `json:"fix"`
	// Needs are the checks that must pass for this one to mean anything.
	Needs []string `json:"needs,omitempty"`
	// Managed means that oc must control the brain's process or its model.
	Managed bool `json:"managed"`
	// Deep means that it is made only when asked for.
	Deep bool `json:"deep,omitempty"`

	judge judge
}

// Checks lists the built-in checks, in the order of a report.
func Checks() []Check { return builtIn(trials{}) }

// builtIn gives the checks a run's trials to judge by.
func builtIn(t trials) []Check {
	return slices.Concat(healthChecks(t), turnChecks(t), streamChecks(t), toolChecks(t), limitChecks(t),
		cancelChecks(t), errorChecks(t), modelChecks(t), stateChecks(t), secretChecks(t), platformChecks(t), deepChecks())
}

// Find returns the check that has this ID.
func Find(checks []Check, id string) (Check, error) {
	if i := slices.IndexFunc(checks, func(c Check) bool { return c.ID == id }); i >= 0 {
		return checks[i], nil
	}
	return Check{}, problem.New(problem.Local, "there is no check %q", id).
		Hint("did you mean %s? `oc runtime validate --list` shows them all", nearest(checks, id))
}

func nearest(checks []Check, word string) string {
	var ids []string
	for _, check := range checks {
		ids = append(ids, check.ID)
	}
	return problem.Nearest(word, ids)
}

// Group returns the part of a check's ID before the dot.
func Group(id string) string {
	group, _, _ := strings.Cut(id, ".")
	return group
}

// finding is why a check did not pass.
type finding struct {
	// status is empty for a breach, which the check's level makes a failure or a warning.
	status              Status
	sent, expected, got string
	// fix, if set, fits the case better than the check's own.
	fix string
	// causes are checks whose failure would account for this one.
	causes []string
	// afterRefusal means that the model refused a request in the same trial, which accounts for a breach.
	// ownRefusal means that the breach is that very refusal.
	afterRefusal, ownRefusal bool
	// moot is for a skip: the rule is about something that this brain does not do.
	moot bool
	// misses are a scenario's expectations that did not hold.
	misses []expect.Miss
	// failures each have a scenario. untried says what a search had left when it stopped for them.
	failures []*explore.Failure
	untried  string
	// incomplete is for a skip that must not pass for a pass.
	incomplete bool
	evidence   evidence
}

func breach(sent, expected, got string, args ...any) *finding {
	return &finding{sent: sent, expected: expected, got: fmt.Sprintf(got, args...)}
}

func skip(reason string, args ...any) *finding {
	return &finding{status: Skip, got: fmt.Sprintf(reason, args...)}
}

// with changes a copy, since checks share findings. It leaves nil as it is.
func (f *finding) with(change func(*finding)) *finding {
	if f == nil {
		return nil
	}
	changed := *f
	change(&changed)
	return &changed
}

// unless turns a breach into a skip if one of these checks fails too, so that
// one mistake is reported once.
func (f *finding) unless(causes ...string) *finding {
	return f.with(func(f *finding) { f.causes = slices.Concat(f.causes, causes) })
}

func (f *finding) fixedBy(fix string) *finding {
	return f.with(func(f *finding) { f.fix = fix })
}

// inapplicable keeps a skip from blocking a strict run.
func (f *finding) inapplicable() *finding {
	return f.with(func(f *finding) { f.moot = true })
}

// unfinished makes a skip block any run.
func (f *finding) unfinished() *finding {
	return f.with(func(f *finding) { f.incomplete = true })
}

// mild makes a breach a warning, whatever the check's level.
func (f *finding) mild() *finding {
	return f.with(func(f *finding) { f.status = Warn })
}

// excerpt shortens what a brain sent, for a message.
func excerpt[T ~string | ~[]byte](text T) string {
	const longest = 200
	short := strings.ToValidUTF8(strings.TrimSpace(string(text[:min(len(text), longest)])), "\uFFFD")
	if len(text) > longest {
		return short + "…"
	}
	if short == "" {
		return "(nothing)"
	}
	return short
}
