package validate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/localrun/play"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/once"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/validate/explore"
)

// Options configure a run.
type Options struct {
	// Runtime needs no Launcher if there is a URL.
	localrun.Runtime
	localrun.Setting
	Subject Subject
	// URL is that of a brain that is already running.
	URL string
	// Home is OC_HOME, where the sessions of failed checks are kept under this Origin. Without it, none is.
	Home   string
	Origin store.Origin
	// Dir is where the run makes its scratch folder.
	Dir    string
	Strict bool
	// Timeout bounds each turn, and Parallel the brains that run at once. Zero is the default.
	Timeout  time.Duration
	Parallel int
	// Budget and Seed are those of the search for faults. A Budget of zero is the default.
	Budget time.Duration
	Seed   uint64
	// Decided is given each verdict as it is reached, Searched how far that search is, and Warn what
	// the author should know besides. Each may be nil, and is called from several goroutines.
	Decided  func(Result)
	Searched func(explore.Progress)
	Warn     func(string)
	// SlowCommandBegan may be nil too.
	SlowCommandBegan func()

	// slowCommand replaces SlowCommand.
	slowCommand time.Duration
}

// suite is one run.
type suite struct {
	Options
	ctx context.Context
	// abandon ends the run for a reason that is no verdict on the brain.
	abandon  context.CancelCauseFunc
	plan     *Plan
	trials   trials
	refusals refusals
	verdicts map[string]func() verdict
	warnings *once.Messages
	slots    slots
	// shared is the one harness of a brain at a URL, which may cache the endpoint that it is given.
	shared *harness
	// cramped is whether a brain has run with the disk all but full.
	cramped atomic.Bool
	// search is nil unless a check has asked for it.
	search    *explore.Result
	searching sync.Once
}

type verdict struct {
	Result
	// cause is the failed check that this one was skipped for.
	cause    string
	evidence evidence
}

