package validate

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/oc-runtime/oc/internal/localrun/feed"
	"github.com/oc-runtime/oc/internal/localrun/hands"
	"github.com/oc-runtime/oc/internal/localrun/target"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/scenario"
)

// Job is a run of validate or test, as a front end asks for it. The zero value makes every check but the deep ones.
type Job struct {
	// Scenarios is a file or a folder to play in place of the project's own.
	Scenarios string
	// These are as in Choice.
	ScenariosAlone, Deep bool
	Only, Arguments      []string
	// Source is the project that an image has just been built from.
	Source  *project.Project
	Sandbox hands.Engine
	// These are as in Options.
	URL             string
	Env             map[string]string
	Strict, Managed bool
	Timeout, Budget time.Duration
	Parallel        int
	Seed            uint64
	// Loaded and Built, if set, follow the reading of the scenarios, and the build.
	Loaded func(*target.Target, []*scenario.Scenario)
	Built  func()
}

// Prepare chooses the checks and makes the target ready. With a URL, the brain is running already, and the target only gives its settings.
func (j Job) Prepare(ctx context.Context, loader target.Loader, t *target.Target) (*Plan, Options, error) {
	plan, err := j.plan(loader, t)
	if err != nil {
		return nil, Options{}, err
	}
	options, err := j.ready(ctx, loader, t)
	if j.Built != nil {
		j.Built()
	}
	return plan, options, err
}

func (j Job) plan(loader target.Loader, t *target.Target) (*Plan, error) {
	own := ""
	if p := cmp.Or(t.Project, j.Source); p != nil {
		own = p.Dir
	}
	dir := own
	if j.ScenariosAlone {
		dir = cmp.Or(dir, ".")
	}
	scenarios, err := scenario.LoadChosen(j.Scenarios, dir)
	if err != nil {
		return nil, err
	} else if len(scenarios) == 0 && j.ScenariosAlone {
		return nil, problem.New(problem.Local, "there is no scenario in %s", filepath.Join(dir, scenario.FolderName)).
			Hint("write one there, make one with `oc runtime sessions export last`, or name others with --scenarios")
	}
	for _, script := range scenarios {
		for _, warning := range script.Warnings {
			loader.Tell(feed.Warning(warning))
		}
	}
	if j.Loaded != nil {
		j.Loaded(t, scenarios)
	}
	return NewPlan(Choice{
		Scenarios: scenarios, Own: own != "" && j.Scenarios == "", ScenariosAlone: j.ScenariosAlone, Only: j.Only, Settings: t.Config.Validate,
		Arguments: j.Arguments, Deep: j.Deep,
	})
}

func (j Job) ready(ctx context.Context, loader target.Loader, t *target.Target) (o Options, err error) {
	o = Options{
		Subject: SubjectImage, Origin: t.Origin, Home: loader.Home, Dir: filepath.Join(loader.Home, "tmp"),
		Strict: j.Strict, Timeout: j.Timeout, Parallel: j.Parallel, Budget: j.Budget, Seed: j.Seed,
		Warn: func(message string) { loader.Tell(feed.Warning(message)) },
	}
	if t.Project != nil {
		o.Subject = SubjectSource
	}
	if j.Source != nil {
		o.Origin.Dir = j.Source.Dir
	}
	if j.URL != "" {
		o.Subject, o.URL, o.Environ = SubjectURL, strings.TrimRight(j.URL, "/"), loader.Environ
		o.Origin.Name = o.URL
		// No tool runs for such a brain, so it needs no sandbox.
		o.Hands, err = hands.Choose(ctx, hands.Request{Engine: hands.Host, Environ: loader.Environ})
	} else {
		o.Setting, err = loader.Ready(ctx, t, j.Sandbox)
	}
	if err != nil {
		return Options{}, err
	}
	o.Env, o.Managed = j.Env, j.Managed
	o.Runtime = t.Runtime // an image has no launcher until it is unpacked
	return o, os.MkdirAll(o.Dir, 0o700)
}
