// Package brain starts, probes, calls and kills a brain server.
package brain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/tools"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/redact"
)

// LaunchOptions are what a brain is started with. The paths are the host's.
type LaunchOptions struct {
	// Home holds StateDir. Both exist.
	Home, StateDir string
	// Env holds the adapter's variables. They count over the runtime's own.
	Env     []string
	Gateway *gateway.Gateway
	Tools   *tools.Host
	// Log takes the brain's stdout and stderr, with what is Private masked.
	Log     io.Writer
	Private redact.Set
	// DefaultPort leaves out OC_BRAIN_PORT. Only an isolated launcher can.
	DefaultPort bool
}

// Launcher starts a brain's process: from source, or from an image.
type Launcher interface {
	Launch(ctx context.Context, options LaunchOptions) (*Launched, error)
	// Isolated reports whether each brain gets a network namespace of its own.
	Isolated() bool
}

// Launched is a brain's process, which may not be listening yet.
type Launched struct {
	Process *proc.Process
	// Port is where the brain was told to listen.
	Port int
	// Dial connects to a port of the brain's own 127.0.0.1.
	Dial func(ctx context.Context, port int) (net.Conn, error)
	// StateDir and MCPEndpoint are as the brain sees them.
	StateDir, MCPEndpoint string
	// Release, if set, frees what else the launcher made, once the process is gone.
	Release func()
}

// FromSource launches a project's command as a host process.
type FromSource struct {
	Project *project.Project
	// Environ is the caller's. The brain gets only its PATH and locale.
	Environ []string
}

// Isolated implements Launcher.
func (FromSource) Isolated() bool { return false }

// Launch implements Launcher.
func (s FromSource) Launch(_ context.Context, options LaunchOptions) (*Launched, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	process, err := proc.Start(proc.Spec{
		Argv: s.Project.Command, Dir: s.Project.Dir, Env: s.env(options, port), Stdout: options.Log, Stderr: options.Log,
	})
	if err != nil {
		return nil, commandError(s.Project.Command[0], err)
	}
	return &Launched{Process: process, Port: port, Dial: dialLoopback, StateDir: options.StateDir, MCPEndpoint: options.Tools.Endpoint()}, nil
}

func (s FromSource) env(options LaunchOptions, port int) []string {
	env := slices.DeleteFunc(slices.Clone(s.Environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name != "PATH" && name != "LANG" && name != "LANGUAGE" && !strings.HasPrefix(name, "LC_")
	})
	variables := map[string]string{"PATH": proc.Getenv(env, "PATH")}
	maps.Copy(variables, s.Project.Env)
	for name, value := range s.Project.ActivateHere(variables) {
		env = append(env, name+"="+value)
	}
	return Distinct(slices.Concat(env, options.Gateway.Env(), options.Env, []string{"HOME=" + options.Home, contract.EnvBrainPort + "=" + strconv.Itoa(port)}))
}

// Distinct keeps the last value of each variable, since programs disagree on which of two counts.
func Distinct(env []string) []string {
	byName := map[string]string{}
	for _, variable := range env {
		name, _, _ := strings.Cut(variable, "=")
		byName[name] = variable
	}
	return slices.Sorted(maps.Values(byName))
}

func commandError(program string, err error) error {
	notFound := errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist)
	missingFile := errors.As(err, new(*fs.PathError))
	switch {
	case notFound && !missingFile && errors.Is(err, syscall.ENOENT):
		return problem.New(problem.Local, "the interpreter of the brain's command %q was not found", program).
			Hint("check its #! line, and that the file has LF line ends")
	case notFound && strings.ContainsRune(program, ' '):
		return problem.New(problem.Local, "the brain's command %q was not found", program).
			Hint("give each word as an item of `command:`, as in [%s]", strings.Join(strings.Fields(program), ", "))
	case notFound && strings.ContainsRune(program, '/'):
		return problem.New(problem.Local, "the brain's command %q was not found in the project", program).
			Hint("correct `command:` in %s, or add a `build:` that writes that file", project.ConfigName)
	case notFound:
		return problem.New(problem.Local, "the brain's command %q was not found on PATH", program).
			Hint("install it, or correct `command:` in %s; a file of the project needs a slash, as in ./%s", project.ConfigName, program)
	case errors.Is(err, fs.ErrPermission):
		return problem.New(problem.Local, "the brain's command %q is not executable", program).Hint("run chmod +x on it")
	case errors.Is(err, syscall.E2BIG):
		return problem.New(problem.Local, "the brain's `env` or `command` is more than the system lets a program start with").
			Hint("move a long value from %s to a file; Linux takes 128 KB in each", project.ConfigName)
	case errors.Is(err, syscall.ENOEXEC):
		return problem.New(problem.Local, "the brain's command %q is not a program for this machine", program).
			Hint("give a script a #! line; build a binary for $OC_TARGET_OS and $OC_TARGET_ARCH")
	}
	return fmt.Errorf("starting the brain: %w", err)
}

// freePort picks below the range that kernels hand out on their own, so that
// nothing takes the port by chance before the brain has bound it.
func freePort() (int, error) {
	const first, count, tries = 20000, 12000, 100
	var err error
	for range tries {
		port := first + rand.IntN(count)
		var listener net.Listener
		if listener, err = net.Listen("tcp4", loopback(port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("finding a free port for the brain: %w", err)
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

func dialLoopback(ctx context.Context, port int) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp4", loopback(port))
}
