package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/registry"
)

const forceUsage = "move the channel even without the report that it needs"

func newPromoteCommand(a *app) *cobra.Command {
	var repository, channel string
	var force bool
	cmd := &cobra.Command{
		Use:   "promote VERSION [DIR]",
		Short: "Point a channel at a version",
		Long: `Point a channel at a published version, and print repository@digest.

The version needs a passing conformance report, which push attaches, and whatever
"release" in runtime.yaml asks for. Sessions that have begun stay on their build;
new ones get this one.`,
		Example: `  oc runtime promote 1.2.0
  oc runtime promote 1.3.0-rc.1 --channel canary --repository ghcr.io/acme/reviewer`,
		Args:              argumentsAsInUse,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			releases, err := a.openForMove(cmd, repository, dirArgument(args[1:]))
			if err != nil {
				return err
			}
			move, err := releases.Promote(cmd.Context(), args[0], channel, force)
			if err != nil {
				return err
			}
			if move.Unchanged {
				return showMove(a.ui, "Unchanged:", move)
			}
			return showMove(a.ui, "Promoted:", move)
		},
	}
	repositoryFlag(cmd, &repository)
	cmd.Flags().StringVar(&channel, "channel", registry.DefaultChannel, "the channel to move")
	cmd.Flags().BoolVar(&force, "force", false, forceUsage)
	return cmd
}

func showMove(u *ui.UI, outcome string, move registry.Move) error {
	now := releaseName(move.Version, move.Digest)
	if move.Forced {
		u.Warnf("%s has no passing conformance report that would admit it", now)
	}
	if u.JSON {
		return u.PrintJSON(move)
	}
	line := fmt.Sprintf("%s %s is at %s", u.ErrStyle.Good(outcome), u.ErrStyle.Accent(move.Channel), u.ErrStyle.Bold(now))
	if move.PreviousDigest != "" {
		line += fmt.Sprintf(" (was %s)", releaseName(move.PreviousVersion, move.PreviousDigest))
	}
	u.Eprintln(line)
	u.Println(phrase.Safe(move.Reference))
	return nil
}
