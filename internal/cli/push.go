package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/registry"
	"github.com/oc-runtime/oc/internal/runtimepush"
)

func newPushCommand(a *app) *cobra.Command {
	var flags buildFlags
	var options runtimepush.PushOptions
	var checks buildCheck
	var signing signFlags
	cmd := &cobra.Command{
		Use:   "push [DIR]",
		Short: "Build, validate and publish a version",
		Long: `Build the image, check it against the contract, and publish it under its version,
with the report, an SBOM and the source commit attached. Prints repository@digest.

A version never changes. Pushing the same content again succeeds and uploads
no layer; other content under a used version is exit 4. An image that has passed
the same checks on this machine is not checked again.`,
		Example: `  oc runtime push
  oc runtime push --repository ghcr.io/acme/reviewer --channel stable
  oc runtime push --strict --sign --key ~/cosign.key
  oc runtime push --version 1.2.0-rc.1 --dry-run`,
		Args:              argumentsAsInUse,
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if options.Options, err = flags.options(cmd, args); err != nil {
				return err
			}
			if checks.target = args; options.Channel != "" && !options.Force {
				a.meetRelease(&checks, options.Project.Release)
			}
			if err := cmp.Or(checks.checkDeep(cmd, nil), checks.checkSkip(cmd), signing.checkSign(cmd)); err != nil {
				return err
			}
			if !cmd.Flags().Changed("repository") {
				options.Repository = registry.Anchor(options.Project.Image.Repository, options.Project.Dir)
			}
			return a.runPush(cmd.Context(), options, &checks, signing)
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&options.Repository, "repository", "", "publish to registry/repo, oci:PATH or local, instead of image.repository")
	cmd.Flags().StringVar(&options.Channel, "channel", "", "then point this channel at the version")
	cmd.Flags().BoolVar(&options.Force, "force", false, forceUsage)
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "build, validate and check the version, but publish nothing")
	cmd.Flags().BoolVar(&checks.skip, "skip-validate", false, "publish without running the checks, and so without a report")
	cmd.Flags().BoolVar(&checks.again, "revalidate", false, "run the checks even if this image has passed them")
	checks.registerStrict(cmd)
	checks.registerDeep(cmd)
	sandboxFlag(cmd, &checks.sandbox)
	signing.registerSign(cmd, "sign the image, and attest its report and SBOM, by running cosign")
	return cmd
}

// meetRelease adds the checks without which the channel would refuse the version.
func (a *app) meetRelease(c *buildCheck, release project.Release) {
	if c.skip {
		return
	}
	if release.Strict && !c.strict {
		c.strict = true
		a.ui.Noticef("checking with --strict, as release.strict asks")
	}
	if release.Deep && !c.deep {
		c.deep = true
		a.ui.Noticef("checking with --deep, as release.deep asks")
	}
}

func (c *buildCheck) checkSkip(cmd *cobra.Command) error {
	for _, flag := range []struct {
		does  string
		given bool
	}{
		{"--deep adds checks", c.deep}, {"--strict tightens the checks", c.strict},
		{"--revalidate repeats the checks", c.again}, {"--sandbox is for the checks", cmd.Flags().Changed("sandbox")},
	} {
		if c.skip && flag.given {
			return problem.New(problem.Local, "%s, and --skip-validate runs none", flag.does).Hint("leave out one of the two")
		}
	}
	return nil
}

func (a *app) runPush(ctx context.Context, options runtimepush.PushOptions, checks *buildCheck, signing signFlags) (err error) {
	options.Gate = registry.NewGate(options.Project, a.environ)
	if options.Signer, err = a.signer(ctx, signing, options.Gate); err != nil {
		return err
	}
	started := time.Now()
	return a.withBuilder(ctx, func(builder *runtimepush.Builder, display *buildDisplay) error {
		checks.passes = builder.Cache
		if checks.skip {
			a.warnOfUnexpanded(options.Project)
		} else {
			options.Validate = func(ctx context.Context, built *runtimepush.Built, failedBefore bool) ([]byte, error) {
				checks.again = checks.again || failedBefore
				display.pause()
				defer display.resume()
				return a.validateBuild(ctx, options.Project, built, checks)
			}
		}
		pushed, err := builder.Push(ctx, options)
		if err != nil {
			return err
		}
		display.pause()
		if a.ui.JSON {
			return a.ui.PrintJSON(pushResult{
				Name: options.Project.Name, Version: options.Project.Version, Digest: pushed.Digest.String(), Reference: pushed.Reference,
				Unchanged: pushed.Unchanged, UploadedBytes: pushed.UploadedBytes, Size: pushed.Built.Size(), DryRun: options.DryRun, Channel: options.Channel,
				Signed: pushed.Signed, ReportReused: checks.reused,
			})
		}
		showPush(a.ui, options, pushed, time.Since(started))
		return nil
	})
}

type pushResult struct {
	Name          string `json:"name"`
	Version       string `json:"version"`
	Digest        string `json:"digest"`
	Reference     string `json:"reference"`
	Unchanged     bool   `json:"unchanged"`
	UploadedBytes int64  `json:"uploaded_bytes"`
	Size          int64  `json:"size"`
	DryRun        bool   `json:"dry_run,omitempty"`
	Channel       string `json:"channel,omitempty"`
	Signed        bool   `json:"signed,omitempty"`
	ReportReused  bool   `json:"report_reused,omitempty"`
}

func showPush(u *ui.UI, options runtimepush.PushOptions, pushed *runtimepush.Pushed, took time.Duration) {
	title, size := runtimeTitle(u, options.Project), humanize.Bytes(uint64(pushed.Built.Size()))
	switch {
	case pushed.Unchanged:
		u.Eprintln(fmt.Sprintf("%s %s is already published with this content", u.ErrStyle.Good("Unchanged:"), title))
	case options.DryRun:
		u.Eprintln(fmt.Sprintf("%s %s (%s) can be published; nothing was uploaded", u.ErrStyle.Good("Dry run:"), title, size))
	default:
		u.Eprintln(fmt.Sprintf("%s %s (%s) in %s; uploaded %s", u.ErrStyle.Good("Published"), title, size,
			phrase.Duration(took), humanize.Bytes(uint64(pushed.UploadedBytes))))
	}
	if pushed.Signed {
		u.Eprintln(u.ErrStyle.Good("Signed") + " with cosign")
	}
	switch channel := u.ErrStyle.Bold(options.Channel); {
	case pushed.Move != nil:
		u.Eprintln(fmt.Sprintf("The channel %s is at %s", channel, pushed.Move.Version))
	case options.Channel != "" && (pushed.Unchanged || options.Gate.Signer != nil):
		u.Eprintln(fmt.Sprintf("The channel %s would be at %s if it takes that version, which a dry run does not try", channel, options.Project.Version))
	case options.Channel != "":
		u.Eprintln(fmt.Sprintf("The channel %s would be at %s", channel, options.Project.Version))
	}
	u.Println(phrase.Safe(pushed.Reference))
}
