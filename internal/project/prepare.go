package project

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
)

// Target is the system that a build is for, in Go's names.
type Target struct{ OS, Arch string }

// HostTarget is the system that oc runs on.
func HostTarget() Target { return Target{runtime.GOOS, runtime.GOARCH} }

// Preparer runs a project's setup and build commands.
type Preparer struct {
	// Home is OC_HOME, which remembers when setup last ran.
	Home string
	// Environ is the caller's environment. Only these two commands get it.
	Environ []string
	// OnStep, if set, is told of each command before it runs.
	OnStep func(text string)
	// OnSetup, if set, is called when setup is about to run.
	OnSetup func()
}

// Prepare runs setup if what it reads has changed, and then build. Build runs
// every time, so output for another target never outlives the next local run.
//
// If use is not nil, it is called before any other oc may prepare the same
// folder or workspace, and so sees the output of this build and no other.
func (r Preparer) Prepare(ctx context.Context, p *Project, target Target, use func() error) error {
	if p.Setup != "" || p.Build != "" {
		stamp := r.stampOf(p.Dir)
		if err := os.MkdirAll(filepath.Dir(stamp), 0o700); err != nil {
			return err
		}
		lock := flock.New(r.stampOf(p.Root()) + ".lock")
		if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
			return fmt.Errorf("waiting for another build of %s: %w", p.Dir, err)
		}
		defer lock.Close()

		if err := r.setup(ctx, p, stamp); err != nil {
			return err
		}
		err := r.run(ctx, p, "build", p.Build,
			"OC_TARGET_OS="+target.OS, "OC_TARGET_ARCH="+target.Arch, "GOOS="+target.OS, "GOARCH="+target.Arch)
		if err != nil {
			return err
		}
	}
	if use == nil {
		return nil
	}
	return use()
}

func (r Preparer) stampOf(dir string) string {
	return filepath.Join(r.Home, "projects", fmt.Sprintf("%.16x", sha256.Sum256([]byte(dir))))
}

func (r Preparer) setup(ctx context.Context, p *Project, stamp string) error {
	if p.Setup == "" {
		return nil
	}
	inputs, err := p.setupFingerprint()
	if err != nil {
		return err
	}
	if inputs.matches(stamp) {
		return nil
	}
	// A setup that fails halfway may have undone the one before it.
	if err := os.RemoveAll(stamp); err != nil {
		return err
	}
	if r.OnSetup != nil {
		r.OnSetup()
	}
	if err := r.run(ctx, p, "setup", p.Setup); err != nil {
		return err
	}
	if inputs, err = p.setupFingerprint(); err != nil {
		return err
	}
	return os.WriteFile(stamp, []byte(inputs.String()), 0o600)
}

func (r Preparer) run(ctx context.Context, p *Project, name, command string, env ...string) error {
	if command == "" {
		return nil
	}
	if r.OnStep != nil {
		r.OnStep(name + ": " + command)
	}
	var output proc.Tail
	err := proc.Run(ctx, proc.Spec{
		Argv: []string{"/bin/sh", "-c", command}, Dir: p.Dir, Env: slices.Concat(r.Environ, env),
		Stdout: &output, Stderr: &output,
	})
	if exit, ok := errors.AsType[proc.Exit](err); ok {
		return problem.New(problem.Local, "the %s command `%s` %w%s", name, command, exit, output.Quote(30)).
			Hint("fix what it reports, or change `%s:` in %s", name, ConfigName)
	}
	return err
}
