package dev

import (
	"context"
	"reflect"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun/dev/watch"
	"github.com/oc-runtime/oc/internal/localrun/feed"
	"github.com/oc-runtime/oc/internal/localrun/target"
	"github.com/oc-runtime/oc/internal/project"
)

func (d *Driver) startWatching() {
	if !d.options.Watch || d.target.Project == nil {
		return
	}
	own := []string{fsutil.RealPath(d.options.Home)}
	if d.options.Record != "" {
		own = append(own, fsutil.RealPath(d.options.Record))
	}
	var err error
	if d.watcher, err = watch.New(d.target.Project.Dir, own...); err != nil {
		d.warnf("saved files will not restart the brain, so use /restart: %v", err)
		return
	}
	d.watcher.SetAside(d.target.Project.SkillsDir())
	d.watcher.SetSiblings(d.target.Project.Siblings())
}

// saves receives when files may have been saved.
func (d *Driver) saves() <-chan struct{} {
	if d.watcher == nil {
		return nil
	}
	return d.watcher.Wake()
}

func (d *Driver) afterBrain() {
	if d.watcher != nil {
		d.watcher.AfterBrain()
	}
}

// reloadIfEdited keeps the session whatever goes wrong: the next save may fix it.
func (d *Driver) reloadIfEdited(ctx context.Context) {
	if d.watcher == nil {
		return
	}
	edits := d.watcher.Edits()
	if err := d.watcher.NewTrouble(); err != nil {
		d.warnf("some saved files will not restart the brain, so use /restart: %v", err)
	}
	if len(edits) > 0 {
		d.options.Feed.Publish(feed.Saved{})
	}
	switch {
	case len(edits) > 1:
		d.noticef("%s and %d more changed", edits[0], len(edits)-1)
	case len(edits) == 1:
		d.noticef("%s changed", edits[0])
	}
	if err := d.reload(ctx, len(edits) > 0); err != nil && ctx.Err() == nil {
		d.options.Feed.Publish(feed.Failure{Err: err})
		d.noticef("the session is kept; save again to retry")
	}
}

// reload restarts the brain if its source is to be rebuilt, or a skill has been saved.
func (d *Driver) reload(ctx context.Context, rebuild bool) error {
	if rebuild && d.target.Project != nil {
		if err := d.rebuild(ctx); err != nil {
			d.noteBuild(err)
			return err
		}
	}
	changed, err := d.takeSavedSkills()
	if !rebuild && (err != nil || !changed) {
		return err
	}
	if err != nil {
		d.options.Feed.Publish(feed.Failure{Err: err}) // the new build starts with the old ones
	}
	err = d.restart(ctx)
	if d.noteBuild(err); err == nil {
		d.noticef("restarted the brain; the conversation is kept")
	}
	return err
}

func (d *Driver) noteBuild(trouble error) {
	d.loaded.Store(&Build{Origin: d.target.Origin, Model: d.model, Trouble: trouble})
}

// rebuild leaves the old brain running, with its settings, if anything fails.
func (d *Driver) rebuild(ctx context.Context) error {
	p, err := project.Load(d.target.Project.Dir)
	if err != nil {
		return err
	}
	next := d.loader().Source(p)
	if err := checkSameRuntime(d.session.ID(), d.target.Origin, next.Origin, "undo that change, or leave and start a new session"); err != nil {
		return err
	}
	if reflect.DeepEqual(next.Config, d.target.Config) {
		return d.build(ctx, next)
	}
	live, err := d.chooseModel(next.Config)
	if err != nil {
		return err
	}
	setting, err := d.chooseSetting(ctx, next, live)
	if err != nil {
		return err
	}
	if err := d.build(ctx, next); err != nil {
		return err
	}
	if err := d.session.Reconfigure(next.Runtime, setting); err != nil {
		return err
	}
	d.model = d.describeModel(next.Config, live)
	if d.target = next; d.watcher != nil {
		d.watcher.SetAside(p.SkillsDir())
	}
	return nil
}

// build runs again if a file was saved while it ran.
func (d *Driver) build(ctx context.Context, t *target.Target) error {
	for {
		err := d.loader().Build(ctx, t)
		if d.watcher != nil {
			d.watcher.SetSiblings(t.Project.Siblings())
		}
		if d.watcher == nil || !d.watcher.AfterBuild() || ctx.Err() != nil {
			return err
		}
	}
}

func (d *Driver) restart(ctx context.Context) error {
	defer d.afterBrain()
	d.memoryInDoubt = d.session.Turns() > 0
	return d.session.Restart(ctx)
}
