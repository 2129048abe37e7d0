package cli

import (
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/localrun/hands"
	"github.com/oc-runtime/oc/internal/localrun/target"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/validate"
)

// validateOptions say how a target is checked. The zero value runs every check.
type validateOptions struct {
	only    []string
	strict  bool
	sandbox hands.Engine
	// projectDir has the scenarios to run on an image. A target from source has its own.
	projectDir string
	url        string
	timeout    time.Duration
	parallel   int
}

func newValidateCommand(a *app) *cobra.Command {
	var options validateOptions
	var list bool
	var explain, junit string
	cmd := &cobra.Command{
		Use:   "validate [DIR|REF]",
		Short: "Check that a brain keeps the runtime contract",
		Long: `Take a brain through its whole life cycle: turns, tools, cancels, model errors,
crashes and a lost box. oc plays the model, so no key is needed. The project's
scenarios/*.yaml run as further checks.

The exit code is 2 if a "must" check fails.`,
		Example: `  oc runtime validate
  oc runtime validate --strict --junit report.xml
  oc runtime validate --only 'cancel.*'
  oc runtime validate --explain cancel.idle
  oc runtime validate local/reviewer:stable
  oc runtime validate --url http://127.0.0.1:8080`,
		Args: argumentsAsInUse,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case cmd.Flags().Changed("explain"):
				return a.explainCheck(dirArgument(args), explain)
			case list:
				return a.listChecks(dirArgument(args), options.only)
			}
			if err := options.check(cmd); err != nil {
				return err
			}
			return a.validate(cmd.Context(), args, options, junit)
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&options.only, "only", nil, "run only the checks that match `GLOB`, or a group; repeat it for several")
	flags.BoolVar(&options.strict, "strict", false, "also fail on a warning, and on a \"must\" check that was skipped")
	flags.StringVar(&options.url, "url", "", "check the brain that is already running at `URL`")
	flags.StringVar(&junit, "junit", "", "also write the report to `FILE` as JUnit XML")
	flags.BoolVar(&list, "list", false, "list the checks, and run none")
	flags.StringVar(&explain, "explain", "", "show the rule and the fix of the check `ID`")
	flags.DurationVar(&options.timeout, "timeout", validate.DefaultTimeout, "how long each turn may take")
	flags.IntVar(&options.parallel, "parallel", 0, "run at most `N` brains at once (default: by the number of cores)")
	sandboxFlag(cmd, &options.sandbox)
	cmd.MarkFlagsMutuallyExclusive("list", "explain", "url")
	_ = cmd.MarkFlagFilename("junit", "xml")
	_ = cmd.RegisterFlagCompletionFunc("only", completeChecks)
	_ = cmd.RegisterFlagCompletionFunc("explain", completeChecks)
	return cmd
}

func (o validateOptions) check(cmd *cobra.Command) error {
	address, err := url.Parse(o.url)
	switch {
	case o.timeout <= 0:
		return problem.New(problem.Local, "--timeout must be more than zero").Hint("give a duration such as 90s")
	case o.parallel < 0:
		return problem.New(problem.Local, "--parallel cannot be negative").Hint("give 1 to run one brain at a time")
	case !cmd.Flags().Changed("url"):
	case err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" || address.User != nil || address.RawQuery != "":
		return problem.New(problem.Local, "--url is not the plain HTTP address of a brain").Hint("write it as http://127.0.0.1:8080, without /healthz or /turn")
	}
	return nil
}

func (a *app) validate(ctx context.Context, args []string, options validateOptions, junit string) error {
	loader, err := a.loader()
	if err != nil {
		return err
	}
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
	report, err := a.validateTarget(ctx, loader, t, options)
	if err != nil {
		return err
	}
	if a.ui.JSON {
		err = a.ui.PrintJSON(report)
	} else {
		showReport(report, a.ui.OutStyle, a.ui.Width(), a.ui.Println)
	}
	if err == nil {
		err = a.exportReport(report, junit)
	}
	if err != nil {
		return err
	}
	return reportError(report)
}

// validateTarget builds a target if it is source, and checks it, with progress
// on stderr. A report that is not OK is no error: see reportError.
func (a *app) validateTarget(ctx context.Context, loader target.Loader, t *target.Target, options validateOptions) (*validate.Report, error) {
	if t.Project != nil {
		options.projectDir = t.Project.Dir
	}
	plan, err := validate.NewPlan(options.projectDir, options.only, t.Config.Validate)
	if err != nil {
		return nil, err
	}
	run, err := validate.Prepare(ctx, loader, t, options.sandbox, options.url)
	if err != nil {
		return nil, err
	}
	run.Strict, run.Timeout, run.Parallel = options.strict, options.timeout, options.parallel
	progress := &checkProgress{style: a.ui.ErrStyle, checks: plan.Selected}
	run.Decided = progress.decided
	defer a.ui.Live(progress.render)()
	return plan.Run(ctx, run)
}

// reportError is nil for a report that is OK.
func reportError(report *validate.Report) error {
	ids, onlySkipped := report.Blocking()
	switch {
	case report.OK:
		return nil
	case onlySkipped:
		return problem.New(problem.Runtime, "--strict needs every \"must\" check to be made, and these were skipped: %s", strings.Join(ids, ", ")).
			Hint("select the others with --only, or list these under validate.accepted_failures in %s", project.ConfigName)
	}
	return problem.New(problem.Runtime, "%s did not pass %s", report.Name, strings.Join(ids, ", ")).
		Hint("after a fix, `oc runtime validate --only %s` tries that check again", ids[0])
}
