package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/localrun/dev"
	"github.com/oc-runtime/oc/internal/scenario"
)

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
			turns, err := options.complete(a, cmd, args)
			if err != nil {
				return err
			}
			return a.dev(cmd.Context(), options, turns)
		},
	}
	options.register(a, cmd)
	return cmd
}

func (a *app) dev(ctx context.Context, options devOptions, turns []scenario.Turn) (err error) {
	options.Watch = turns == nil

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
