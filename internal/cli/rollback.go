package cli

import (
	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/registry"
)

func newRollbackCommand(a *app) *cobra.Command {
	var repository, channel string
	var force bool
	cmd := &cobra.Command{
		Use:   "rollback [DIR]",
		Short: "Point a channel at the version that it held before",
		Long: `Point a channel at the version that it held before, and print repository@digest.
Each further rollback goes one further back. That version must meet any "release"
in runtime.yaml.

A channel's history is kept in its repository, so this works from any machine.`,
		Example: `  oc runtime rollback
  oc runtime rollback --channel canary --repository ghcr.io/acme/reviewer`,
		Args:              argumentsAsInUse,
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := dirArgument(args)
			if project.CheckVersion(dir) == nil && !project.Exists(dir) {
				return problem.New(problem.Local, "rollback takes no version").Hint("to choose one, run `oc runtime promote %s`", dir)
			}
			releases, err := a.openForMove(cmd, repository, dir)
			if err != nil {
				return err
			}
			move, err := releases.Rollback(cmd.Context(), channel, force)
			if err != nil {
				return err
			}
			if move.Unconfirmed {
				a.ui.Warnf("the channel has moved, but that could not be noted in its history; the next rollback will only note it")
			} else if move.Unchanged {
				a.ui.Noticef("this finished a rollback that was interrupted; run it again to go further back")
			}
			return showMove(a.ui, "Rolled back:", move)
		},
	}
	repositoryFlag(cmd, &repository)
	cmd.Flags().StringVar(&channel, "channel", registry.DefaultChannel, "the channel to move")
	cmd.Flags().BoolVar(&force, "force", false, forceUsage)
	return cmd
}
