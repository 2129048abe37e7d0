package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun/dev"
	"github.com/oc-runtime/oc/internal/localrun/target"
	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/scenario"
)

func newTestCommand(a *app) *cobra.Command {
	options := validateOptions{scenariosAlone: true}
	var watch bool
	cmd := &cobra.Command{
		Use:   "test [DIR|REF]",
		Short: "Play the project's scenarios, and check what they expect",
		Long: `Play each scenario on a brain of its own, side by side. oc plays the model, so no
key is needed. A scenario that fails keeps its session, with the whole trace.

The exit code is 2 if one fails.`,
		Example: `  oc runtime test
  oc runtime test --watch --only review
  oc runtime test local/reviewer:stable --junit report.xml
  oc runtime test --scenarios scenarios/review.yaml --env-file .env`,
		Args: argumentsAsInUse,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := options.playFlags.check(cmd); err != nil {
				return err
			}
			if watch {
				return a.watchTests(cmd.Context(), args, options)
			}
			return a.validate(cmd.Context(), args, options)
		},
	}
	options.register(cmd, "scenarios/ of DIR, or of this folder for a REF")
	flags := cmd.Flags()
	flags.StringSliceVar(&options.only, "only", nil, "play only the scenarios whose names match `GLOB`; repeat it for several")
	flags.BoolVar(&watch, "watch", false, "play them again whenever a file is saved, until Ctrl-C")
	managedFlag(cmd, &options.managed)
	_ = cmd.RegisterFlagCompletionFunc("only", completeScenarios)
	return cmd
}

func completeScenarios(_ *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	scenarios, _ := scenario.LoadProject(dirArgument(args)) // a shell has no place for an error
	for _, script := range scenarios {
		names = append(names, phrase.Safe(script.Name()))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// watchTests goes on after any failure that a save could fix.
func (a *app) watchTests(ctx context.Context, args []string, options validateOptions) (err error) {
	loader, err := a.loader()
	if err != nil {
		return err
	}
	dir := ""
	if project.Exists(dirArgument(args)) {
		dir = fsutil.RealPath(dirArgument(args))
	} else if _, err := loader.Open(ctx, dirArgument(args)); err != nil {
		return err
	}
	saves, err := dev.WatchSaves(dir, loader.Home, options.junit)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, saves.Close()) }()
	defer a.ui.WatchReader()()

	named := append([]string{cmp.Or(options.scenarios, filepath.Join(dir, scenario.FolderName))}, options.env.files...)
	options.built = saves.Built
	options.loaded = func(t *target.Target, scenarios []*scenario.Scenario) {
		inputs := slices.Clone(named)
		for _, script := range scenarios {
			inputs = append(inputs, script.Workspace)
		}
		if t.Project != nil {
			inputs = append(inputs, t.Project.SkillsDir())
		}
		saves.Follow(inputs...)
	}
	for {
		saves.Follow(named...)
		if err := a.validate(ctx, args, options); err != nil && ctx.Err() == nil {
			a.report(err)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		saves.Ran()
		a.ui.Noticef("waiting for a save; Ctrl-C leaves")
		if err := saves.Await(ctx, func(err error) { a.ui.Warnf("some saved files will go unseen: %v", err) }); err != nil {
			return err
		}
		a.ui.Eprintln("")
	}
}
