package localrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/oc-runtime/oc/internal/localrun/brain"
)

var errNoBrain = errors.New("no brain is running")

// Readiness holds production's rules for what comes before each POST /turn. Its
// zero value is for a session that has had no turn.
type Readiness struct {
	// hasRun means that a brain has been sent a turn, in this process or another.
	hasRun bool
}

// Prepare keeps the running brain, which may be nil, if it is ready and idle,
// and otherwise calls replace with the reason. It returns the turn's config.resume.
func (r *Readiness) Prepare(ctx context.Context, rig *Rig, running *brain.Client, replace func(reason error) error) (resume bool, err error) {
	relinked, err := rig.layOutState()
	if err != nil {
		return false, err
	}
	// Looked at before the brain starts, since it may write there as it does.
	state, readErr := os.ReadDir(rig.StateDir)
	if readErr != nil && !errors.Is(readErr, os.ErrNotExist) {
		return false, fmt.Errorf("looking for state to resume from: %w", readErr)
	}
	// The skills' link is in the journal, whose presence is all that production looks at.
	resume = rig.Skills != nil || r.hasRun && len(state) > 0
	if reason := whyUnfit(ctx, running, relinked); reason != nil && ctx.Err() == nil {
		err = replace(reason)
	}
	if err = cmp.Or(ctx.Err(), err); err == nil {
		r.hasRun = true
	}
	return resume, err
}

func whyUnfit(ctx context.Context, running *brain.Client, relinked bool) error {
	if running == nil {
		return errNoBrain
	}
	if relinked {
		return errors.New("the link to the skills has changed, so the brain is restarted; leave that link as it is")
	}
	switch health, err := running.Health(ctx); {
	case err != nil:
		return fmt.Errorf("the brain does not answer /healthz (%w), so it is restarted", err)
	case health.Busy:
		return errors.New("the brain is still busy though no turn is running, so it is restarted; clear busy before the response closes")
	case !health.Ready():
		return fmt.Errorf("the brain is no longer ready (/healthz answered %d %.200s), so it is restarted", health.StatusCode, health.Body)
	}
	return nil
}