// Run makes the plan's checks. An error means that they could not be made. A deep run whose ctx has ended also returns what it found by then.
func (p *Plan) Run(ctx context.Context, options Options) (report *Report, err error) {
	began := time.Now()
	temp, err := fsutil.NewTemp(options.Dir, "validate-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, temp.Remove()) }()
	options.Dir = temp.Dir
	options.Manner = Manner(project.Validate{AcceptedFailures: p.accepted})
	s := newSuite(ctx, options)
	s.plan = p
	defer s.abandon(nil)
	if s.URL != "" {
		if s.shared, err = s.newHarness(staging{}); err != nil {
			return nil, err
		}
	}
	for _, check := range slices.Concat(builtIn(s.trials), p.scenarios) {
		if !check.Deep || p.Deep() {
			s.verdicts[check.ID] = sync.OnceValue(func() verdict { return s.decide(check) })
		}
	}

	var deciding sync.WaitGroup
	for _, check := range p.Selected {
		deciding.Go(func() {
			if result := p.accept(s.verdicts[check.ID]().Result); s.Decided != nil && s.ctx.Err() == nil {
				s.Decided(result)
			}
		})
		if s.Parallel == 1 {
			deciding.Wait()
		}
	}
	deciding.Wait()
	if s.shared != nil {
		if err := s.shared.close(); err != nil {
			return nil, err
		}
	}
	if s.ctx.Err() != nil && (ctx.Err() == nil || !p.Deep()) {
		return nil, context.Cause(s.ctx)
	}
	if report = p.report(s); !report.OK && s.cramped.Load() {
		return nil, fmt.Errorf("the brain cannot be judged, since its writes in %s may have met %w", filepath.Dir(s.Dir), syscall.ENOSPC)
	}
	s.keepSessions(report)
	report.DurationMS = contract.Milliseconds(time.Since(began))
	return report, ctx.Err()
}

// Manner softens the model for the two checks whose accepted failure would keep every other from being made.
func Manner(settings project.Validate) (manner simulator.Manner) {
	if manner.Lenient = slices.Contains(settings.AcceptedFailures, requestCheck); slices.Contains(settings.AcceptedFailures, streamCheck) {
		manner.Style = simulator.Tidy
	}
	return manner
}

func newSuite(ctx context.Context, options Options) *suite {
	s := &suite{Options: options, verdicts: map[string]func() verdict{}, warnings: once.New(options.Warn)}
	s.ctx, s.abandon = context.WithCancelCause(ctx)
	s.Timeout, s.Budget = cmp.Or(s.Timeout, play.DefaultTimeout), cmp.Or(s.Budget, DefaultBudget)
	if s.Searched == nil {
		s.Searched = func(explore.Progress) {}
	}
	if s.Parallel = cmp.Or(s.Parallel, play.DefaultParallel()); s.URL != "" {
		s.Parallel = 1
	}
	s.slots.free = s.Parallel
	s.trials = newTrials(s)
	return s
}

func (p *Plan) report(s *suite) *Report {
	report := &Report{
		Version: ReportVersion, Subject: s.Subject, Strict: s.Strict, Name: cmp.Or(s.URL, s.Config.Name+" "+s.Config.Version),
		Command: "validate",
	}
	if p.scenariosAlone {
		report.Command = "test"
	}
	causes := map[string]bool{}
	for _, check := range p.Selected {
		causes[s.verdicts[check.ID]().cause] = true
	}
	for _, check := range p.all {
		if p.selects(check.ID) || causes[check.ID] {
			report.Checks = append(report.Checks, p.accept(s.verdicts[check.ID]().Result))
		} else {
			report.LeftOut++
		}
	}
	blocking, _ := report.Blocking()
	report.OK, report.Deep = len(blocking) == 0, s.search
	return report
}

func (s *suite) decide(check Check) verdict {
	v := verdict{Result: Result{ID: check.ID, Level: check.Level, Status: Skip}}
	if check.Managed && s.URL != "" {
		v.Message = "with --url, oc controls neither the brain's process nor its model"
		return v
	}
	for _, id := range check.Needs {
		if needed := s.verdicts[id](); needed.Status != Pass {
			// What the brain does not do at all, such as ask, is for the needed check to object to.
			v.Inapplicable = Group(check.ID) == Group(requestCheck) && needed.Status == Skip && needed.cause == ""
			v.Incomplete = needed.Incomplete
			return v.skippedFor(needed)
		}
	}
	c := &checkRun{suite: s}
	found := check.judge(c)
	v.DurationMS = contract.Milliseconds(c.took)
	// Ending the run kills the brains, so what they did since then says nothing. A search keeps only what came before.
	if s.ctx.Err() != nil && (found == nil || check.ID == SlowToolCheck || found.failures == nil && (!found.incomplete || s.search.Points == 0)) {
		v.Message, v.Incomplete = "the run was interrupted", true
		return v
	}
	if found == nil {
		v.Status = Pass
		return v
	}
	for _, id := range found.causes {
		if cause := s.verdicts[id](); cause.Breached() {
			return v.skippedFor(cause)
		}
	}
	if cause := s.modelCause(check, found); cause != "" {
		return v.skippedFor(verdict{Result: Result{ID: cause, Status: Fail}})
	}
	v.Status, v.Message = cmp.Or(found.status, map[Level]Status{Must: Fail, Should: Warn}[check.Level]), found.got
	v.Inapplicable, v.Incomplete = found.moot, found.incomplete
	if v.Breached() {
		v.Sent, v.Expected, v.Hint, v.Misses = found.sent, found.expected, cmp.Or(found.fix, check.Fix), found.misses
		v.Message, v.evidence = s.Secrets().String(v.Message), found.evidence
		v.Failures, v.Untried = s.reproductions(check, found.failures), found.untried
	}
	if len(v.Misses) > 0 {
		v.Place = v.Misses[0].Place
	}
	return v
}

// modelCause names the check that accounts for a breach, if the brain and its model do not
// understand each other. Any turn may fail of that, so no check lists these two as its causes.
func (s *suite) modelCause(check Check, found *finding) string {
	switch {
	case s.plan.scenariosAlone, found.status == Skip, check.ID == "health.ready", check.ID == requestCheck, check.ID == streamCheck:
	case s.Manner.Style != simulator.Tidy && s.verdicts[streamCheck]().Status == Fail:
		return streamCheck
	case found.afterRefusal && !found.ownRefusal:
		return requestCheck
	}
	return ""
}

func (v verdict) skippedFor(other verdict) verdict {
	v.Message, v.cause = other.Message, other.cause
	if other.Breached() {
		v.Message, v.cause = other.ID+" has to pass first", other.ID
	}
	return v
}
