package hands

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/oc-runtime/oc/internal/problem"
)

//go:embed agent.bash
var agentScript string

const (
	// logLines is how much of an engine's stderr an error quotes.
	logLines = 8
	// startLimit allows for a container engine whose virtual machine is asleep.
	startLimit = time.Minute
)

var errDied = errors.New("the sandbox stopped; the next call starts a new one, with the same /workspace")

// agentArgs are what bash needs to run the agent. Both folders are as the agent sees them.
func agentArgs(pipes, workspace string) []string {
	return []string{"--norc", "-c", agentScript, "oc-hands", pipes, workspace}
}

// An instance is an agent that an engine has launched.
type instance interface {
	// control is the agent's own stdin and stdout.
	control() io.ReadWriter
	// connect makes the FIFOs for one call.
	connect(ctx context.Context, id string, withInput bool) (*port, error)
	view() view
	// kill ends the agent and all that it started, and quotes the engine's stderr.
	kill() (log string)
}

// A port is oc's end of one call's FIFOs.
type port struct {
	stdin          io.WriteCloser
	stdout, stderr io.Reader
	// opened is called once the agent holds the other end.
	opened func()
	close  func()
}

// sandbox speaks to the agent of one instance.
type sandbox struct {
	instance
	life    context.Context
	expire  context.CancelCauseFunc
	killed  func() (log string)
	ready   chan struct{}
	sending sync.Mutex
	// starting holds, by ID, a chan int for each call that awaits its PID.
	starting sync.Map
}

func attach(launched instance) *sandbox {
	s := &sandbox{instance: launched, killed: sync.OnceValue(launched.kill), ready: make(chan struct{})}
	s.life, s.expire = context.WithCancelCause(context.Background())
	go s.listen()
	return s
}

func (s *sandbox) listen() {
	defer s.end(errDied)
	lines := bufio.NewScanner(s.control())
	for lines.Scan() && lines.Text() != "ready" {
		continue // a notice from the engine
	}
	if lines.Text() != "ready" {
		return
	}
	close(s.ready)
	for lines.Scan() {
		id, number, _ := strings.Cut(lines.Text(), " ")
		if pid, err := strconv.Atoi(number); err == nil && pid > 1 {
			if started, ok := s.starting.LoadAndDelete(id); ok {
				started.(chan int) <- pid
			}
		}
	}
}

func (s *sandbox) awaitReady(ctx context.Context) error {
	select {
	case <-s.ready:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-s.life.Done():
	case <-time.After(startLimit):
	}
	log := s.end(errDied)
	if errors.Is(context.Cause(s.life), ErrClosed) {
		return ErrClosed
	}
	return problem.New(problem.Local, "the sandbox did not start%s", log).
		Hint("Run `oc runtime doctor`, or pick another engine with --sandbox.")
}

// send gives the agent a request.
func (s *sandbox) send(verb, id, script string) {
	s.sending.Lock()
	defer s.sending.Unlock()
	_, _ = fmt.Fprintf(s.control(), "%s\x00%s\x00%s\x00", verb, id, script) // a failure means that the agent is dead, which listen finds out
}

// end returns once everything in the sandbox is gone. The first cause is the one that calls report.
func (s *sandbox) end(cause error) (log string) {
	s.expire(cause)
	return s.killed()
}
