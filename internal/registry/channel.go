package registry

import (
	"cmp"
	"context"
	"time"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
)

// Move is the outcome of Promote or Rollback.
type Move struct {
	Channel string `json:"channel"`
	// Version and Digest are where the channel points now.
	Version string `json:"version"`
	Digest  string `json:"digest"`
	// Reference is repository@digest.
	Reference string `json:"reference"`
	// PreviousVersion and PreviousDigest are empty for a new channel.
	PreviousVersion string `json:"previous_version,omitempty"`
	PreviousDigest  string `json:"previous_digest,omitempty"`
	// Unchanged says that the channel pointed there already.
	Unchanged bool `json:"unchanged"`
	// Forced says that the version lacks the report that it needs.
	Forced bool `json:"forced,omitempty"`
	// Unconfirmed says that a rollback happened but could not be noted as
	// finished, so that the next one will only finish it.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
}

func (r *Repository) newMove(channel string, from, to Step) Move {
	return Move{
		Channel: channel, Version: to.Version, Digest: to.Digest, Reference: r.place.at(to.Digest),
		PreviousVersion: from.Version, PreviousDigest: from.Digest, Forced: to.Forced,
	}
}

// Promote points a channel at a version, which must pass the gate. force excuses it from its report.
func (r *Repository) Promote(ctx context.Context, version, channel string, force bool) (move Move, err error) {
	if err := cmp.Or(project.CheckVersion(version), CheckChannel(channel)); err != nil {
		return Move{}, err
	}
	target, err := r.require(ctx, VersionTag(version))
	if err != nil {
		return Move{}, err
	}
	err = r.store.exclusively(ctx, func() error {
		h, err := r.history(ctx, channel)
		if err != nil {
			return err
		}
		step := Step{Action: Promoted, Version: version, Digest: target.digest.String()}
		there := h.current().Digest == step.Digest
		if !there || r.Gate.asksMore() {
			if step.Forced, err = r.admit(ctx, version, target, force); err != nil {
				return err
			}
		}
		if there {
			move = r.newMove(channel, Step{}, step)
			move.Unchanged = true
			return nil
		}
		move = r.newMove(channel, h.current(), step)
		return r.move(ctx, channel, h, step, target)
	})
	return move, err
}

// Rollback points a channel at what it held before. Called again it goes
// further back, unless the call before was interrupted: then it finishes that.
// That a channel once held a version is enough, unless the gate asks for more than a pass.
func (r *Repository) Rollback(ctx context.Context, channel string, force bool) (move Move, err error) {
	if err := CheckChannel(channel); err != nil {
		return Move{}, err
	}
	// Looking first keeps a mistyped path from becoming a layout.
	if _, found, err := r.digestAt(ctx, channel); err != nil {
		return Move{}, err
	} else if !found {
		return Move{}, problem.New(problem.Refused, "%s has no channel %s", r, channel).
			Hint("see its channels with `oc runtime list`, and name one with --channel")
	}
	err = r.store.exclusively(ctx, func() error {
		h, err := r.history(ctx, channel)
		if err != nil {
			return err
		}
		finishing := h.Unconfirmed
		if !finishing {
			err = r.stepBack(ctx, channel, h, force)
		} else if r.Gate.asksMore() {
			_, _, err = r.readmit(ctx, channel, h.current(), force)
		}
		if err != nil {
			return err
		}
		move = r.newMove(channel, h.before().current(), h.current())
		h.Unconfirmed = false
		// The channel has moved. To fail now would invite a retry that might go back twice.
		move.Unchanged, move.Unconfirmed = finishing, r.saveHistory(ctx, channel, h) != nil
		return nil
	})
	return move, err
}

func (r *Repository) stepBack(ctx context.Context, channel string, h *history, force bool) error {
	step, ok := h.previous()
	if !ok {
		return problem.New(problem.Refused, "the channel %s of %s has nothing earlier than %s to go back to", channel, r, cmp.Or(h.current().Version, h.current().Digest)).
			Hint("choose a version from `oc runtime list`, and use `oc runtime promote VERSION`")
	}
	target, step, err := r.readmit(ctx, channel, step, force)
	if err != nil {
		return err
	}
	step.Action = RolledBack
	return r.move(ctx, channel, h, step, target)
}

// readmit finds what an earlier step named. Anyone who may write to the repository can have written that step.
func (r *Repository) readmit(ctx context.Context, channel string, step Step, force bool) (manifest, Step, error) {
	target, found, err := r.lookUp(ctx, step.Digest)
	switch {
	case err == nil && !found:
		err = problem.New(problem.Refused, "the channel %s held %s before, but %s no longer has it", channel, cmp.Or(step.Version, step.Digest), r).
			Hint("choose a version from `oc runtime list`, and use `oc runtime promote VERSION`")
	case err == nil && r.Gate.asksMore():
		step.Forced, err = r.admit(ctx, step.Version, target, force)
	}
	return target, step, err
}

// move records a step, and then takes it.
func (r *Repository) move(ctx context.Context, channel string, h *history, step Step, target manifest) error {
	step.At = time.Now().UTC().Truncate(time.Second)
	h.Steps, h.Unconfirmed = append(h.Steps, step), step.Action == RolledBack
	if err := r.saveHistory(ctx, channel, h); err != nil {
		return err
	}
	return r.putManifest(ctx, channel, target)
}
