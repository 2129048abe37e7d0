// Command push measures `oc runtime push` against crane and buildah, on the
// dependencies of the claude starter and a real registry. It needs Linux,
// docker-registry, and the tools that it is asked to run.
//
//	.ci/isolated go run ./bench/push
//	.ci/isolated go run ./bench/push -tools oc -scale 10 -rounds 1
//
// Traffic is read from the loopback interface, so run it in a network
// namespace of its own, as above.
//
// With -release it measures the whole command, with its install, build and checks, beside
// the oc of that commit. Go's module cache must have what that commit requires.
//
//	.ci/isolated go run ./bench/push -release 741ea615bf9a7d37f862ff5eab6844672f4cc032
//
// With -managers it measures oc alone, as it installs with each package manager.
// That needs the packages' registries, and so runs outside such a namespace:
//
//	source .ci/env && go run ./bench/push -managers npm-10,pnpm-12,yarn-1,yarn-4-pnp,yarn-4-node-modules,uv,pip
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
)

type settings struct {
	tools, modules, managers, release string
	rounds, scale                     int
}

func main() {
	var s settings
	flag.StringVar(&s.tools, "tools", "oc,crane,buildah", "the tools to run")
	flag.StringVar(&s.modules, "modules", "", "a node_modules to copy, instead of installing the starter's")
	flag.StringVar(&s.managers, "managers", "", "the package managers to measure, instead of the tools")
	flag.StringVar(&s.release, "release", "", "a commit whose oc to measure the whole command against, instead of the tools")
	flag.IntVar(&s.rounds, "rounds", 3, "how many times each tool runs, in turn with the others")
	flag.IntVar(&s.scale, "scale", 1, "how many copies of the dependencies the project has")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := benchmark(ctx, s)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func benchmark(ctx context.Context, s settings) error {
	names := strings.Split(s.tools, ",")
	for _, name := range names {
		if scripts[name] == "" {
			return fmt.Errorf("there is no tool %q; use oc, crane or buildah", name)
		}
	}
	if s.rounds < 1 || s.scale < 1 {
		return fmt.Errorf("-rounds and -scale must be 1 or more, not %d and %d", s.rounds, s.scale)
	}
	work, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work) // it is in the temporary folder
	if s.managers != "" {
		return benchmarkManagers(ctx, work, strings.Split(s.managers, ","))
	}
	if s.release != "" {
		return benchmarkRelease(ctx, work, s)
	}
	if err := prepare(ctx, work, s); err != nil {
		return err
	}
	results := map[string][]round{}
	for i := range s.rounds {
		for _, name := range names {
			fmt.Fprintf(os.Stderr, "round %d: %s\n", i+1, name)
			measured, err := runRound(ctx, work, name)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			results[name] = append(results[name], measured)
		}
	}
	if err := describe(filepath.Join(work, "project")); err != nil {
		return err
	}
	report(names, results)
	return nil
}
