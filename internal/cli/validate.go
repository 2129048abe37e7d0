package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/localrun/target"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/scenario"
	"github.com/oc-runtime/oc/internal/validate"
)

// validateOptions say how a target is checked. The zero value runs every check.
type validateOptions struct {
	playFlags
	deepFlags
	attachFlags
	only            []string
	strict, managed bool
	// scenariosAlone leaves out the built-in checks, as test does.
	scenariosAlone bool
	// source is the project that an image has just been built from.
	source     *project.Project
	url, junit string
	// target is the DIR or REF that the user gave, if any.
	target []string
	// loaded and built, if set, follow the reading of the scenarios, and the build.
	loaded func(*target.Target, []*scenario.Scenario)
	built  func()
}

func (o *validateOptions) register(cmd *cobra.Command, defaultScenarios string) {
	o.playFlags.register(cmd, defaultScenarios)
	cmd.Flags().StringVar(&o.junit, "junit", "", "also write the report to `FILE` as JUnit XML")
	_ = cmd.MarkFlagFilename("junit", "xml")
}

func (o *validateOptions) registerStrict(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.strict, "strict", false, "also fail on a warning, and on a \"must\" check that was skipped")
}

func newValidateCommand(a *app) *cobra.Command {
	var options validateOptions
	var list bool
	var explain string
	cmd := &cobra.Command{
		Use:   "validate [DIR|REF]",
		Short: "Check that a brain keeps the runtime contract",
		Long: `Take a brain through its whole life cycle: turns, tools, cancels, model errors,
crashes and a lost box. oc plays the model, so no key is needed. The project's
scenarios/*.yaml run as further checks.

--deep also stages a crash, a lost box and a cancel at every point of a turn,
runs a command of 65 s and a long session, and saves each failure as a scenario.

The exit code is 2 if a "must" check fails.`,
		Example: `  oc runtime validate
  oc runtime validate --strict --junit report.xml
  oc runtime validate --deep
  oc runtime validate --only 'cancel.*'
  oc runtime validate --explain cancel.idle
  oc runtime validate local/reviewer:stable --attach
  oc runtime validate --url http://127.0.0.1:8080`,
		Args: argumentsAsInUse,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case cmd.Flags().Changed("explain"):
				return a.explainCheck(dirArgument(args), explain, options.playFlags)
			case list:
				return a.listChecks(dirArgument(args), options)
			}
			if err := options.check(cmd); err != nil {
				return err
			}
			return a.validate(cmd.Context(), args, options)
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&options.only, "only", nil, "run only the checks that match `GLOB`, or a group; repeat it for several")
	options.registerStrict(cmd)
	flags.StringVar(&options.url, "url", "", "check the brain that is already running at `URL`")
	flags.BoolVar(&list, "list", false, "list the checks, and run none")
	flags.StringVar(&explain, "explain", "", "show the rule and the fix of the check `ID`")
	options.register(cmd, "scenarios/ of DIR")
	options.registerDeep(cmd)
	options.registerAttach(cmd)
	cmd.MarkFlagsMutuallyExclusive("url", "env")
	cmd.MarkFlagsMutuallyExclusive("url", "env-file")
	cmd.MarkFlagsMutuallyExclusive("list", "explain", "url")
	_ = cmd.RegisterFlagCompletionFunc("only", completeChecks)
	_ = cmd.RegisterFlagCompletionFunc("explain", completeChecks)
	return cmd
}

func (o validateOptions) check(cmd *cobra.Command) error {
	address, err := url.Parse(o.url)
	switch {
	case !cmd.Flags().Changed("url"):
	case o.deep || validate.NamesDeep(o.only):
		return problem.New(problem.Local, "the deep checks kill and restart the brain, which oc cannot do with --url").Hint("give the project's folder or its image instead")
	case err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" || address.User != nil || address.RawQuery != "":
		return problem.New(problem.Local, "--url is not the plain HTTP address of a brain").Hint("write it as http://127.0.0.1:8080, without /healthz or /turn")
	}
	return cmp.Or(o.playFlags.check(cmd), o.checkDeep(cmd, o.only), o.checkAttach(cmd))
}

