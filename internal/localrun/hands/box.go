package hands

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/oc-runtime/oc/internal/fsutil"
)

const (
	// DefaultTimeout is the platform's limit for a command that names none.
	DefaultTimeout = time.Minute
	// longestArgument keeps a command well under the kernel's limit for one argument.
	longestArgument = 32 << 10

	exitTimedOut = 124
	exitKilled   = 128 + 9
)

// ErrClosed is the result of a call on a Box that has been closed.
var ErrClosed = errors.New("the sandbox is closed")

// Box is one session's sandbox. It is safe for concurrent use.
type Box struct {
	driver             driver
	workspace, scratch string

	mu      sync.Mutex
	current *sandbox
	closed  bool
}

// Open is cheap: the sandbox starts on first use, and again if it has died.
// Both folders must exist. The first shows as /workspace; the second is for
// this Box alone.
func (p *Plan) Open(workspace, scratch string) *Box {
	return &Box{driver: p.driver, workspace: workspace, scratch: scratch}
}

// Result says how a command ended.
type Result struct {
	ExitCode int
	TimedOut bool
}

// Exec runs a command in a fresh shell in /workspace, and streams its output.
// It kills the command and its children when the timeout passes (zero means
// DefaultTimeout), ctx ends or a writer fails. The two writers are used from
// different goroutines, and never after Exec returns.
func (b *Box) Exec(ctx context.Context, command string, timeout time.Duration, stdout, stderr io.Writer) (Result, error) {
	if strings.ContainsRune(command, 0) {
		return Result{}, errors.New("a command cannot contain a NUL character")
	}
	s, err := b.running(ctx)
	if err != nil {
		return Result{}, err
	}
	if timeout <= 0 {
		timeout = DefaultTimeout
	}
	return s.runFor(ctx, timeout, job{script: s.view().command(command), stdout: stdout, stderr: stderr}.fitted())
}

// Close ends everything in the sandbox, calls in progress included.
func (b *Box) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	if b.current != nil {
		b.current.end(ErrClosed)
	}
	return nil
}

func (b *Box) running(ctx context.Context) (*sandbox, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s, err := b.launched()
	if err != nil {
		return nil, err
	}
	return s, s.awaitReady(ctx)
}

func (b *Box) launched() (*sandbox, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return nil, ErrClosed
	}
	if b.current != nil {
		if b.current.life.Err() == nil {
			return b.current, nil
		}
		b.current.end(errDied)
	}
	launched, err := b.driver.launch(fsutil.RealPath(b.workspace), fsutil.RealPath(b.scratch))
	if err != nil {
		return nil, err
	}
	b.current = attach(launched)
	return b.current, nil
}
