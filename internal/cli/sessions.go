package cli

import (
	"context"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/problem"
)

func newSessionsCommand(a *app) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "sessions",
		Short: "List, show, export and remove local sessions",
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
		RunE: func(cmd *cobra.Command, _ []string) error { return a.listSessions(cmd.Context(), all) },
	}
	cmd.Flags().BoolVar(&all, "all", false, "also list the sessions that failed checks have kept")
	cmd.AddCommand(newSessionsShowCommand(a), newSessionsLogCommand(a), newSessionsExportCommand(a), newSessionsRemoveCommand(a))
	return cmd
}

func (a *app) sessions() (store.Store, error) {
	home, err := a.home()
	return store.New(home), err
}

func (a *app) completeSessions(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var completions []cobra.Completion
	if sessions, err := a.sessions(); err == nil {
		listing, _ := sessions.List(cmd.Context(), true) // a shell has no place for an error
		for _, s := range listing.Summaries {
			completions = append(completions, cobra.CompletionWithDesc(s.ID, phrase.Safe(s.Name)+", "+humanize.Time(s.Updated)))
		}
	}
	return completions, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func (a *app) listSessions(ctx context.Context, all bool) error {
	sessions, err := a.sessions()
	if err != nil {
		return err
	}
	listing, err := sessions.List(ctx, all)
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
	if listing.Kept > 0 {
		defer a.ui.Progressf("failed checks have kept %s, which --all lists", english.Plural(listing.Kept, "session", ""))
	}
	if len(summaries) == 0 {
		if len(listing.Unreadable)+listing.Kept == 0 {
			a.ui.Progressf("no sessions yet; `oc runtime dev` starts one")
		}
		return nil
	}
	header := []string{"ID", "RUNTIME", "STATE", "UPDATED", "TURNS", "TOKENS"}
	var rows [][]string
	for _, s := range summaries {
		rows = append(rows, []string{s.ID, phrase.Safe(s.Name + " " + s.Version), phrase.Safe(s.State()), humanize.Time(s.Updated), strconv.Itoa(s.Turns), phrase.Tokens(s.Usage)})
	}
	a.ui.Table(header, rows)
	return nil
}

// withSession opens the session that a user names, to read what it holds or to follow it.
func (a *app) withSession(ctx context.Context, name string, follow bool, use func(*store.Reader) error) error {
	sessions, err := a.sessions()
	if err != nil {
		return err
	}
	id, err := sessions.Resolve(ctx, name)
	if err != nil {
		return err
	}
	open := sessions.Read
	if follow {
		open = sessions.Watch
		defer a.ui.WatchReader()()
	}
	session, err := open(ctx, id)
	if err != nil {
		return err
	}
	defer session.Close() // it is only read
	return use(session)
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
