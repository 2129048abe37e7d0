package cli

import (
	"context"
	"fmt"
	"reflect"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/watch"
)

func (d *devSession) startWatching() {
	if !d.conversing || d.target.project == nil {
		return
	}
	var err error
	if d.watcher, err = watch.New(d.target.project.Dir, fsutil.RealPath(d.homeDir), fsutil.RealPath(d.options.live.record)); err != nil {
		d.ui.Warnf("saved files will not restart the brain, so use /restart: %v", err)
	}
}

// saves receives when files may have been saved.
func (d *devSession) saves() <-chan struct{} {
	if d.watcher == nil {
		return nil
	}
	return d.watcher.Wake()
}

func (d *devSession) afterBrain() {
	if d.watcher != nil {
		d.watcher.AfterBrain()
	}
}

// reloadIfEdited keeps the session whatever goes wrong: the next save may fix it.
func (d *devSession) reloadIfEdited(ctx context.Context) {
	if d.watcher == nil {
		return
	}
	edits := d.watcher.Edits()
	if len(edits) == 0 {
		return
	}
	what := edits[0]
	if len(edits) > 1 {
		what += fmt.Sprintf(" and %d more", len(edits)-1)
	}
	d.ui.Noticef("%s changed", what)
	if err := d.reload(ctx); err != nil && ctx.Err() == nil {
		d.report(err)
		d.ui.Noticef("the session is kept; save again to retry")
	}
}

// reload rebuilds and restarts the brain. Until the build has succeeded, the old one stays.
func (d *devSession) reload(ctx context.Context) error {
	if d.target.project != nil {
		p, err := project.Load(d.target.project.Dir)
		if err != nil {
			return err
		}
		next := d.sourceTarget(p)
		if err := d.build(ctx, next); err != nil {
			return err
		}
		if !reflect.DeepEqual(next.Config, d.target.Config) {
			if err := d.reconfigure(ctx, next); err != nil {
				return err
			}
		}
	}
	if err := d.restart(ctx); err != nil {
		return err
	}
	d.ui.Noticef("restarted the brain; the conversation is kept")
	return nil
}

func (d *devSession) reconfigure(ctx context.Context, next *target) error {
	model, err := d.options.live.resolve(d.app, next.Config)
	if err != nil {
		return err
	}
	plan, err := d.chooseHands(ctx, next, d.options.sandbox, model.live != nil)
	if err != nil {
		return err
	}
	d.target, d.model, d.hands = next, model, plan
	return d.session.Reconfigure(next.Runtime, d.setting())
}

// build runs again if a file was saved while it ran.
func (d *devSession) build(ctx context.Context, t *target) error {
	for {
		err := d.buildTarget(ctx, d.homeDir, t)
		if d.watcher == nil || !d.watcher.AfterBuild() || ctx.Err() != nil {
			return err
		}
	}
}

func (d *devSession) restart(ctx context.Context) error {
	defer d.afterBrain()
	return d.session.Restart(ctx)
}
