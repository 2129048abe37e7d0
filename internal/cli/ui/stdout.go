package ui

import (
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Stdout remembers that a result was lost, so that nobody who prints has to.
// It writes nothing after a failure, since a gap is worse than an early end.
type Stdout struct {
	w         io.Writer
	onFailure func()
	failure   atomic.Pointer[error]
}

// NewStdout calls onFailure when a write to w fails.
func NewStdout(w io.Writer, onFailure func()) *Stdout { return &Stdout{w: w, onFailure: onFailure} }

func (s *Stdout) Write(p []byte) (int, error) {
	if err := s.Err(); err != nil {
		return 0, err
	}
	n, err := s.w.Write(p)
	if err != nil {
		s.fail(err)
	}
	return n, err
}

// Err is the first failure, if there was one.
func (s *Stdout) Err() error {
	if err := s.failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (s *Stdout) fail(err error) {
	s.failure.CompareAndSwap(nil, &err)
	s.onFailure()
}

// WatchReader makes stdout fail as soon as its reader has gone, until stop is
// called. A command that may write nothing more would otherwise never find out.
func (u *UI) WatchReader() (stop func()) {
	stdout, watched := u.Out.(*Stdout)
	file, isFile := fileOf(u.Out)
	if !watched || !isFile {
		return func() {}
	}
	return every(100*time.Millisecond, func() {
		// Unless it is asked for something, macOS tells nothing.
		pipe := []unix.PollFd{{Fd: int32(file.Fd()), Events: unix.POLLOUT}}
		if _, err := unix.Poll(pipe, 0); err == nil && pipe[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
			stdout.fail(syscall.EPIPE)
		}
	})
}

// every calls tick on a goroutine of its own, until stop is called.
func every(period time.Duration, tick func()) (stop func()) {
	quit := make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		ticker := time.NewTicker(period)
		defer ticker.Stop()
		for {
			select {
			case <-quit:
				return
			case <-ticker.C:
				tick()
			}
		}
	})
	return sync.OnceFunc(func() {
		close(quit)
		ticking.Wait()
	})
}

func fileOf(stream any) (*os.File, bool) {
	if stdout, ok := stream.(*Stdout); ok {
		stream = stdout.w
	}
	file, ok := stream.(*os.File)
	return file, ok
}
