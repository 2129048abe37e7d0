//go:build !linux

package proc

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"
)

// Self returns a path that starts this executable again.
func Self() (string, error) { return os.Executable() }

// Without a subreaper, the child's process group is all that can be killed.
func adoptOrphans() {}

func killOrphans() {}

// EndAll needs Linux's /proc. Here, the children end a moment after oc.
func EndAll() {}

func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// Sockets needs Linux's /proc.
func (p *Process) Sockets() ([]Socket, error) { return nil, errors.ErrUnsupported }

// Usage needs Linux's /proc.
func (p *Process) Usage() (Usage, error) { return Usage{}, errors.ErrUnsupported }

// AwaitRest cannot see what the child does without Linux's /proc, so it gives it a moment.
func (p *Process) AwaitRest(context.Context) { time.Sleep(50 * time.Millisecond) }
