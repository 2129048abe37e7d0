package cli

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"runtime"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/inspector"
	"github.com/oc-runtime/oc/internal/localrun/dev"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/project"
)

func newUICommand(a *app) *cobra.Command {
	var options devOptions
	var port uint16
	var noOpen bool
	cmd := &cobra.Command{
		Use:   "ui [DIR|REF]",
		Short: "See and drive a session in the browser",
		Long: `Open the inspector: talk to the agent, see each model request and tool call, play
the model yourself, and run the checks. It takes dev's flags, and runs until Ctrl-C.
Whoever has the address that it prints can run commands as you.`,
		Example: `  oc runtime ui
  oc runtime ui --session last
  oc runtime ui --scenario scenarios/greeting.yaml
  oc runtime ui local/reviewer:stable --port 7420 --no-open`,
		Args: argumentsAsInUse,
		RunE: func(cmd *cobra.Command, args []string) error {
			turns, err := options.complete(a, cmd, args)
			if err != nil {
				return err
			}
			if err := a.checkNames(cmd.Context(), options.Options); err != nil {
				return err
			}
			options.Watch = true
			return a.serveInspector(cmd.Context(), !noOpen, inspector.Options{
				Dev: options.Options, Turns: turns, Level: options.level, Port: int(port), Arguments: slices.Concat(args, options.env.withoutValues()),
			})
		},
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on the port `N` of 127.0.0.1 (default: a free one)")
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "only print the address, and open no browser")
	options.register(a, cmd)
	return cmd
}

// checkNames refuses a session or a target that does not exist. What a save could mend is for the page to show.
func (a *app) checkNames(ctx context.Context, options dev.Options) error {
	if options.Session != "" {
		if _, err := store.New(options.Home).Resolve(ctx, options.Session); err != nil {
			return err
		}
	}
	if options.Target == "" || project.Exists(options.Target) {
		return nil
	}
	loader, err := a.loader()
	if err != nil {
		return err
	}
	t, err := loader.Open(ctx, options.Target)
	t.Close()
	return err
}

func (a *app) serveInspector(ctx context.Context, open bool, options inspector.Options) (err error) {
	server, err := inspector.Listen(options)
	if err != nil {
		return err
	}
	if a.ui.JSON {
		err = a.ui.PrintJSON(map[string]string{"url": server.URL()})
	} else {
		a.ui.Println(server.URL())
	}
	a.ui.Progressf("the inspector runs at that address until Ctrl-C")
	if open {
		a.openBrowser(server.URL())
	}
	observer := options.Dev.Feed.Observe((&updateView{app: a}).show)
	return errors.Join(err, server.Serve(ctx), observer.Close())
}

// openBrowser starts the one process that oc does not end: the browser is the user's.
func (a *app) openBrowser(address string) {
	opener := map[bool]string{true: "open", false: "xdg-open"}[runtime.GOOS == "darwin"]
	program, err := proc.LookPath(cmp.Or(a.getenv("BROWSER"), opener), ".", a.environ)
	if err == nil {
		browser := &exec.Cmd{Path: program, Args: []string{program, address}, Env: a.environ, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
		if err = browser.Start(); err == nil {
			err = browser.Process.Release()
		}
	}
	if err != nil {
		a.ui.Noticef("no browser was opened, so open the address yourself: %v", err)
	}
}
