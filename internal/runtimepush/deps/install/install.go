// Package install holds what the installers of all package managers share.
package install

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/scan"
)

// Request says what to install, and for what.
type Request struct {
	Project  *project.Project
	Platform scan.Platform
	// Python is the base's.
	Python scan.Python
	// Cache keeps installs, and the files that are written to go with those that are carried.
	Cache *cache.Cache
	// Environ is the caller's, with the package manager's settings and credentials.
	Environ []string
}

// Libc is the C library to install for.
func (r Request) Libc() string { return cmp.Or(r.Platform.Libc, scan.Glibc) }

// Command is one run of a package manager.
type Command struct {
	// Name is for errors, where the start of Argv would not do.
	Name string
	Argv []string
	Dir  string
	// Env is added to the caller's.
	Env []string
	// Stdout, if set, gets that stream.
	Stdout io.Writer
	// Hint is the next step if it fails.
	Hint string
}

// Run returns the end of what the command wrote, even if it failed.
func (r Request) Run(ctx context.Context, c Command) (string, error) {
	var tail proc.Tail
	err := proc.Run(ctx, proc.Spec{Argv: c.Argv, Dir: c.Dir, Env: slices.Concat(r.Environ, c.Env), Stdout: cmp.Or(c.Stdout, io.Writer(&tail)), Stderr: &tail})
	name, output := cmp.Or(c.Name, strings.Join(c.Argv[:2], " ")), strings.Join(tail.Lines(math.MaxInt), "\n")
	if errors.Is(err, exec.ErrNotFound) {
		return "", problem.New(problem.Local, "cannot install the image's dependencies: %s is not on PATH", c.Argv[0]).
			Hint("install it, or set image.dependencies to none to pack the files as they are")
	}
	// npm only warns of a file that it could not write, and may then exit 0 with the file cut short.
	if strings.Contains(output, " ENOSPC") || strings.Contains(output, "No space left on device") {
		return output, fmt.Errorf("installing the dependencies for %s: %w", r.Platform, &fs.PathError{Op: name + " in", Path: c.Dir, Err: syscall.ENOSPC})
	}
	if exit, ok := errors.AsType[proc.Exit](err); ok {
		err = problem.New(problem.Local, "installing the dependencies for %s: `%s` %w%s", r.Platform, name, exit, tail.Quote(40)).Hint("%s", c.Hint)
	}
	return output, err
}

// Outside is the error for a local dependency that the image has no place for.
func (r Request) Outside(name, source string) error {
	return problem.New(problem.Local, "the dependency %s is in %s, which is outside the project", name, source).
		Hint("set image.context to a folder that holds both, such as .., or depend on a published version")
}

// Relocate makes a text that names files under dir name them under /app.
func Relocate(text []byte, dir string) []byte {
	for _, end := range []string{"/", `"`, "'", "\n"} {
		text = bytes.ReplaceAll(text, []byte(dir+end), []byte(project.AppDir+end))
	}
	if before, found := bytes.CutSuffix(text, []byte(dir)); found {
		return slices.Concat(before, []byte(project.AppDir))
	}
	return text
}
