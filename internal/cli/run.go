// Package cli is oc's command line: flags in, rendering out. Nothing outside
// it prints.
package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
)

// Exit codes.
const (
	exitOK          = 0
	exitLocal       = 1
	exitRuntime     = 2
	exitRefused     = 3
	exitConflict    = 4
	exitTransient   = 5
	exitInterrupted = 130
	// exitNoReader is what a shell shows for a program that SIGPIPE has ended.
	exitNoReader = 141
)

// Invocation is everything that one run of oc takes from its process.
type Invocation struct {
	Args    []string
	Environ []string
	Streams ui.Streams
	// Signals are the ones that ask oc to stop.
	Signals <-chan os.Signal
	// Version is stamped by a release build, and otherwise empty.
	Version string
}

// Run carries out a command, reports its failure, and returns the exit code.
// The caller must then exit, which ends a command that signals could not.
func Run(ctx context.Context, in Invocation) int {
	a := &app{environ: in.Environ, version: in.Version, interrupts: &interrupts{}}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	exit := make(chan int, 1)
	go func() { exit <- a.execute(ctx, in, ui.NewStdout(in.Streams.Out, cancel)) }()
	code, ended := a.interrupts.await(exit, in.Signals, cancel)
	if !ended {
		proc.EndAll()
	}
	return code
}

func (a *app) execute(ctx context.Context, in Invocation, stdout *ui.Stdout) int {
	in.Streams.Out = stdout
	var options ui.Options
	root := newRootCommand(a, &options)
	root.SetArgs(append([]string{}, in.Args...)) // cobra takes nil to mean os.Args
	root.SetIn(in.Streams.In)
	root.SetOut(in.Streams.Out)
	root.SetErr(in.Streams.Err)

	openUI := func() {
		options.NoColor = options.NoColor || a.getenv("NO_COLOR") != ""
		options.Dumb = a.getenv("TERM") == "dumb"
		a.ui = ui.New(in.Streams, options)
	}
	root.PersistentPreRun = func(*cobra.Command, []string) { openUI() }

	command, err := root.ExecuteContextC(ctx)
	if errors.Is(stdout.Err(), syscall.EPIPE) {
		return exitNoReader
	}
	if err == nil && stdout.Err() == nil {
		return exitOK
	}
	if a.ui == nil {
		// The command line was refused, perhaps before these flags were reached.
		options.JSON = options.JSON || slices.Contains(in.Args, "--json")
		options.NoColor = options.NoColor || slices.Contains(in.Args, "--no-color")
		openUI()
		if err != nil && problem.HintOf(err) == "" {
			err = problem.New(problem.Local, "%w", err).Hint("see `%s --help`", command.CommandPath())
		}
	}
	if lost := stdout.Err(); lost != nil {
		a.ui.Error("the output is incomplete: "+lost.Error(), "free some space where stdout goes, or send it elsewhere; what the command had done by then stays done", exitLocal)
		return exitLocal
	}
	if ctx.Err() != nil || errors.Is(err, context.Canceled) {
		a.ui.Error("interrupted", "", exitInterrupted)
		return exitInterrupted
	}
	return a.report(err)
}

// report shows an error, and returns the exit code that goes with it.
func (a *app) report(err error) int {
	code := map[problem.Kind]int{
		problem.Local:     exitLocal,
		problem.Runtime:   exitRuntime,
		problem.Refused:   exitRefused,
		problem.Conflict:  exitConflict,
		problem.Transient: exitTransient,
	}[problem.KindOf(err)]
	a.ui.Error(err.Error(), problem.HintOf(err), code)
	return code
}
