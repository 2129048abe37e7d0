package validate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/testkit/testbrain"
)

func TestEveryCheckHasAFaultyBrain(t *testing.T) {
	faults := testbrain.Faults()
	for _, fault := range testbrain.DeepFaults(true) {
		faults = append(faults, fault.Fault)
	}
	for _, check := range Checks() {
		if !slices.ContainsFunc(faults, func(f testbrain.Fault) bool { return f.Check == check.ID }) {
			t.Errorf("%s catches no brain of testbrain.Faults", check.ID)
		}
	}
}

// TestProof runs the whole suite on each legal brain. A faulty one meets the
// group of checks that is meant for it, and in a full run all the others too.
func TestProof(t *testing.T) {
	lab := newLab(t)
	run, wait := sideBySide(t)
	defer wait()
	for _, fault := range testbrain.Faults() {
		only := Group(fault.Check)
		if testkit.Full() {
			only = "*"
		} else if only == Group(requestCheck) {
			only = fault.Check // the group would bring in every other
		}
		run("faulty/"+fault.Quirks, func(t *testing.T) { wantOnly(t, fault, lab.validate(t, fault.Quirks, only)) })
	}
	for _, oddity := range testbrain.Oddities() {
		run("legal/"+oddity.Quirks, func(t *testing.T) { wantPasses(t, oddity.Passes, lab.validate(t, oddity.Quirks)) })
	}
}

// sideBySide is for runs that mostly wait, so that more of them fit on the machine than t.Parallel would allow.
func sideBySide(t *testing.T) (run func(name string, test func(*testing.T)), wait func()) {
	var runs errgroup.Group
	runs.SetLimit(5)
	run = func(name string, test func(*testing.T)) {
		runs.Go(func() error {
			t.Run(name, test)
			return nil
		})
	}
	return run, func() { _ = runs.Wait() }
}

func TestACorrectBrainPasses(t *testing.T) {
	lab := newLab(t)
	plain := len(Checks()) - len(deepChecks())
	t.Run("source", func(t *testing.T) { wantPasses(t, plain-2, lab.validate(t, "")) })
	t.Run("image", func(t *testing.T) { wantPasses(t, plain, runPlan(t, lab.fromImage(t, "escapes-skills"))) })
}

func wantOnly(t *testing.T, fault testbrain.Fault, report *Report) {
	t.Helper()
	if !slices.ContainsFunc(report.Checks, func(r Result) bool { return r.ID == fault.Check }) {
		t.Errorf("the report lacks %s", fault.Check)
	}
	for _, result := range report.Checks {
		switch {
		case result.ID == requestCheck && fault.Refused():
			if !result.Breached() {
				t.Errorf("a refused request is no objection: %s", describe(result))
			}
		case result.ID != fault.Check && result.Breached():
			t.Errorf("a second objection to one fault: %s", describe(result))
		case result.ID != fault.Check:
		case !result.Breached() || !regexp.MustCompile(fault.Says).MatchString(result.Message):
			t.Errorf("want an objection that matches %#q, got %s", fault.Says, describe(result))
		case result.Expected == "" || result.Hint == "":
			t.Errorf("the objection lacks what was expected, or a fix: %s", describe(result))
		}
	}
}

func wantPasses(t *testing.T, want int, report *Report) {
	t.Helper()
	var skipped []string
	for _, result := range report.Checks {
		if result.Breached() || result.Status == Skip && Group(result.ID) == Group(requestCheck) && !result.Inapplicable {
			t.Errorf("a false alarm: %s", describe(result))
		} else if result.Status == Skip {
			skipped = append(skipped, describe(result))
		}
	}
	if made := len(report.Checks) - len(skipped); made != want {
		t.Errorf("%d checks were made, want %d:\n%s", made, want, strings.Join(skipped, "\n"))
	}
}

func describe(r Result) string { return fmt.Sprintf("%s %s: %s", r.Status, r.ID, r.details()) }
