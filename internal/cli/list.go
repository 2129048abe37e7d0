package cli

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/registry"
	"github.com/oc-runtime/oc/internal/validate"
)

func newListCommand(a *app) *cobra.Command {
	var repository string
	var history bool
	cmd := &cobra.Command{
		Use:   "list [DIR]",
		Short: "List published versions and channels",
		Long:  "List a repository's versions, the highest first, with the channels that point at each.",
		Example: `  oc runtime list
  oc runtime list --history
  oc runtime list --repository ghcr.io/acme/reviewer --json`,
		Args:              argumentsAsInUse,
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			releases, err := a.openReleases(cmd, repository, dirArgument(args))
			if err != nil {
				return err
			}
			releases.Gate = a.readingGate(dirArgument(args))
			listing, err := releases.List(cmd.Context())
			if err != nil {
				return err
			}
			if err := listing.Unverified(); err != nil {
				a.ui.Warnf("%s", registryText(err.Error()))
			}
			switch {
			case a.ui.JSON:
				return a.ui.PrintJSON(listing)
			case history:
				showChannelHistory(a.ui, listing)
			default:
				showVersions(a.ui, listing)
			}
			return nil
		},
	}
	repositoryFlag(cmd, &repository)
	cmd.Flags().BoolVar(&history, "history", false, "list each channel's moves instead, the latest first")
	return cmd
}

func showVersions(u *ui.UI, listing *registry.Listing) {
	verdicts := map[registry.Verdict]ui.Style{
		registry.Passed: u.OutStyle.Good, registry.Failed: u.OutStyle.Bad, registry.NoReport: u.OutStyle.Faint, registry.Unreadable: u.OutStyle.Warn,
	}
	header := []string{"VERSION", "CHANNELS", "REPORT", "PUSHED", "DIGEST"}
	anySigned := slices.ContainsFunc(listing.Versions, func(v registry.VersionInfo) bool { return v.Signature != registry.Unsigned })
	if anySigned {
		header = slices.Insert(header, 3, "SIGNATURE")
	}
	var rows [][]string
	for _, v := range listing.Versions {
		report := verdicts[v.Report](string(v.Report))
		if v.Report == registry.Passed {
			report += describePass(u, v)
		}
		row := []string{
			u.OutStyle.Bold(v.Version), u.OutStyle.Accent(cmp.Or(strings.Join(v.Channels, ","), "-")),
			report, timeAgo(v.PushedAt), briefDigest(v.Digest.String()),
		}
		if anySigned {
			row = slices.Insert(row, 3, paintSignature(u, v.Signature))
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		u.Progressf("%s has no versions yet; `oc runtime push` publishes one", listing.Repository)
	} else {
		u.Table(header, rows)
	}
	for _, channel := range listing.Channels {
		if channel.Version == "" {
			u.Warnf("the channel %s is at %s, which is no version", channel.Name, briefDigest(channel.Digest))
		}
	}
	if len(listing.OtherTags) > 0 {
		u.Progressf("other tags: %s", registryText(strings.Join(listing.OtherTags, ", ")))
	}
}

func describePass(u *ui.UI, v registry.VersionInfo) (text string) {
	if validate.Subject(v.Subject) == validate.SubjectSource {
		text += u.OutStyle.Warn(" (source)")
	}
	if v.Strict {
		text += ", strict"
	}
	if v.Deep {
		text += ", deep"
	}
	return text
}

func paintSignature(u *ui.UI, signature registry.Signature) string {
	style, notable := map[registry.Signature]ui.Style{registry.Verified: u.OutStyle.Good, registry.Untrusted: u.OutStyle.Bad}[signature]
	if !notable {
		return string(signature)
	}
	return style(string(signature))
}

func showChannelHistory(u *ui.UI, listing *registry.Listing) {
	var rows [][]string
	for _, channel := range listing.Channels {
		for _, step := range channel.History {
			action := registryText(string(step.Action))
			if step.Forced {
				action += u.OutStyle.Warn(" (forced)")
			}
			rows = append(rows, []string{u.OutStyle.Accent(channel.Name), cmp.Or(releaseName(step.Version, step.Digest), "-"), action, timeAgo(step.At)})
		}
	}
	if len(rows) == 0 {
		u.Progressf("%s has no channels yet; `oc runtime promote VERSION` starts one", listing.Repository)
		return
	}
	u.Table([]string{"CHANNEL", "VERSION", "MOVE", "WHEN"}, rows)
}

func timeAgo(at time.Time) string {
	if at.IsZero() {
		return "-"
	}
	return humanize.Time(at)
}
