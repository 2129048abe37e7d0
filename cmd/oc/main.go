// Command oc is the toolchain for OpenComputer's custom runtimes.
package main

import (
	"context"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/oc-runtime/oc/internal/cli"
	"github.com/oc-runtime/oc/internal/cli/ui"
)

// version is set by the linker in a release build.
var version string

func main() {
	// Libraries print through it. net/http quotes what a server sent, which may hold a key.
	log.SetOutput(io.Discard)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// So a write to a closed pipe fails, and oc can clean up. Ignore would pass on to children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	os.Exit(cli.Run(context.Background(), cli.Invocation{
		Args:    os.Args[1:],
		Environ: os.Environ(),
		Streams: ui.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr},
		Signals: signals,
		Version: version,
	}))
}
