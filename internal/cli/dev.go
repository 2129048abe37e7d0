package cli

import (
	"cmp"
	"context"
	"errors"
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

type devOptions struct {
	dev.Options
	messages []string
	level    contract.Level
	live     bool
	route    dev.Live
	env      envFlags
	fork     string
}

func newDevCommand(a *app) *cobra.Command {
	var options devOptions
	cmd := &cobra.Command{
		Use:   "dev [DIR|REF]",
		Short: "Dry-run turns on a local adapter and sandbox",
		Long: `Run a brain as the platform would, with its tools, deadlines and retries.

Messages come from -m, from --scenario, from lines on stdin, or from a prompt.
Unless you pass --live, the model is scripted: !COMMAND calls bash, ?QUESTION
calls ask, and anything else is said back.`,
		Example: `  oc runtime dev
  oc runtime dev -m '!uname -a' -m '?Which branch?'
  oc runtime dev --scenario scenarios/crash.yaml
  oc runtime dev --session last --workspace ./fixture
  oc runtime dev local/reviewer:stable -m hello
  oc runtime dev local/reviewer:1.1.0 --fork last
  oc runtime dev --managed -m hello
  oc runtime dev --live --record scenarios/review.yaml
  oc runtime dev --live --provider openai-compatible --provider-url http://localhost:11434/v1`,
		Args: argumentsAsInUse,
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Target = strings.Join(args, "")
			if cmd.Flags().Changed("session") && options.Session == "" {
				return problem.New(problem.Local, "--session is empty").Hint("give a session's ID, or leave the flag out to start one")
			}
			if options.Fork = cmd.Flags().Changed("fork"); options.Fork {
				if options.Session = options.fork; options.fork == "" {
					return problem.New(problem.Local, "--fork is empty").Hint("give the ID of the session to copy")
				}
			}
			options.ShowLog = options.ShowLog || options.level == contract.LevelInternal && !a.ui.JSON
			return a.dev(cmd.Context(), options)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&options.messages, "message", "m", nil, "send `TEXT` as a turn; repeat it for several")
	flags.StringVar(&options.Played, "scenario", "", "play the turns in `FILE`, and check what it expects")
	flags.StringVar(&options.Session, "session", "", "continue the session `ID`, or \"last\"")
	flags.StringVar(&options.fork, "fork", "", "go on with a copy of the session `ID`, under this build")
	flags.BoolVar(&options.ShowLog, "log", false, "show the brain's log as it is written")
	options.env.register(cmd)
	flags.StringVar(&options.Workspace, "workspace", "", "copy the files in `DIR` into /workspace")
	flags.DurationVar(&options.StallWarning, "stall-warning", 30*time.Second, "warn when a turn has been silent this long; 0 for never")
	sandboxFlag(cmd, &options.Sandbox)
	levelFlag(cmd, &options.level)
	flags.BoolVar(&options.Lenient, "lenient", false, "have the scripted model only warn of what a provider would refuse, and send each reply whole")
	managedFlag(cmd, &options.Managed)
	flags.BoolVar(&options.live, "live", false, "use a real model; its key stays outside the brain")
	flags.StringVar(&options.route.Provider, "provider", "", "with --live, the provider `NAME`: "+strings.Join(gateway.Providers(), ", ")+" (default: the model's prefix)")
	flags.StringVar(&options.route.URL, "provider-url", "", "with --live, a base `URL` in place of the provider's own")
	flags.StringVar(&options.Record, "record", "", "write the session to `FILE` as a scenario")
	_ = cmd.MarkFlagFilename("record", "yaml", "yml")
	_ = cmd.RegisterFlagCompletionFunc("provider", cobra.FixedCompletions(gateway.Providers(), cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.MarkFlagFilename("scenario", "yaml", "yml")
	_ = cmd.MarkFlagDirname("workspace")
	_ = cmd.RegisterFlagCompletionFunc("session", a.completeSessions)
	_ = cmd.RegisterFlagCompletionFunc("fork", a.completeSessions)
	cmd.MarkFlagsMutuallyExclusive("session", "fork")
	return cmd
}

func (a *app) dev(ctx context.Context, options devOptions) (err error) {
	turns, err := a.turns(&options)
	if err != nil {
		return err
	}
	if err := options.checkWorkspace(); err != nil {
		return err
	}
	if options.Env, err = options.env.read(a.environ); err != nil {
		return err
	}
	if options.live && options.Lenient {
		return problem.New(problem.Local, "--lenient is for the scripted model").Hint("leave it out: with --live, the provider decides what it refuses")
	}
	if options.live {
		options.Live = &options.route
	} else if options.route != (dev.Live{}) {
		return problem.New(problem.Local, "--provider and --provider-url need --live").Hint("add --live to call a real model, at its usual price")
	}
	if options.Home, err = a.home(); err != nil {
		return err
	}
	options.Environ, options.Feed, options.Watch = a.environ, feed.New(store.New(options.Home)), turns == nil

	t := &devTerminal{app: a, options: options.Options, prompting: turns == nil && a.ui.Interactive()}
	t.observer = options.Feed.Observe(t.newView(options.level))
	defer func() { err = errors.Join(err, t.observer.Close()) }()
	if t.driver, err = dev.Open(ctx, options.Options); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.driver.Close()) }()
	if turns == nil {
		return t.converse(ctx)
	}
	for _, message := range options.messages {
		t.warnIfNotText("-m", 1, message)
	}
	for _, turn := range turns {
		if err := t.runUnattended(turn); err != nil {
			return err
		}
	}
	return t.verdict()
}

// turns returns the turns that the flags spell out, or nil if they are to come from stdin. It takes a scenario's workspace too.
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
