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

	"golang.org/x/sync/semaphore"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/localrun/play"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/once"
	"github.com/oc-runtime/oc/internal/project"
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
	// Decided is given each verdict as it is reached, and Warn what the author
	// should know besides. Both may be nil, and are called from several goroutines.
	Decided func(Result)
	Warn    func(string)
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
	slots    *semaphore.Weighted
	// shared is the one harness of a brain at a URL, which may cache the endpoint that it is given.
	shared *harness
	// cramped is whether a brain has run with the disk all but full.
	cramped atomic.Bool
}

type verdict struct {
	Result
	// cause is the failed check that this one was skipped for.
	cause    string
	evidence evidence
}

// Run makes the plan's checks. An error means that they could not be made.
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
		s.verdicts[check.ID] = sync.OnceValue(func() verdict { return s.decide(check) })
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
	if s.ctx.Err() != nil {
		return nil, context.Cause(s.ctx)
	}
	if report = p.report(s); !report.OK && s.cramped.Load() {
		return nil, fmt.Errorf("the brain cannot be judged, since its writes in %s may have met %w", filepath.Dir(s.Dir), syscall.ENOSPC)
	}
	s.keepSessions(report)
	report.DurationMS = contract.Milliseconds(time.Since(began))
	return report, nil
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
	s.Timeout = cmp.Or(s.Timeout, play.DefaultTimeout)
	if s.Parallel = cmp.Or(s.Parallel, play.DefaultParallel()); s.URL != "" {
		s.Parallel = 1
	}
	s.slots = semaphore.NewWeighted(int64(s.Parallel))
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
	report.OK = len(blocking) == 0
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
			return v.skippedFor(needed)
		}
	}
	c := &checkRun{suite: s}
	found := check.judge(c)
	v.DurationMS = contract.Milliseconds(c.took)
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
	v.Inapplicable = found.moot
	if v.Breached() {
		v.Sent, v.Expected, v.Hint, v.Misses = found.sent, found.expected, cmp.Or(found.fix, check.Fix), found.misses
		v.Message, v.evidence = s.Secrets().String(v.Message), found.evidence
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
