package hands

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/oc-runtime/oc/internal/proc"
)

// stopLimit is how long a job may take to die before the whole sandbox does.
const stopLimit = 5 * time.Second

var errTimedOut = errors.New("timed out")

// A job is a bash script and its streams. Without stdin, it reads /dev/null.
type job struct {
	script         string
	stdin          io.Reader
	stdout, stderr io.Writer
}

// fitted passes a script that is too long for an argument through stdin.
func (j job) fitted() job {
	if len(j.script) > longestArgument {
		j.script, j.stdin = `eval "$(cat)" </dev/null`, strings.NewReader(j.script)
	}
	return j
}

func (s *sandbox) runFor(ctx context.Context, timeout time.Duration, j job) (Result, error) {
	code, err := s.run(ctx, time.After(timeout), j)
	if errors.Is(err, errTimedOut) {
		return Result{ExitCode: exitTimedOut, TimedOut: true}, nil
	}
	return Result{ExitCode: code}, err
}

// run returns when the script has ended and its output has been copied.
func (s *sandbox) run(ctx context.Context, timeout <-chan time.Time, j job) (code int, err error) {
	id := rand.Text()
	p, err := s.connect(ctx, id, j.stdin != nil)
	if err != nil {
		if s.life.Err() != nil {
			err = context.Cause(s.life)
		}
		return 0, err
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	output := copyOutput(p, id, j, abort)
	pid, err := s.start(id, p, j)
	if err == nil {
		select {
		case <-output.done:
			err = context.Cause(ctx)
		case <-s.life.Done():
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-timeout:
			err = errTimedOut
		}
		s.stop(pid, output)
	}
	if s.life.Err() != nil {
		s.killed()
		p.close()
	}
	<-output.done
	if err == nil && (!output.marked || output.code == exitKilled) {
		// Either the script killed itself, or it went down with the sandbox.
		return exitKilled, context.Cause(s.life)
	}
	return output.code, err
}

// start returns the script's process group. It does not heed cancellation,
// since a script cannot be stopped until that is known.
func (s *sandbox) start(id string, p *port, j job) (int, error) {
	started := make(chan int, 1)
	s.starting.Store(id, started)
	defer s.starting.Delete(id)
	stuck := time.AfterFunc(2*stopLimit, func() { s.end(errDied) })
	defer stuck.Stop()
	if j.stdin == nil {
		s.send("run", id, j.script)
	} else {
		s.send("feed", id, j.script)
	}
	select {
	case <-s.life.Done():
		return 0, context.Cause(s.life)
	case pid := <-started:
		p.opened()
		if j.stdin != nil {
			go func() {
				_, _ = io.Copy(p.stdin, j.stdin) // a script need not read all of it
				proc.ClosePipes(p.stdin)
			}()
		}
		return pid, nil
	}
}

// stop kills a job, unless it has ended by itself.
func (s *sandbox) stop(pid int, output *jobOutput) {
	select {
	case <-output.done:
		if output.marked {
			return
		}
	default:
	}
	stuck := time.AfterFunc(stopLimit, func() { s.end(errDied) })
	defer stuck.Stop()
	s.send("stop", strconv.Itoa(pid), "")
	select {
	case <-output.done:
	case <-s.life.Done():
	}
}
