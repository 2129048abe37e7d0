package brain

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
)

// Brain is a brain that oc started and that has answered ready.
type Brain struct {
	*Client
	*Launched
	// FirstHealth is that first ready answer.
	FirstHealth Health

	// startedWith counts its processes at that time.
	startedWith int
	log         proc.Tail
	// masked leads to log, and holds back what may be the start of a secret.
	masked  io.WriteCloser
	release sync.Once
	killed  atomic.Bool
}

// errPortTaken means that another program got to the brain's port first.
var errPortTaken = errors.New("another program is listening on the brain's port")

// Start launches a brain and waits, for as long as the contract allows, until
// it is ready. On failure no process is left, and the error ends with the log.
func Start(ctx context.Context, launcher Launcher, options LaunchOptions) (*Brain, error) {
	const tries = 3
	for try := 1; ; try++ {
		b, err := startOnce(ctx, launcher, options)
		if try == tries || !errors.Is(err, errPortTaken) {
			return b, err
		}
	}
}

func startOnce(ctx context.Context, launcher Launcher, options LaunchOptions) (*Brain, error) {
	b := &Brain{}
	b.masked = options.Private.Writer(io.MultiWriter(&b.log, options.Log))
	options.Log = b.masked
	var err error
	if b.Launched, err = launcher.Launch(ctx, options); err != nil {
		return nil, err
	}
	b.Client = clientAt(b.Launched, b.Port)

	// In a network of its own, nothing else can have the port. Looking would walk the kernel's whole table of sockets.
	if err = b.awaitReady(ctx); err == nil && !launcher.Isolated() {
		err = b.checkOwnsPort()
	}
	if err == nil {
		return b, nil
	}
	b.Kill()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if conn, dialErr := b.Dial(ctx, b.Port); dialErr == nil {
		conn.Close()
		err = strangerError()
	}
	return nil, problem.New(problem.Runtime, "%w%s", err, b.LogTail())
}

// Kill ends the brain and all that it started. It may be called again, and from any goroutine.
func (b *Brain) Kill() {
	if !b.Process.Exited() {
		b.killed.Store(true)
	}
	b.Process.Kill()
	b.release.Do(func() {
		if _ = b.masked.Close(); b.Release != nil { // a log takes every write
			b.Release()
		}
	})
}

// Killed reports whether Kill is what ended the brain.
func (b *Brain) Killed() bool { return b.killed.Load() }

// LogTail returns the end of this process's log, worded to follow an error message.
func (b *Brain) LogTail() string {
	if quote := b.log.Quote(20); quote != "" {
		return "; its log ends:" + quote
	}
	return "; it logged nothing"
}

// Holds reports whether a local TCP address is one of the brain's own sockets.
func (b *Brain) Holds(address netip.AddrPort) bool {
	sockets, _ := b.Process.Sockets() // where they cannot be seen, none counts as the brain's
	return slices.ContainsFunc(sockets, func(socket proc.Socket) bool { return socket.Local == address })
}

// Listeners returns the addresses that the brain listens on. The error is
// errors.ErrUnsupported where that cannot be seen.
func (b *Brain) Listeners() ([]netip.AddrPort, error) {
	sockets, err := b.Process.Sockets()
	var addresses []netip.AddrPort
	for _, socket := range sockets {
		if socket.Listening {
			addresses = append(addresses, socket.Local)
		}
	}
	return addresses, err
}

