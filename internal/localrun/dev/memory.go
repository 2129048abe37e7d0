package dev

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/redact"
)

// recalledTurns is how many earlier turns are looked for.
const recalledTurns = 20

// checkMemory says if a brain that started on an earlier conversation did not give that to its model. A fork is
// always reported on. Otherwise only a whole loss is, since a brain may shorten its history on purpose.
func (d *Driver) checkMemory(ctx context.Context, number int) {
	if !d.memoryInDoubt || d.target.Config.Validate.Stateless && !d.forkInDoubt {
		return
	}
	earlier, lost, asked, err := d.recall(ctx, number)
	forked := d.forkInDoubt
	d.memoryInDoubt = err == nil && !asked
	d.forkInDoubt = forked && d.memoryInDoubt
	see := fmt.Sprintf("`oc runtime sessions show %s --trace --turn %d` shows what it was sent", d.session.ID(), number)
	switch {
	case err != nil:
		d.warnf("cannot tell whether the earlier conversation reached the model: %v", err)
	case !asked && forked:
		d.noticef("this turn asked no model, so it does not show whether the earlier conversation is kept")
	case !asked, earlier == 0:
	case len(lost) == earlier:
		d.warnf("the earlier conversation did not reach the model: it was not sent %.80q, or any message before that. "+
			"The brain may keep its history at another path in state_dir now, or in another form; %s", lost[len(lost)-1], see)
	case !forked:
	case len(lost) > 0:
		d.warnf("a part of the earlier conversation did not reach the model: it was not sent %d of the last %d messages, such as %.80q; %s", len(lost), earlier, lost[0], see)
	default:
		d.noticef("the earlier conversation reached the model (%s from the user looked for)", english.Plural(earlier, "message", ""))
	}
}

// recall looks in a turn's first request for the inputs of the earlier turns that succeeded.
func (d *Driver) recall(ctx context.Context, number int) (earlier int, lost []string, asked bool, err error) {
	from, err := trace.Read(d.session.Stored().Dir)
	if err != nil {
		return 0, nil, false, err
	}
	defer from.Close()
	turn, err := d.session.Stored().Turn(ctx, number, from, trace.MaxReadBytes)
	if err != nil || turn.Trace == nil {
		return 0, nil, false, err
	}
	steps := turn.Trace.Steps()
	first := slices.IndexFunc(steps, func(step *trace.ModelCall) bool { return !step.Reply.Refused })
	if first < 0 {
		return 0, nil, false, nil
	}
	prompt, err := from.Prompt(turn.Trace, steps[first])
	if err != nil || slices.ContainsFunc(prompt.History, func(e wire.Entry) bool { return e.Kind == wire.KindReference }) {
		return 0, nil, true, err // what the provider holds cannot be seen here
	}
	sent := newHaystack(prompt)
	sent.take(turn.Input)
	for n := number - 1; n >= max(1, number-recalledTurns); n-- {
		before, err := d.session.Stored().Turn(ctx, n, nil, 0)
		if err != nil {
			return 0, nil, true, err
		} else if !before.YieldReason.Succeeded() {
			continue
		}
		earlier++
		if !sent.take(before.Input) {
			lost = slices.Insert(lost, 0, before.Input)
		}
	}
	return earlier, lost, true, nil
}

// warnOfLostVariables names each variable whose value is in the conversation, and which this run is not given.
func (d *Driver) warnOfLostVariables(given map[string]string) error {
	from, err := trace.Read(d.session.Stored().Dir)
	if err != nil {
		return err
	}
	defer from.Close()
	turn, err := from.Turn(d.session.Turns(), trace.MaxReadBytes)
	if turn == nil || len(turn.Steps()) == 0 {
		return err
	}
	steps := turn.Steps()
	prompt, err := from.Prompt(turn, steps[len(steps)-1])
	for _, name := range redact.MaskedNames(fmt.Sprint(prompt.History)) {
		if _, ok := given[name]; !ok {
			d.warnf("the conversation holds the value of %s, which is not masked in this run; to keep it out of the trace, leave and pass --env %[1]s", name)
		}
	}
	return err
}
