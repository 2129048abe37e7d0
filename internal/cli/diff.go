package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/compare"
	"github.com/oc-runtime/oc/internal/compare/content"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/play"
	"github.com/oc-runtime/oc/internal/localrun/target"
	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/scenario"
	"github.com/oc-runtime/oc/internal/validate"
)

type diffOptions struct {
	playFlags
	exitCode, markdown, contentOnly, managed bool
}

func newDiffCommand(a *app) *cobra.Command {
	var options diffOptions
	cmd := &cobra.Command{
		Use:   "diff A B",
		Short: "Show what two builds do differently",
		Long: `Play the same scenarios on two builds, each a DIR or a REF, and show what differs:
the system prompt, the tools, the model and its settings, the history, the calls,
the outcome and the tokens. For two images, also list what differs in their content.`,
		Example: `  oc runtime diff local/reviewer:stable .
  oc runtime diff local/reviewer:1.0.0 local/reviewer:1.1.0 --markdown
  oc runtime diff ../main . --exit-code`,
		Args: argumentsAsInUse,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := options.check(cmd); err != nil {
				return err
			}
			if options.markdown && a.ui.JSON {
				return problem.New(problem.Local, "--markdown and --json cannot be used together").Hint("leave out one of them")
			}
			return a.diff(cmd.Context(), [2]string(args), options)
		},
	}
	options.register(cmd, "scenarios/ of B, of A or of this folder; else a built-in one")
	flags := cmd.Flags()
	flags.BoolVar(&options.exitCode, "exit-code", false, "exit with 2 if the behaviour differs")
	flags.BoolVar(&options.markdown, "markdown", false, "print Markdown, for a pull request")
	flags.BoolVar(&options.contentOnly, "content-only", false, "compare two images without running them")
	managedFlag(cmd, &options.managed)
	cmd.MarkFlagsMutuallyExclusive("content-only", "exit-code")
	cmd.MarkFlagsMutuallyExclusive("content-only", "scenarios")
	return cmd
}

func (a *app) diff(ctx context.Context, names [2]string, options diffOptions) error {
	loader, err := a.loader()
	if err != nil {
		return err
	}
	if loader.Cache, err = cache.Open(ctx, loader.Home, a.environ); err != nil {
		return err
	}
	defer loader.Cache.Close() // a cache that cannot shrink fails no run, and the next build warns of it
	var targets [2]*target.Target
	for i, name := range names {
		if targets[i], err = loader.Open(ctx, name); err != nil {
			return err
		}
		defer targets[i].Close()
		if options.contentOnly && targets[i].Image() == nil {
			return problem.New(problem.Local, "--content-only compares two images, and %s is a folder", name).
				Hint("make an image of it with `oc runtime build --output oci:PATH`, or leave out the flag")
		}
	}
	report := &compare.Report{A: names[0], B: names[1], Scenarios: []string{}, Behaviour: []compare.Difference{}, FailOnBoth: []string{}}
	if !options.contentOnly {
		if err := a.compareBehaviour(ctx, loader, targets, report, options); err != nil {
			return err
		}
		if !*report.SameBehaviour && (targets[0].Image() == nil) != (targets[1].Image() == nil) {
			a.ui.Noticef("one build ran on this machine and the other in its image, so what an SDK says of its surroundings, such as the shell, may differ")
		}
	}
	if targets[0].Image() != nil && targets[1].Image() != nil {
		stop := a.spin("comparing the images")
		report.Content, err = content.Compare(ctx, targets[0].Image(), targets[1].Image())
		if stop(); err != nil {
			return err
		}
	}
	if err := a.showDiff(report, options.markdown); err != nil || !options.exitCode || *report.SameBehaviour {
		return err
	}
	return problem.New(problem.Runtime, "%s does not behave as %s does", names[1], names[0]).Hint("if that is meant, leave out --exit-code")
}

func (a *app) compareBehaviour(ctx context.Context, loader target.Loader, targets [2]*target.Target, report *compare.Report, options diffOptions) error {
	env, err := options.env.read(a.environ)
	if err != nil {
		return err
	}
	var scenarios []*scenario.Scenario
	for _, dir := range []string{targets[1].Origin.Dir, targets[0].Origin.Dir, "."} {
		// This folder may be another project's.
		if len(scenarios) == 0 && (dir != "." || targets[0].Project == nil && targets[1].Project == nil) {
			if scenarios, err = scenario.LoadChosen(options.scenarios, dir); err != nil {
				return err
			}
		}
	}
	a.warnOf(scenarios...)
	if len(scenarios) == 0 {
		a.ui.Noticef("there is no scenario, so both play a built-in one")
		scenarios = append(scenarios, compare.BuiltIn())
	}
	builds := [2]compare.Build{{Name: report.A}, {Name: report.B}}
	for i, t := range targets {
		setting, err := loader.Ready(ctx, t, options.sandbox)
		if err != nil {
			return fmt.Errorf("%s: %w", builds[i].Name, err)
		}
		setting.Env, setting.Managed, setting.Manner = env, options.managed, validate.Manner(t.Config.Validate)
		builds[i].Options = play.Options{SessionOptions: localrun.SessionOptions{Runtime: t.Runtime, Setting: setting}, Origin: t.Origin, Home: loader.Home, Timeout: options.timeout}
	}
	defer a.spin("playing " + english.Plural(len(scenarios), "scenario", "") + " on both")()
	return report.Play(ctx, builds, scenarios, cmp.Or(options.parallel, play.DefaultParallel()))
}

func (a *app) showDiff(report *compare.Report, asMarkdown bool) error {
	a.addStepSummary(phrase.Safe(report.Markdown()))
	switch style := a.ui.OutStyle; {
	case a.ui.JSON:
		return a.ui.PrintJSON(report)
	case asMarkdown:
		a.ui.Println(strings.TrimSpace(phrase.Safe(report.Markdown())))
	default:
		for _, section := range report.Sections() {
			a.ui.Println(style.Bold(section.Title) + style.Faint(strings.TrimSuffix(" · "+strings.ReplaceAll(section.Where, "\n", " "), " · ")))
			for _, line := range section.Lines {
				// The bar keeps a line from starting with a brain's own words, which a CI runner might obey.
				a.ui.Println(style.Faint("│ ") + map[byte]ui.Style{'-': style.Warn, '+': style.Good, ' ': phrase.Safe}[line[0]](line))
			}
			a.ui.Println("")
		}
		a.ui.Println(report.Summary() + style.Faint(" · - "+report.A+" · + "+report.B))
	}
	return nil
}
