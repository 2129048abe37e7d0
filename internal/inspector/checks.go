package inspector

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/oc-runtime/oc/internal/localrun/feed"
	"github.com/oc-runtime/oc/internal/localrun/target"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/redact"
	"github.com/oc-runtime/oc/internal/validate"
	"github.com/oc-runtime/oc/internal/validate/explore"
)

// checks runs validate or the tests, one run at a time, and keeps the last.
type checks struct {
	shared[checkRun]
	tasks *tasks
}

// checkRun is a copy of a run, as far as it has come.
type checkRun struct {
	validate.Job
	// Began is zero until there has been one.
	Began   time.Time
	Running bool
	// Step is what precedes the checks, such as the build.
	Step     string
	Warnings []string
	// Results has no Status for a check that is not decided.
	Results  []validate.Result
	Searched explore.Progress
	Report   *validate.Report
	Problem  error

	rules map[string]string
	stop  context.CancelFunc
}

func (s *Server) showChecks(w http.ResponseWriter, r *http.Request) {
	p := s.newPage(r.Context(), "checks", "checks", "Checks", subject{})
	p.Content = s.checks.look()
	s.render(w, http.StatusOK, p)
}

func (s *Server) startChecks(r *http.Request) (string, error) {
	options, command := s.options.Dev, r.PostFormValue("command")
	job := validate.Job{
		ScenariosAlone: command == "test", Deep: command == "deep", Strict: r.PostForm.Has("strict"), Managed: command == "test" && options.Managed,
		Only:    strings.FieldsFunc(r.PostFormValue("only"), func(c rune) bool { return c == ',' || unicode.IsSpace(c) }),
		Sandbox: options.Sandbox, Env: options.Env, Arguments: s.options.Arguments, Seed: validate.DefaultSeed,
	}
	// The session's brain may come from this build too, so it must not see a live key.
	environ := slices.DeleteFunc(slices.Clone(options.Environ), func(entry string) bool {
		return options.Live != nil && slices.ContainsFunc(s.keys, func(key redact.Secret) bool { return key.In(entry) })
	})
	return "/checks", s.checks.start(job, target.Loader{Home: options.Home, Environ: environ, Tell: s.checks.tell}, s.desk.look().Target)
}

func (s *Server) stopChecks(*http.Request) (string, error) {
	if run := s.checks.look(); run.Running {
		run.stop()
	}
	return "", nil
}

func (c *checks) start(job validate.Job, loader target.Loader, argument string) error {
	ctx, stop := context.WithCancel(c.tasks.ctx)
	busy := false
	c.change(func(run *checkRun) {
		busy = run.Running
		if !busy {
			*run = checkRun{Job: job, Began: time.Now(), Running: true, stop: stop}
		}
	})
	if busy {
		stop()
		return problem.New(problem.Conflict, "checks are running").Hint("wait for them, or stop them")
	}
	c.tasks.start(func() {
		defer stop()
		report, err := c.perform(ctx, job, loader, argument)
		if ctx.Err() != nil {
			err = problem.New(problem.Local, "the run was stopped, so it is not a pass")
		}
		c.change(func(run *checkRun) {
			run.Running, run.Report, run.Problem = false, report, err
			if report != nil {
				run.Results = report.Checks
			}
		})
	})
	return nil
}

func (c *checks) perform(ctx context.Context, job validate.Job, loader target.Loader, argument string) (*validate.Report, error) {
	t, err := loader.Open(ctx, argument)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	plan, options, err := job.Prepare(ctx, loader, t)
	if err != nil {
		return nil, err
	}
	c.change(func(run *checkRun) {
		run.Step, run.rules = "", map[string]string{}
		for _, check := range plan.Selected {
			run.Results, run.rules[check.ID] = append(run.Results, validate.Result{ID: check.ID}), check.Rule
		}
	})
	options.Searched = func(progress explore.Progress) { c.change(func(run *checkRun) { run.Searched = progress }) }
	options.Decided = func(result validate.Result) {
		c.change(func(run *checkRun) {
			run.Results = slices.Clone(run.Results)
			run.Results[slices.IndexFunc(run.Results, func(other validate.Result) bool { return other.ID == result.ID })] = result
		})
	}
	return plan.Run(ctx, options)
}

func (c *checks) tell(update feed.Update) {
	c.change(func(run *checkRun) {
		switch update := update.(type) {
		case feed.Step:
			run.Step = string(update)
		case feed.Notice, feed.Warning:
			run.Warnings = append(slices.Clip(run.Warnings), fmt.Sprint(update))
		}
	})
}

type checkGroup struct {
	Name    string
	Results []validate.Result
}

// Groups keeps the order of a report.
func (r checkRun) Groups() (groups []checkGroup) {
	for _, result := range r.Results {
		name := validate.Group(result.ID)
		at := slices.IndexFunc(groups, func(group checkGroup) bool { return group.Name == name })
		if at < 0 {
			at, groups = len(groups), append(groups, checkGroup{Name: name})
		}
		groups[at].Results = append(groups[at].Results, result)
	}
	return groups
}

// Short is a check's name within the group.
func (g checkGroup) Short(id string) string { return strings.TrimPrefix(id, g.Name+".") }

// Decided counts the verdicts.
func (r checkRun) Decided() int {
	return len(slices.DeleteFunc(slices.Clone(r.Results), func(result validate.Result) bool { return result.Status == "" }))
}

// Skipped are the checks that could not be made.
func (r checkRun) Skipped() []validate.Result {
	return slices.DeleteFunc(slices.Clone(r.Results), func(result validate.Result) bool { return result.Status != validate.Skip })
}

// Rule is what a check holds the brain to.
func (r checkRun) Rule(id string) string { return r.rules[id] }

// TracePath leads to the session that a failure has kept.
func (checkRun) TracePath(result validate.Result) string {
	if result.Turn == 0 {
		return sessionPath(result.Session)
	}
	return turnPath(result.Session, result.Turn)
}
