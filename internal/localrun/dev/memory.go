package dev

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"github.com/oc-runtime/oc/internal/localrun/feed"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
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
	warnf := func(format string, args ...any) { d.options.Feed.Publish(feed.Warning(fmt.Sprintf(format, args...))) }
	see := fmt.Sprintf("`oc runtime sessions show %s --trace --turn %d` shows what it was sent", d.session.ID(), number)
	switch {
	case err != nil:
		warnf("cannot tell whether the earlier conversation reached the model: %v", err)
	case !asked && forked:
		d.noticef("this turn asked no model, so it does not show whether the earlier conversation is kept")
	case !asked, earlier == 0:
	case len(lost) == earlier:
		warnf("the earlier conversation did not reach the model: it was not sent %.80q, or any message before that. "+
			"The brain may keep its history at another path in state_dir now, or in another form; %s", lost[len(lost)-1], see)
	case !forked:
	case len(lost) > 0:
		warnf("a part of the earlier conversation did not reach the model: it was not sent %d of the last %d messages, such as %.80q; %s", len(lost), earlier, lost[0], see)
	default:
		d.noticef("the earlier conversation reached the model (%s looked for)", english.Plural(earlier, "message", ""))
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
	texts := prompt.System
	for _, entry := range prompt.History {
		if entry.Kind == wire.KindUser || entry.Kind == wire.KindSystem {
			texts = append(texts, entry.Text)
		}
	}
	// Each occurrence counts once, so that a message that is sent again does not stand for the earlier one.
	sent, _ := cutLast(strings.Join(texts, "\n"), turn.Input)
	for n := number - 1; n >= max(1, number-recalledTurns); n-- {
		before, err := d.session.Stored().Turn(ctx, n, nil, 0)
		if err != nil {
			return 0, nil, true, err
		} else if !before.YieldReason.Succeeded() {
			continue
		}
		var found bool
		earlier++
		if sent, found = cutLast(sent, before.Input); !found {
			lost = slices.Insert(lost, 0, before.Input)
		}
	}
	return earlier, lost, true, nil
}

// cutLast removes a message's last occurrence as whole words, so that "hi" is not found in "this".
func cutLast(text, message string) (rest string, found bool) {
	inWord := func(c rune, _ int) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }
	message = strings.TrimSpace(message)
	for at := strings.LastIndex(text, message); at >= 0 && message != ""; at = strings.LastIndex(text[:at], message) {
		before, after := text[:at], text[at+len(message):]
		if !inWord(utf8.DecodeLastRuneInString(before)) && !inWord(utf8.DecodeRuneInString(after)) {
			return before + "\n" + after, true
		}
	}
	return text, false
}
