// Package target turns what a DIR or REF argument names into something that can be run.
package target

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/brain"
	"github.com/oc-runtime/oc/internal/localrun/feed"
	"github.com/oc-runtime/oc/internal/localrun/hands"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/skills"
)

// Target is a runtime, from source or from an image. To start its brain, call
// ChooseHands and then Build. The caller closes it.
type Target struct {
	localrun.Runtime
	Origin store.Origin
	// Project is nil unless the target is source.
	Project *project.Project

	image *image
}

// Close frees what Build took, once no brain is running.
func (t *Target) Close() {
	if t != nil && t.image != nil && t.image.cache != nil {
		_ = t.image.cache.Close() // a cache that cannot shrink fails no run, and the next build warns of it
	}
}

// Loader opens targets, and makes them ready on this machine.
type Loader struct {
	// Home is OC_HOME.
	Home string
	// Environ is the caller's.
	Environ []string
	// Tell is given the steps, notices and waits.
	Tell func(feed.Update)
	// Cache, if set, is shared by the targets, and also keeps the layers that they
	// download, so that each comes once. The caller closes it, after them.
	Cache *cache.Cache
}

func (l Loader) noticef(format string, args ...any) {
	l.Tell(feed.Notice(fmt.Sprintf(format, args...)))
}

// Open reads the settings of the runtime that an argument names.
func (l Loader) Open(ctx context.Context, argument string) (*Target, error) {
	if namesImage(argument) {
		return l.fetch(ctx, argument)
	}
	p, err := project.Load(argument)
	if err != nil {
		return nil, explain(err, argument)
	}
	return l.Source(p), nil
}

// explain takes an argument that names nothing, given inside a project, for a version or a channel.
func explain(err error, argument string) error {
	if _, statErr := os.Stat(argument); statErr == nil || !project.Exists(".") {
		return err
	}
	return problem.New(problem.Local, "%w", err).Hint("leave it out for this project; a published build is named in full, as in local/NAME:stable")
}

// Source returns the target for a project's own folder.
func (l Loader) Source(p *project.Project) *Target {
	return &Target{
		Runtime: localrun.Runtime{Config: p.Config, Launcher: brain.FromSource{Project: p, Environ: l.Environ}},
		Origin:  store.Origin{Name: p.Name, Version: p.Version, SDK: p.SDK, Dir: p.Dir},
		Project: p,
	}
}

// Running has the settings for a brain that someone else runs: those of the
// project in dir. If dir is empty, the current folder need not be a project.
func Running(dir string) (*Target, error) {
	if dir == "" && !project.Exists(".") {
		return &Target{Runtime: localrun.Runtime{Config: project.Defaults(contract.SDKCustom)}}, nil
	}
	p, err := project.Load(cmp.Or(dir, "."))
	if err != nil {
		return nil, err
	}
	return &Target{Runtime: localrun.Runtime{Config: p.Config}, Project: p}, nil
}

// LoadSkills follows Build, which may write to the folder of skills. It returns nil if there is none for the brain to get.
func (t *Target) LoadSkills() (*skills.Bundle, error) {
	p := t.source()
	if p == nil {
		return nil, nil
	}
	bundle, err := p.LoadSkills()
	if contract.SkillsLink(p.SDK) == "" {
		return nil, err
	}
	return bundle, err
}

// source is nil for an image that has not just been built.
func (t *Target) source() *project.Project {
	if t.image != nil {
		return t.image.source
	}
	return t.Project
}

// Build runs a project's setup and build, or unpacks an image.
func (l Loader) Build(ctx context.Context, t *Target) error {
	if p := t.source(); p != nil && p.Agent.Skills != "" && contract.SkillsLink(p.SDK) == "" {
		l.Tell(feed.Warning(fmt.Sprintf("sdk: %s takes no skills on the platform, so agent.skills has no effect", p.SDK)))
	}
	for _, warning := range t.Config.Unexpanded() {
		l.Tell(feed.Warning(warning))
	}
	if t.image != nil {
		return l.unpack(ctx, t)
	}
	preparer := project.Preparer{Home: l.Home, Environ: l.Environ, OnStep: func(text string) { l.Tell(feed.Step(text)) }}
	return preparer.Prepare(ctx, t.Project, project.HostTarget(), nil)
}

// Ready does all that a scripted run needs, and returns its setting.
func (l Loader) Ready(ctx context.Context, t *Target, sandbox hands.Engine) (setting localrun.Setting, err error) {
	setting.Environ = l.Environ
	if setting.Hands, err = l.ChooseHands(ctx, t, sandbox, false); err == nil {
		err = l.Build(ctx, t)
	}
	if err == nil {
		t.Skills, err = t.LoadSkills()
	}
	return setting, err
}

// ChooseHands picks the sandbox. Only a scripted run from source may fall back
// to none, since only then are the commands the user's own.
func (l Loader) ChooseHands(ctx context.Context, t *Target, engine hands.Engine, live bool) (*hands.Plan, error) {
	request := hands.Request{Engine: engine, Settings: t.Config.Hands, Environ: l.Environ}
	if t.image != nil {
		if err := l.chooseImageEngine(ctx, t.image, engine); err != nil {
			return nil, err
		}
		request.NoFallback = "an image"
	}
	if live {
		request.NoFallback = "--live"
	}
	plan, err := hands.Choose(ctx, request)
	if err == nil && plan.Notice != "" {
		l.Tell(feed.Notice(plan.Notice))
	}
	return plan, err
}
