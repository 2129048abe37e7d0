package validate

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/oc-runtime/oc/internal/scenario"
	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/testkit/testbrain"
	"github.com/oc-runtime/oc/internal/validate/explore"
)

func (l *lab) deepOptions(t *testing.T, quirks string) Options {
	options := l.fromSource(t, quirks)
	options.Home = t.TempDir()
	return options
}

func resultOf(t *testing.T, report *Report, id string) Result {
	t.Helper()
	i := slices.IndexFunc(report.Checks, func(r Result) bool { return r.ID == id })
	if i < 0 {
		t.Fatalf("the report lacks %s", id)
	}
	return report.Checks[i]
}

func TestEveryKindOfPointHasAFaultyBrain(t *testing.T) {
	for _, stage := range scenario.Stages() {
		only := "at " + strings.Replace(string(stage), "N", `\d`, 1) + " in"
		if !slices.ContainsFunc(testbrain.DeepFaults(false), func(f testbrain.DeepFault) bool {
			return strings.HasSuffix(f.Where, only)
		}) {
			t.Errorf("no brain of testbrain.DeepFaults is wrong at %s alone", stage)
		}
	}
}

// TestProofOfDeep holds each faulty brain to failing where it is wrong and nowhere else, and its scenario to telling it from the corrected one.
func TestProofOfDeep(t *testing.T) {
	lab := newLab(t)
	run, wait := sideBySide(t)
	defer wait()
	for _, fault := range testbrain.DeepFaults(testkit.Full()) {
		run("faulty/"+fault.Quirks, func(t *testing.T) {
			report := runPlan(t, lab.deepOptions(t, fault.Quirks), fault.Check)
			wantOnly(t, fault.Fault, report)
			failures := resultOf(t, report, fault.Check).Failures
			// Without its input, a request may also be empty, which is another cause.
			if fault.Where != "" && len(failures) == 0 || len(failures) > 1 && fault.Check != "deep.lose-box" {
				t.Fatalf("one fault is %d failures: %s", len(failures), describe(resultOf(t, report, fault.Check)))
			}
			for _, failure := range failures {
				for _, where := range failure.Where {
					if !regexp.MustCompile(fault.Where).MatchString(where) {
						t.Errorf("it also fails with a %s", where)
					}
				}
				lab.wantReproduction(t, fault.Quirks, failure)
			}
		})
	}
	if !testkit.Full() {
		return
	}
	for _, quirks := range testbrain.DeepOddities() {
		run("legal/"+quirks, func(t *testing.T) {
			wantPasses(t, len(deepChecks()), runPlan(t, lab.deepOptions(t, quirks), DeepGroup))
		})
	}
	run("legal/image", func(t *testing.T) { wantPasses(t, len(deepChecks()), runPlan(t, lab.fromImage(t, ""), DeepGroup)) })
}

func (l *lab) wantReproduction(t *testing.T, quirks string, failure explore.Failure) {
	t.Helper()
	script, err := scenario.Load(failure.Path)
	must(t, err)
	corrected := quirks[:max(0, strings.LastIndex(quirks, ","))]
	for brain, passes := range map[string]bool{quirks: false, corrected: true} {
		report := runChoice(t, l.fromSource(t, brain), Choice{Scenarios: []*scenario.Scenario{script}, ScenariosAlone: true})
		if text, _ := script.Encode(""); report.OK != passes || failure.Unsteady {
			t.Errorf("on the brain %q (unsteady: %t): %s\n%s", brain, failure.Unsteady, describe(report.Checks[0]), text)
		}
	}
}

func TestProofThatAHangStopsItsKindOfFault(t *testing.T) {
	options := newLab(t).deepOptions(t, testbrain.Hanging)
	options.Timeout, options.Parallel = 5*time.Second, 2
	report := runPlan(t, options, "deep.crash", "deep.lose-box")
	hung := resultOf(t, report, "deep.crash")
	if len(hung.Failures) != 1 || !strings.Contains(hung.Message, "still running after") {
		t.Fatalf("want a hang and nothing else: %s", describe(hung))
	}
	// The second worker begins a crash too, if it is through with the lost boxes before the first hang shows.
	if hangs := len(hung.Failures[0].Where); hangs > options.Parallel || !strings.HasPrefix(hung.Untried, fmt.Sprint(28-hangs, " of 28 points")) {
		t.Errorf("want at most one hang for each worker, and the other points left: %s", describe(hung))
	}
	if other := resultOf(t, report, "deep.lose-box"); other.Status != Pass {
		t.Errorf("a lost box takes the lock along: %s", describe(other))
	}
}

func TestProofThatAnInterruptedSearchKeepsItsFindings(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	options := newLab(t).deepOptions(t, "locks-to-connect")
	options.Searched = func(progress explore.Progress) {
		if progress.Failed > 0 {
			interrupt()
		}
	}
	options.slowCommand = SlowCommand
	plan, err := NewPlan(Choice{Only: []string{DeepGroup}})
	must(t, err)
	report, err := plan.Run(ctx, options)
	if !errors.Is(err, context.Canceled) || report == nil || report.OK {
		t.Fatalf("got %+v, %v", report, err)
	}
	for _, result := range report.Checks {
		switch {
		case result.ID == "deep.crash":
			if len(result.Failures) != 1 || result.Failures[0].Path == "" || result.Session == "" || result.Untried == "" {
				t.Errorf("want the failure with its scenario, its session and what was left: %s", describe(result))
			}
		case result.ID != "deep.soak" && (result.Status != Skip || !result.Incomplete && result.ID != inputOnceCheck):
			t.Errorf("a verdict on what was not finished: %s", describe(result))
		}
	}
}
