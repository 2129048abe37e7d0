package cli

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/dev"
	"github.com/oc-runtime/oc/internal/localrun/feed"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/scenario"
)

// devOptions are the flags of dev and ui.
type devOptions struct {
	dev.Options
	messages []string
	level    contract.Level
	live     bool
	route    dev.Live
	env      envFlags
	fork     string
}

func (o *devOptions) register(a *app, cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&o.messages, "message", "m", nil, "send `TEXT` as a turn; repeat it for several")
	flags.StringVar(&o.Played, "scenario", "", "play the turns in `FILE`, and check what it expects")
	flags.StringVar(&o.Session, "session", "", "continue the session `ID`, or \"last\"")
	flags.StringVar(&o.fork, "fork", "", "go on with a copy of the session `ID`, under this build")
	flags.BoolVar(&o.ShowLog, "log", false, "show the brain's log as it is written")
	o.env.register(cmd)
	flags.StringVar(&o.Workspace, "workspace", "", "copy the files in `DIR` into /workspace")
	flags.DurationVar(&o.StallWarning, "stall-warning", 30*time.Second, "warn when a turn has been silent this long; 0 for never")
	sandboxFlag(cmd, &o.Sandbox)
	levelFlag(cmd, &o.level)
	flags.BoolVar(&o.Lenient, "lenient", false, "have the scripted model only warn of what a provider would refuse, and send each reply whole")
	managedFlag(cmd, &o.Managed)
	flags.BoolVar(&o.live, "live", false, "use a real model; its key stays outside the brain")
	flags.StringVar(&o.route.Provider, "provider", "", "with --live, the provider `NAME`: "+strings.Join(gateway.Providers(), ", ")+" (default: the model's prefix)")
	flags.StringVar(&o.route.URL, "provider-url", "", "with --live, a base `URL` in place of the provider's own")
	flags.StringVar(&o.Record, "record", "", "write the session to `FILE` as a scenario")
	_ = cmd.MarkFlagFilename("record", "yaml", "yml")
	_ = cmd.RegisterFlagCompletionFunc("provider", cobra.FixedCompletions(gateway.Providers(), cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.MarkFlagFilename("scenario", "yaml", "yml")
	_ = cmd.MarkFlagDirname("workspace")
	_ = cmd.RegisterFlagCompletionFunc("session", a.completeSessions)
	_ = cmd.RegisterFlagCompletionFunc("fork", a.completeSessions)
	cmd.MarkFlagsMutuallyExclusive("session", "fork")
}

// complete checks the flags, and fills in the options that follow from them. It returns the turns that they spell out.
func (o *devOptions) complete(a *app, cmd *cobra.Command, args []string) ([]scenario.Turn, error) {
	o.Target = strings.Join(args, "")
	if cmd.Flags().Changed("session") && o.Session == "" {
		return nil, problem.New(problem.Local, "--session is empty").Hint("give a session's ID, or leave the flag out to start one")
	}
	if o.Fork = cmd.Flags().Changed("fork"); o.Fork {
		if o.Session = o.fork; o.fork == "" {
			return nil, problem.New(problem.Local, "--fork is empty").Hint("give the ID of the session to copy")
		}
	}
	o.ShowLog = o.ShowLog || o.level == contract.LevelInternal && !a.ui.JSON
	turns, err := a.turns(o)
	if err != nil {
		return nil, err
	}
	if err := o.checkWorkspace(); err != nil {
		return nil, err
	}
	if o.Env, err = o.env.read(a.environ); err != nil {
		return nil, err
	}
	if o.live && o.Lenient {
		return nil, problem.New(problem.Local, "--lenient is for the scripted model").Hint("leave it out: with --live, the provider decides what it refuses")
	}
	if o.live {
		o.Live = &o.route
	} else if o.route != (dev.Live{}) {
		return nil, problem.New(problem.Local, "--provider and --provider-url need --live").Hint("add --live to call a real model, at its usual price")
	}
	if o.Home, err = a.home(); err != nil {
		return nil, err
	}
	o.Environ, o.Feed = a.environ, feed.New(store.New(o.Home))
	return turns, nil
}

// turns returns the turns that the flags spell out. It takes a scenario's workspace too.
func (a *app) turns(o *devOptions) ([]scenario.Turn, error) {
	switch {
	case o.Played != "" && len(o.messages) > 0:
		return nil, problem.New(problem.Local, "-m and --scenario cannot be used together").Hint("add the message to the scenario's turns")
	case slices.ContainsFunc(o.messages, func(text string) bool { return strings.TrimSpace(text) == "" }):
		return nil, problem.New(problem.Local, "a message is empty").Hint("give -m some text; in single quotes, the shell leaves ! and $ alone")
	case o.Played != "":
		script, err := scenario.Load(o.Played)
		if err != nil {
			return nil, err
		}
		a.warnOf(script)
		o.Workspace = cmp.Or(o.Workspace, script.Workspace)
		return script.Turns, nil
	}
	var turns []scenario.Turn
	for _, text := range o.messages {
		turns = append(turns, scenario.Turn{Input: text})
	}
	return turns, nil
}

func (o devOptions) checkWorkspace() error {
	if o.Workspace == "" {
		return nil
	}
	if info, err := os.Stat(o.Workspace); err != nil || !info.IsDir() {
		return problem.New(problem.Local, "--workspace %s is not a folder", o.Workspace).Hint("name the folder whose files hands should start with")
	}
	return nil
}
