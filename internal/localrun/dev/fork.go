package dev

import (
	"cmp"
	"context"
	"errors"

	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
)

// openFork is also how a failed check's session goes on, since that stays as it is until it is removed.
func (d *Driver) openFork(ctx context.Context, sessions store.Store, id string) (log *store.Writer, setting localrun.Setting, err error) {
	original, err := sessions.Read(ctx, id)
	if err != nil {
		return nil, setting, err
	}
	last, err := original.Last(ctx)
	if err := cmp.Or(err, original.Close(), d.followManaged(original)); err != nil {
		return nil, setting, err
	}
	if last.Seq == 0 && original.KeptFor != "" {
		return nil, setting, problem.New(problem.Local, "session %s is the trace of the check %s, and has no conversation to go on with", id, original.KeptFor).
			Hint("read it with `oc runtime sessions show %s --trace`", id)
	}
	if !d.options.Fork {
		d.options.Fork, d.options.Target = true, cmp.Or(d.options.Target, original.Origin.Image, original.Origin.Dir)
	}
	if setting, err = d.prepare(ctx, original); err != nil {
		return nil, setting, err
	}
	origin := d.origin()
	origin.Workspace = cmp.Or(original.Origin.Workspace, origin.Workspace)
	if log, err = sessions.Fork(ctx, id, origin, d.target.Launcher.Isolated()); err != nil {
		return nil, setting, err
	}
	if err := d.checkWorkspace(log); err != nil {
		return nil, setting, errors.Join(err, log.Close())
	}
	d.forkInDoubt = true
	d.noticef("going on with a copy of %s, which stays as it is", id)
	return log, setting, nil
}

// findForkTarget takes the project in this folder, and where there is none, the original's own build.
func (d *Driver) findForkTarget(ctx context.Context, original *store.Reader) (err error) {
	argument := d.options.Target
	if argument == "" && !project.Exists(".") {
		argument = cmp.Or(original.Origin.Image, original.Origin.Dir)
	}
	if d.target, err = d.loader().Open(ctx, cmp.Or(argument, ".")); err != nil || d.target.Config.SDK == original.Origin.SDK {
		return err
	}
	return checkSameRuntime(original.ID, original.Origin, d.target.Origin, "one SDK cannot read another's state; to see the two side by side, use `oc runtime diff`")
}
