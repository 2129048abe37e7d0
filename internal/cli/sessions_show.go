package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/problem"
)

type showOptions struct {
	follow, trace bool
	after         int64
	// turn is 0 for all.
	turn  int
	level contract.Level
}

func newSessionsShowCommand(a *app) *cobra.Command {
	var options showOptions
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Show a session's events, timelines and usage, or its trace",
		Example: `  oc runtime sessions show last
  oc runtime sessions show last --trace --turn 2
  oc runtime sessions show last --follow --level internal
  oc runtime sessions show last --json --after 40`,
		Args:              argumentsAsInUse,
		ValidArgsFunction: a.completeSessions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("turn") && options.turn < 1 {
				return problem.New(problem.Local, "--turn cannot be %d", options.turn).Hint("the first turn is 1")
			}
			return a.withSession(cmd.Context(), args[0], options.follow, func(session *store.Reader) error { return a.showSession(cmd.Context(), session, options) })
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&options.follow, "follow", "f", false, "wait for more, until Ctrl-C")
	flags.Int64Var(&options.after, "after", 0, "start after the event or record whose seq is `SEQ`")
	flags.BoolVar(&options.trace, "trace", false, "show all that passed between the brain and oc: each step, model request and reply, tool call and line of the log")
	flags.IntVar(&options.turn, "turn", 0, "show only the turn with the number `N`")
	levelFlag(cmd, &options.level)
	cmd.MarkFlagsMutuallyExclusive("follow", "turn")
	cmd.MarkFlagsMutuallyExclusive("trace", "level")
	return cmd
}

func (a *app) showSession(ctx context.Context, session *store.Reader, options showOptions) error {
	origin := session.Origin
	a.ui.Progressf("%s · %s %s · %s", session.ID, origin.Name, origin.Version, cmp.Or(origin.Image, origin.Dir))
	if !options.trace && session.KeptFor != "" {
		last, err := session.Last(ctx)
		if err != nil {
			return err
		} else if last.Seq == 0 {
			a.ui.Noticef("the check %s has no events, so this is its trace", session.KeptFor)
			options.trace = true
		}
	}
	if options.trace {
		return a.showTrace(ctx, session, options)
	}
	return a.showEvents(ctx, session, options)
}

func (a *app) showEvents(ctx context.Context, session *store.Reader, options showOptions) error {
	after, last := options.after, int64(math.MaxInt64)
	if options.turn > 0 {
		before, end, found, err := session.TurnEvents(ctx, options.turn)
		if err != nil || !found {
			return cmp.Or(err, noSuchTurn(session, options.turn))
		}
		after, last = max(after, before), end
	}
	events, transcript := session.Events, newTranscript(a.ui, options.level)
	if transcript.timelines = true; options.follow {
		events = session.Follow
	}
	for event, err := range events(ctx, after) {
		if err != nil || event.Seq > last {
			return err
		}
		transcript.show(event)
	}
	if a.ui.JSON || options.follow || options.turn > 0 {
		return nil
	}
	summary, err := session.Summary(ctx)
	if err == nil {
		a.ui.Println(fmt.Sprintf("\n%s · %s", english.Plural(summary.Turns, "turn", ""), phrase.Total(summary.Usage)))
	}
	return err
}

func noSuchTurn(session *store.Reader, turn int) error {
	return problem.New(problem.Local, "session %s has no turn %d", session.ID, turn).Hint("`oc runtime sessions` shows how many it has")
}

func (a *app) showTrace(ctx context.Context, session *store.Reader, options showOptions) error {
	reader, err := trace.Read(session.Dir)
	if err != nil {
		return err
	}
	defer reader.Close()
	if !reader.Exists() {
		return store.NoTrace(session.ID)
	}
	span, traced := trace.Whole(), true
	if options.turn > 0 {
		span, traced = reader.Span(options.turn)
	} else if _, whole := reader.Span(1); !whole && reader.Turns() > 0 {
		a.ui.Noticef("the first turns have no trace, since an earlier oc ran them")
	}
	if !traced {
		if _, _, found, err := session.TurnEvents(ctx, options.turn); err != nil || !found {
			return cmp.Or(err, noSuchTurn(session, options.turn))
		}
		return problem.New(problem.Local, "turn %d has no trace, since an earlier oc ran it", options.turn).Hint("leave out --trace to see its events")
	}
	view := &traceView{ui: a.ui, style: a.ui.OutStyle, reader: reader}
	if before, ok := reader.RequestBefore(span); ok {
		view.before = &before
	}
	records := reader.Records(span)
	if options.follow {
		records = reader.Follow(ctx, span)
	}
	for record, err := range records {
		if err == nil && record.Seq > options.after {
			err = view.show(record)
		} else if record.IsMainRequest() {
			view.before = &record
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}
