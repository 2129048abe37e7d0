package cli

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush"
)

// buildFlags are those that build and push share.
type buildFlags struct {
	platforms   []string
	version     string
	refreshBase bool
}

func (f *buildFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.platforms, "platform", nil, "build for linux/amd64, linux/arm64 or both, instead of image.platforms")
	cmd.Flags().StringVar(&f.version, "version", "", "use this version instead of the one in runtime.yaml")
	cmd.Flags().BoolVar(&f.refreshBase, "refresh-base", false, "look the base image up again, and pin it anew in runtime.lock")
	_ = cmd.RegisterFlagCompletionFunc("platform", cobra.FixedCompletions([]string{"linux/amd64", "linux/arm64"}, cobra.ShellCompDirectiveNoFileComp))
}

// options loads the project, and lets the flags overrule it.
func (f *buildFlags) options(cmd *cobra.Command, args []string) (runtimepush.Options, error) {
	p, err := project.Load(dirArgument(args))
	if err != nil {
		return runtimepush.Options{}, err
	}
	// An empty value is refused, since it is most likely a variable that CI did not set.
	if cmd.Flags().Changed("version") {
		if err := project.CheckVersion(f.version); err != nil {
			return runtimepush.Options{}, err
		}
		p.Version = f.version
	}
	if len(f.platforms) > 0 {
		p.Image.Platforms = f.platforms
	}
	targets, err := project.ParsePlatforms(p.Image.Platforms)
	return runtimepush.Options{Project: p, Targets: targets, RefreshBase: f.refreshBase}, err
}

func newBuildCommand(a *app) *cobra.Command {
	var flags buildFlags
	var outputText string
	cmd := &cobra.Command{
		Use:   "build [DIR]",
		Short: "Build the runtime's image, with no Docker daemon",
		Long: `Run the project's setup and build, and pack the result on its base image.
The same source gives the same digest, which is printed. Without --output the
layers stay in the cache, where the next push finds them.`,
		Example: `  oc runtime build
  oc runtime build --output oci:out --platform linux/amd64,linux/arm64
  oc runtime build --output docker-archive:image.tar && docker load -i image.tar`,
		Args:              argumentsAsInUse,
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := flags.options(cmd, args)
			if err != nil {
				return err
			}
			var output *runtimepush.Output
			if cmd.Flags().Changed("output") {
				if output, err = runtimepush.ParseOutput(outputText, options); err != nil {
					return err
				}
				options.Outputs = []string{output.Path}
			}
			return a.runBuild(cmd.Context(), options, output)
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVarP(&outputText, "output", "o", "", "write the image to oci:PATH or docker-archive:FILE")
	return cmd
}

func (a *app) runBuild(ctx context.Context, options runtimepush.Options, output *runtimepush.Output) error {
	started := time.Now()
	a.warnOfUnexpanded(options.Project)
	return a.withBuilder(ctx, func(builder *runtimepush.Builder, display *buildDisplay) error {
		built, err := builder.Build(ctx, options)
		if err != nil {
			return err
		}
		var written string
		if output != nil {
			written = output.String()
			display.Step("writing " + written)
			if err := output.Write(ctx, built); err != nil {
				return err
			}
		}
		display.pause()
		if a.ui.JSON {
			return a.ui.PrintJSON(newBuildResult(built, written))
		}
		showLayers(a.ui, built)
		a.ui.Eprintln(fmt.Sprintf("%s %s: %s in %s", a.ui.ErrStyle.Good("Built"), runtimeTitle(a.ui, options.Project),
			humanize.Bytes(uint64(built.Size())), phrase.Duration(time.Since(started))))
		a.ui.Println(built.Digest.String())
		return nil
	})
}

// warnOfUnexpanded is for a build that is not run, since a run warns too.
func (a *app) warnOfUnexpanded(p *project.Project) {
	for _, warning := range p.Unexpanded() {
		a.ui.Warnf("%s", warning)
	}
}

// withBuilder keeps the cache open, and progress on the screen, while use runs.
func (a *app) withBuilder(ctx context.Context, use func(*runtimepush.Builder, *buildDisplay) error) error {
	// At the default pace a large build takes about twice the memory. Reusing gzip's buffers saves too little of that.
	defer debug.SetGCPercent(debug.SetGCPercent(20))
	home, err := a.home()
	if err != nil {
		return err
	}
	layers, err := cache.Open(ctx, home, a.environ)
	if err != nil {
		return err
	}
	defer func() {
		if err := layers.Close(); err != nil {
			a.ui.Warnf("the build cache could not be tidied: %v", err)
		}
	}()
	display := &buildDisplay{ui: a.ui}
	display.resume()
	defer display.pause()
	preparer := project.Preparer{Home: home, Environ: a.environ, OnStep: display.Step}
	return use(&runtimepush.Builder{Cache: layers, Registry: a.registryClientIn(home), Preparer: preparer, Observer: display}, display)
}

type buildResult struct {
	Digest string              `json:"digest"`
	Size   int64               `json:"size"`
	Layers []runtimepush.Layer `json:"layers"`
	// Platforms maps each platform to the digest of its own image.
	Platforms map[string]string `json:"platforms"`
	Output    string            `json:"output,omitempty"`
}

func newBuildResult(built *runtimepush.Built, output string) buildResult {
	result := buildResult{Digest: built.Digest.String(), Size: built.Size(), Layers: built.Layers(), Platforms: map[string]string{}, Output: output}
	for _, image := range built.Images {
		result.Platforms[image.Target.OS+"/"+image.Target.Arch] = image.Digest.String()
	}
	return result
}

func showLayers(u *ui.UI, built *runtimepush.Built) {
	for _, image := range built.Images {
		u.Eprintln(u.ErrStyle.Bold(image.Target.OS + "/" + image.Target.Arch))
		for _, layer := range image.Layers {
			state := u.ErrStyle.Accent("new   ")
			if layer.Cached {
				state = u.ErrStyle.Faint("cached")
			}
			u.Eprintln(fmt.Sprintf("  %s %8s  %s", state, humanize.Bytes(uint64(layer.Size)), phrase.Safe(layer.Name)))
		}
	}
}

func runtimeTitle(u *ui.UI, p *project.Project) string {
	return u.ErrStyle.Bold(p.Name + " " + p.Version)
}