func (a *app) validate(ctx context.Context, args []string, options validateOptions) error {
	loader, err := a.loader()
	if err != nil {
		return err
	}
	options.target = args
	var t *target.Target
	if options.url != "" {
		t, err = target.Running(strings.Join(args, ""))
	} else {
		t, err = loader.Open(ctx, dirArgument(args))
	}
	if err != nil {
		return err
	}
	defer t.Close()
	attach, err := a.attacher(ctx, t, options)
	if err != nil {
		return err
	}
	plan, run, err := a.prepareChecks(ctx, loader, t, options)
	if err != nil {
		return err
	}
	report, runErr := a.runChecks(ctx, plan, run)
	if report == nil {
		return runErr
	}
	if a.ui.JSON {
		err = a.ui.PrintJSON(report)
	} else {
		showReport(report, a.ui.OutStyle, a.ui.Width(), a.ui.Println)
	}
	if err == nil {
		err = a.exportReport(report, options.junit)
	}
	if err == nil && runErr == nil {
		err = attach(report)
	}
	return cmp.Or(runErr, err, reportError(report, options))
}

// prepareChecks chooses the checks, and builds or unpacks the target.
func (a *app) prepareChecks(ctx context.Context, loader target.Loader, t *target.Target, options validateOptions) (*validate.Plan, validate.Options, error) {
	env, err := options.env.read(a.environ)
	if err != nil {
		return nil, validate.Options{}, err
	}
	return validate.Job{
		Scenarios: options.scenarios, ScenariosAlone: options.scenariosAlone, Deep: options.deep, Only: options.only, Arguments: options.sameBrain(),
		Source: options.source, Sandbox: options.sandbox, URL: options.url, Env: env, Strict: options.strict, Managed: options.managed,
		Timeout: options.timeout, Budget: options.budget, Parallel: options.parallel, Seed: options.seed, Loaded: options.loaded, Built: options.built,
	}.Prepare(ctx, loader, t)
}

// runChecks shows its progress on stderr. A report that is not OK is no error: see reportError. An interrupted run may give both.
func (a *app) runChecks(ctx context.Context, plan *validate.Plan, run validate.Options) (*validate.Report, error) {
	progress := &checkProgress{style: a.ui.ErrStyle, checks: plan.Selected}
	run.Decided = progress.decided
	if plan.Deep() {
		progress.deep = &deepProgress{checks: progress}
		run.Searched, run.SlowCommandBegan = progress.deep.searched, progress.deep.slowCommandBegan
		defer a.ui.Periodically(progress.deep.String)()
	}
	defer a.ui.Live(progress.render)()
	report, err := plan.Run(ctx, run)
	if build := describeBuild(a.version); report != nil {
		report.Provenance = validate.Provenance{OC: build.Version, Platform: build.Platform, Sandbox: run.Hands.Engine, CheckedAt: time.Now().UTC().Truncate(time.Millisecond)}
	}
	return report, err
}

// sameBrain is the arguments that a command in a hint needs, to run the brain that this one ran.
func (o validateOptions) sameBrain() []string {
	arguments := slices.Concat(o.target, o.env.withoutValues())
	if o.managed {
		arguments = append(arguments, "--managed")
	}
	return arguments
}

// reportError is nil for a report that is OK.
func reportError(report *validate.Report, options validateOptions) error {
	ids, onlySkipped := report.Blocking()
	switch {
	case report.OK:
		return nil
	case onlySkipped && report.Deep != nil && report.Deep.Left > 0:
		return problem.New(problem.Runtime, "the search for faults ran out of time after %s, so these are not a pass: %s", english.Plural(report.Deep.Runs, "run", ""), strings.Join(ids, ", ")).
			Hint("give it longer with --budget, or fewer turns with --scenarios")
	case onlySkipped && !report.Strict:
		return problem.New(problem.Runtime, "these checks could not be finished, so they are not a pass: %s", strings.Join(ids, ", ")).
			Hint("mend the turn that the report names, or list these under validate.accepted_failures in %s", project.ConfigName)
	case onlySkipped:
		return problem.New(problem.Runtime, "--strict needs every \"must\" check to be made, and these were skipped: %s", strings.Join(ids, ", ")).
			Hint("select the others with --only, or list these under validate.accepted_failures in %s", project.ConfigName)
	}
	again := options.sameBrain()
	if options.scenarios != "" {
		again = append(again, "--scenarios", options.scenarios)
	}
	first := ids[0]
	// Without the search, model.request would not see what that has provoked.
	if i := slices.IndexFunc(ids, func(id string) bool { return validate.Group(id) == validate.DeepGroup }); i == 0 || i > 0 && first == "model.request" {
		if first = ids[i]; options.seed != validate.DefaultSeed {
			again = append(again, fmt.Sprint("--seed=", options.seed))
		}
	}
	if options.url != "" {
		again = append(again, "--url", options.url)
	}
	return problem.New(problem.Runtime, "%s did not pass %s", report.Name, strings.Join(ids, ", ")).
		Hint("after a fix, `oc runtime %s %s` tries that check again", report.Command, shellquote.Join(append(again, "--only", first)...))
}