func (b *Brain) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, contract.StartTimeout)
	defer cancel()
	deadline, _ := ctx.Deadline()
	// Reading the sockets is costly, and most brains are ready before the first look.
	const firstInspection, inspectEvery = time.Second, 250 * time.Millisecond
	var misplaced error
	lastAnswer, inspectAt := "none", time.Now().Add(firstInspection)
	for poll := newPoller(); ; {
		health, err := b.Health(ctx)
		switch {
		case b.Process.Exited():
			return problem.New(problem.Runtime, "the brain %w before it was ready", b.Process.Wait()).
				Hint("the command must stay in the foreground, serving HTTP on 127.0.0.1:$%s; fix what its log shows", contract.EnvBrainPort)
		case err == nil && health.Ready():
			usage, _ := b.Process.Usage() // ExtraProcesses meets the same error
			b.FirstHealth, b.startedWith = health, usage.Processes
			return nil
		case err == nil:
			lastAnswer = fmt.Sprintf("%d %.200s", health.StatusCode, bytes.TrimSpace(health.Body))
		case time.Now().Before(deadline) && ctx.Err() == nil: // a dial can see the deadline before ctx does
			lastAnswer = err.Error()
			if time.Now().After(inspectAt) {
				// A brain may bind one address after another, so it has to be seen twice.
				seenBefore := misplaced != nil
				if misplaced, inspectAt = b.findMisplaced(ctx), time.Now().Add(inspectEvery); misplaced != nil && seenBefore {
					return misplaced
				}
			}
		}
		if poll.wait(ctx) != nil {
			return problem.New(problem.Runtime, "the brain was not ready within %s (last answer: %s)", contract.StartTimeout, lastAnswer).
				Hint(`answer GET /healthz on 127.0.0.1:$%s with 200 and {"status":"ready","contract_version":"1","busy":false}`, contract.EnvBrainPort)
		}
	}
}

// checkOwnsPort keeps turns from going to a server that oc did not start.
func (b *Brain) checkOwnsPort() error {
	listeners, err := b.Listeners()
	if err != nil || slices.ContainsFunc(listeners, func(a netip.AddrPort) bool { return int(a.Port()) == b.Port }) {
		return nil // a system that hides sockets must still run a brain
	}
	return strangerError()
}

func strangerError() error {
	return problem.New(problem.Runtime, "%w", errPortTaken).
		Hint("the server must be `command:` itself or a child of it; check one that runs elsewhere with `oc runtime validate --url`")
}

// findMisplaced names the mistake of a brain that is up, but not where it was told to be.
func (b *Brain) findMisplaced(ctx context.Context) error {
	listeners, _ := b.Listeners() // without them, the error is the general one
	wanted := netip.MustParseAddrPort(loopback(b.Port))
	if slices.Contains(listeners, wanted) {
		return nil
	}
	for _, address := range listeners {
		onLoopback := address.Addr() == wanted.Addr() || address.Addr().IsUnspecified()
		switch samePort := address.Port() == wanted.Port(); {
		case samePort && !onLoopback:
			return problem.New(problem.Runtime, "the brain listens on %s only, not on %s", address, wanted).
				Hint(`bind to "127.0.0.1" itself; "localhost" may mean ::1`)
		case !samePort && onLoopback:
			// Only a ready answer tells the brain's server from, say, a debugger's.
			if health, err := clientAt(b.Launched, int(address.Port())).Health(ctx); err == nil && health.Ready() && health.ContractVersion != "" {
				return problem.New(problem.Runtime, "the brain listens on port %d, not on port %d", address.Port(), b.Port).
					Hint("read the port from $%s, and use %d only if that is not set", contract.EnvBrainPort, contract.DefaultBrainPort)
			}
		}
	}
	return nil
}

// AwaitIdle is the client's, but also ends when the process does.
func (b *Brain) AwaitIdle(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-b.Process.Done():
			cancel(fmt.Errorf("the brain %w", b.Process.Wait()))
		case <-ctx.Done():
		}
	}()
	return b.Client.AwaitIdle(ctx)
}

// ExtraProcesses counts those beyond what the brain had when it was ready. Since they may be
// ending, it waits a while for no more than few to be left. The error is that of Listeners.
func (b *Brain) ExtraProcesses(ctx context.Context, few int) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, contract.CancelGrace)
	defer cancel()
	for poll := newPoller(); ; {
		usage, err := b.Process.Usage()
		if extra := max(0, usage.Processes-b.startedWith); err != nil || extra <= few || poll.wait(ctx) != nil {
			return extra, err
		}
	}
}
