package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/localrun/hands"
	"github.com/oc-runtime/oc/internal/localrun/play"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/scenario"
)

// playFlags are those of each command that runs brains with nobody watching.
type playFlags struct {
	scenarios string
	env       envFlags
	sandbox   hands.Engine
	timeout   time.Duration
	parallel  int
}

func (p *playFlags) register(cmd *cobra.Command, defaultScenarios string) {
	flags := cmd.Flags()
	flags.StringVar(&p.scenarios, "scenarios", "", "play the scenario file or folder at `PATH` (default: "+defaultScenarios+")")
	flags.DurationVar(&p.timeout, "timeout", play.DefaultTimeout, "how long each turn may take")
	flags.IntVar(&p.parallel, "parallel", 0, "run at most `N` brains at once (default: by the number of cores)")
	p.env.register(cmd)
	sandboxFlag(cmd, &p.sandbox)
}

func (p playFlags) check(cmd *cobra.Command) error {
	switch {
	case p.timeout <= 0:
		return problem.New(problem.Local, "--timeout must be more than zero").Hint("give a duration such as 90s")
	case p.parallel < 0:
		return problem.New(problem.Local, "--parallel cannot be negative").Hint("give 1 to run one brain at a time")
	case cmd.Flags().Changed("scenarios") && p.scenarios == "":
		return problem.New(problem.Local, "--scenarios is empty").Hint("give a file or a folder, or leave the flag out")
	}
	return nil
}

func (a *app) warnOf(scenarios ...*scenario.Scenario) {
	for _, script := range scenarios {
		for _, warning := range script.Warnings {
			a.ui.Warnf("%s", warning)
		}
	}
}
