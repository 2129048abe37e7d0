package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/registry"
	"github.com/oc-runtime/oc/internal/runtimepush"
	"github.com/oc-runtime/oc/internal/validate"
)

func newPushCommand(a *app) *cobra.Command {
	var flags buildFlags
	var options runtimepush.PushOptions
	var skipValidate bool
	var checks validateOptions
	cmd := &cobra.Command{
		Use:   "push [DIR]",
		Short: "Build, validate and publish a version",
		Long: `Build the image, check it against the contract, and publish it under its version,
with the report, an SBOM and the source commit attached. Prints repository@digest.

A version never changes. Pushing the same content again succeeds and uploads
nothing; other content under a used version is exit 4.`,
		Example: `  oc runtime push
  oc runtime push --repository ghcr.io/acme/reviewer --channel stable
  oc runtime push --version 1.2.0-rc.1 --dry-run`,
		Args:              argumentsAsInUse,
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := checks.checkDeep(cmd, nil); err != nil {
				return err
			} else if checks.deep && skipValidate {
				return problem.New(problem.Local, "--deep adds checks, and --skip-validate runs none").Hint("leave out one of the two")
			}
			checks.target, options.Deep = args, checks.deep
			if options.Options, err = flags.options(cmd, args); err != nil {
				return err
			}
			if !cmd.Flags().Changed("repository") {
				options.Repository = registry.Anchor(options.Project.Image.Repository, options.Project.Dir)
			}
			return a.runPush(cmd.Context(), options, skipValidate, checks)
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&options.Repository, "repository", "", "publish to registry/repo, oci:PATH or local, instead of image.repository")
	cmd.Flags().StringVar(&options.Channel, "channel", "", "then point this channel at the version")
	cmd.Flags().BoolVar(&options.Force, "force", false, "move the channel even without a passing report")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "build, validate and check the version, but publish nothing")
	cmd.Flags().BoolVar(&skipValidate, "skip-validate", false, "publish without running the checks, and so without a report")
	checks.registerDeep(cmd)
	return cmd
}

func (a *app) runPush(ctx context.Context, options runtimepush.PushOptions, skipValidate bool, checks validateOptions) error {
	started := time.Now()
	return a.withBuilder(ctx, func(builder *runtimepush.Builder, display *buildDisplay) error {
		if skipValidate {
			a.warnOfUnexpanded(options.Project)
		} else {
			options.Validate = func(ctx context.Context, built *runtimepush.Built) ([]byte, error) {
				display.pause()
				defer display.resume()
				return a.validateBuild(ctx, options.Project, built.HostImage(), checks)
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
	switch channel := u.ErrStyle.Bold(options.Channel); {
	case pushed.Move != nil:
		u.Eprintln(fmt.Sprintf("The channel %s is at %s", channel, pushed.Move.Version))
	case options.Channel != "":
		u.Eprintln(fmt.Sprintf("The channel %s would be at %s", channel, options.Project.Version))
	}
	u.Println(phrase.Safe(pushed.Reference))
}

// validateBuild proves a build and returns its report, or fails. image is the
// build for this machine's architecture, or nil if there is none.
func (a *app) validateBuild(ctx context.Context, p *project.Project, image v1.Image, checks validateOptions) ([]byte, error) {
	loader, err := a.loader()
	if err != nil {
		return nil, err
	}
	t, err := loader.Built(ctx, p, image)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	checks.source = p
	report, runErr := a.validateTarget(ctx, loader, t, checks)
	if report == nil {
		return nil, runErr
	}
	a.showBuildReport(report)
	if err := cmp.Or(runErr, a.exportReport(report, "")); err != nil {
		return nil, err
	}
	if err := reportError(report, checks); err != nil {
		failure, command := problem.New(problem.Runtime, "%w, so nothing was published", err), "oc runtime validate"
		if checks.deep {
			command += fmt.Sprint(" --deep --seed=", checks.seed)
		}
		if _, onlySkipped := report.Blocking(); report.Subject == validate.SubjectImage && !onlySkipped {
			failure = failure.Hint("if `%s` passes on the source, the image lacks something or cannot write where the source can; "+
				"to try it, run `oc runtime build --output oci:DIR` and `oc runtime dev oci:DIR:%s`. After a power cut, try `oc runtime cache prune` first", command, p.Version)
		}
		return nil, failure
	}
	return json.Marshal(report.Portable())
}

// showBuildReport leaves stdout to push's own result.
func (a *app) showBuildReport(report *validate.Report) {
	if !a.ui.JSON {
		showBreaches(report, a.ui.ErrStyle, 0, a.ui.Eprintln)
		return
	}
	for _, result := range report.Checks {
		if result.Breached() {
			a.ui.Warnf("%s: %s", result.ID, result.Message)
		}
		for _, failure := range result.Failures {
			a.ui.Noticef("to see %s fail again: %s", result.ID, failure.Replay)
		}
	}
}
