package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/problem"
)

func newSessionsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sessions",
		Short: "List, show and remove local sessions",
		Long: `List the sessions that dev has run on this machine, the latest first.

Wherever an ID is asked for, the start of one will do, and so will "last".`,
		Example: `  oc runtime sessions
  oc runtime sessions show last`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || len(args) == 1 && (args[0] == "list" || args[0] == "ls") {
				return nil
			}
			// The nearest name could be rm, and a guess must not lead there.
			return unknownCommand(cmd, args[0]).Hint("did you mean `%s show`? See `%[1]s --help` for the rest", cmd.CommandPath())
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return a.listSessions(cmd.Context()) },
	}
	cmd.AddCommand(newSessionsShowCommand(a), newSessionsRemoveCommand(a))
	return cmd
}

func (a *app) sessions() (store.Store, error) {
	home, err := a.home()
	return store.New(home), err
}

func (a *app) completeSessions(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var completions []cobra.Completion
	if sessions, err := a.sessions(); err == nil {
		listing, _ := sessions.List(cmd.Context()) // a shell has no place for an error
		for _, s := range listing.Summaries {
			completions = append(completions, cobra.CompletionWithDesc(s.ID, ui.Safe(s.Name)+", "+humanize.Time(s.Updated)))
		}
	}
	return completions, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func (a *app) listSessions(ctx context.Context) error {
	sessions, err := a.sessions()
	if err != nil {
		return err
	}
	listing, err := sessions.List(ctx)
	if err != nil {
		return err
	}
	for _, session := range listing.Unreadable {
		a.ui.Warnf("%v; %s", session.Err, problem.HintOf(session.Err))
	}
	summaries := listing.Summaries
	if a.ui.JSON {
		return a.ui.PrintJSON(summaries)
	}
	if len(summaries) == 0 {
		if len(listing.Unreadable) == 0 {
			a.ui.Progressf("no sessions yet; `oc runtime dev` starts one")
		}
		return nil
	}
	header := []string{"ID", "RUNTIME", "STATE", "UPDATED", "TURNS", "TOKENS"}
	var rows [][]string
	for _, s := range summaries {
		state, tokens := cmp.Or(string(s.YieldReason), "interrupted"), "-"
		if s.InUse {
			state = "in use"
		}
		if s.Usage.Sum.Reported {
			tokens = humanize.Comma(s.Usage.Sum.Tokens())
			if s.Usage.Estimated {
				tokens = "~" + tokens
			}
			if s.Usage.HasGaps {
				tokens += "+"
			}
		}
		rows = append(rows, []string{s.ID, ui.Safe(s.Name + " " + s.Version), state, humanize.Time(s.Updated), strconv.Itoa(s.Turns), tokens})
	}
	a.ui.Table(header, rows)
	return nil
}

type showOptions struct {
	id     string
	follow bool
	after  int64
	level  contract.Level
}

func newSessionsShowCommand(a *app) *cobra.Command {
	var options showOptions
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Show a session's events, timelines and usage",
		Example: `  oc runtime sessions show last
  oc runtime sessions show last --follow --level internal
  oc runtime sessions show last --json --after 40`,
		Args:              argumentsAsInUse,
		ValidArgsFunction: a.completeSessions,
		RunE: func(cmd *cobra.Command, args []string) error {
			options.id = args[0]
			return a.showSession(cmd.Context(), options)
		},
	}
	cmd.Flags().BoolVarP(&options.follow, "follow", "f", false, "wait for more events, until Ctrl-C")
	cmd.Flags().Int64Var(&options.after, "after", 0, "start after the event whose seq is `SEQ`")
	levelFlag(cmd, &options.level)
	return cmd
}

func (a *app) showSession(ctx context.Context, options showOptions) error {
	sessions, err := a.sessions()
	if err != nil {
		return err
	}
	id, err := sessions.Resolve(ctx, options.id)
	if err != nil {
		return err
	}
	open := sessions.Read
	if options.follow {
		open = sessions.Watch
		defer a.ui.WatchReader()()
	}
	session, err := open(ctx, id)
	if err != nil {
		return err
	}
	defer session.Close() // it is only read

	origin := session.Origin
	a.ui.Progressf("%s · %s %s · %s", id, origin.Name, origin.Version, cmp.Or(origin.Image, origin.Dir))
	events, transcript := session.Events, newTranscript(a.ui, options.level)
	if transcript.timelines = true; options.follow {
		events = session.Follow
	}
	for event, err := range events(ctx, options.after) {
		if err != nil {
			return err
		}
		transcript.show(event)
	}
	if a.ui.JSON || options.follow {
		return nil
	}
	summary, err := session.Summary(ctx)
	if err == nil {
		a.ui.Println(fmt.Sprintf("\n%s · %s", english.Plural(summary.Turns, "turn", ""), describeTotal(summary.Usage)))
	}
	return err
}

func newSessionsRemoveCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "rm ID...",
		Short:             "Remove sessions, with their state and workspace",
		Example:           `  oc runtime sessions rm last`,
		Args:              argumentsAsInUse,
		ValidArgsFunction: a.completeSessions,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.removeSessions(cmd.Context(), args) },
	}
}

func (a *app) removeSessions(ctx context.Context, names []string) error {
	sessions, err := a.sessions()
	if err != nil {
		return err
	}
	// All are looked up first, so that a mistyped one removes nothing.
	var ids []string
	for _, name := range names {
		id, err := sessions.Resolve(ctx, name)
		if err != nil {
			return err
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	for _, id := range ids {
		if err := sessions.Remove(ctx, id); err != nil {
			return err
		}
		a.ui.Progressf("removed %s", id)
	}
	if a.ui.JSON {
		return a.ui.PrintJSON(map[string][]string{"removed": ids})
	}
	return nil
}
