// Package proc runs child processes that cannot outlive oc.
//
// Each child runs under a supervisor, which is oc's own executable started
// again. The supervisor holds one end of a pipe. When the other end closes,
// because oc asked or because oc is dead, it kills the child and everything
// that the child started.
package proc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// Spec describes a child process.
type Spec struct {
	// Argv[0] is looked up in Env's PATH, or from Dir if it has a slash.
	Argv []string
	Dir  string
	// Env is the whole environment: nothing is inherited. The last of a name wins.
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// ExtraFiles become descriptors 3 and up.
	ExtraFiles []*os.File
}

// Exit says how a process ended. As an error it completes a sentence that
// starts with the process's name.
type Exit struct {
	Code   int
	Signal syscall.Signal
}

func (e Exit) Error() string {
	if e.Signal != 0 {
		return fmt.Sprintf("was ended by signal %d (%s)", int(e.Signal), e.Signal)
	}
	return fmt.Sprintf("exited with status %d", e.Code)
}

// Process is a running child and its descendants.
type Process struct {
	pid        int
	supervisor *exec.Cmd
	lifeline   *os.File
	done       chan struct{}
	exit       Exit
}

// Start runs the child. If its program does not exist, the error matches
// exec.ErrNotFound or fs.ErrNotExist. The caller must Kill it or await Done.
func Start(spec Spec) (*Process, error) {
	program, err := LookPath(spec.Argv[0], spec.Dir, spec.Env)
	if err != nil {
		return nil, err
	}
	self, err := Self()
	if err != nil {
		return nil, err
	}
	theirLifeline, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	reports, theirReports, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, theirLifeline.Close(), lifeline.Close())
	}
	supervisor := &exec.Cmd{
		Path:       self,
		Args:       append([]string{supervisorName, strconv.Itoa(len(spec.ExtraFiles)), program}, spec.Argv...),
		Dir:        spec.Dir,
		Env:        append([]string{}, spec.Env...), // a nil Env would inherit
		Stdin:      spec.Stdin,
		Stdout:     spec.Stdout,
		Stderr:     spec.Stderr,
		ExtraFiles: slices.Concat(spec.ExtraFiles, []*os.File{theirLifeline, theirReports}),
		// In a session of its own, a child gets neither the terminal nor its Ctrl-C.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
		WaitDelay:   time.Second,
	}
	err = supervisor.Start()
	ClosePipes(theirLifeline, theirReports)
	if err != nil {
		return nil, errors.Join(err, lifeline.Close(), reports.Close())
	}

	decoder := json.NewDecoder(reports)
	var started startReport
	if err = decoder.Decode(&started); err == nil && started.Errno != 0 {
		err = started.Errno
	}
	p := &Process{pid: started.PID, supervisor: supervisor, lifeline: lifeline, done: make(chan struct{})}
	go p.wait(decoder, reports)
	if err != nil {
		p.Kill()
		return nil, &exec.Error{Name: spec.Argv[0], Err: err}
	}
	return p, nil
}

func (p *Process) wait(decoder *json.Decoder, reports *os.File) {
	defer close(p.done)
	if decoder.Decode(&p.exit) != nil && p.pid != 0 {
		// Someone killed the supervisor, so its last duty falls to us.
		send(-p.pid, syscall.SIGKILL)
		p.exit = Exit{Signal: syscall.SIGKILL}
	}
	_ = p.supervisor.Wait() // what counts is the child's exit, which it has reported
	ClosePipes(reports, p.lifeline)
}

// Run runs the child to its end, or kills it when ctx ends. A child that
// fails gives an error of type Exit.
func Run(ctx context.Context, spec Spec) error {
	p, err := Start(spec)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		p.Kill()
		return ctx.Err()
	case <-p.done:
	}
	if p.exit != (Exit{}) {
		return p.exit
	}
	return nil
}

// PID identifies the child, and its process group.
func (p *Process) PID() int { return p.pid }

// Done is closed once the child has ended, its descendants have been killed
// and its output has been written.
func (p *Process) Done() <-chan struct{} { return p.done }

// Exited reports whether Done is closed.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait blocks until Done, and says how the child ended.
func (p *Process) Wait() Exit {
	<-p.done
	return p.exit
}

// Kill ends the child and its descendants, and waits until they are gone. It
// may be called again, and from any goroutine.
func (p *Process) Kill() {
	ClosePipes(p.lifeline)
	<-p.done
}

// ClosePipes closes ends of pipes, which may have been closed before.
func ClosePipes(ends ...io.Closer) {
	for _, end := range ends {
		_ = end.Close() // a pipe has nothing to flush
	}
}

func send(pid int, signal syscall.Signal) {
	_ = syscall.Kill(pid, signal) // the process may be gone already
}
