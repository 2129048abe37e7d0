// Package pid1 is the first process in an image's sandbox, and oc's line to it.
//
// That process is oc's own executable. It starts the brain, and makes TCP
// sockets for oc. A socket stays in the network namespace where it was made, so
// oc listens and dials on the sandbox's loopback with no relay in between.
package pid1

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/oc-runtime/oc/internal/proc"
)

// Dir is the folder in the sandbox for oc's own files.
const Dir = "/run/oc"

// programPath is the argv[0] that turns this executable into the first process.
const programPath = Dir + "/oc-pid1"

// lineFD is the socket on which oc sends requests, each a byte.
const lineFD = 3

// The answer to each is an errno, a byte too.
const (
	// wantSocket also gets a descriptor.
	wantSocket byte = iota
	// wantStart starts the Command that is on stdin.
	wantStart
)

// Command is what to run in the sandbox.
type Command struct {
	Argv, Env []string
	Dir       string
}

// As in package proc, an init hook also serves every test binary.
func init() {
	if len(os.Args) == 1 && os.Args[0] == programPath {
		syscall.Exit(run())
	}
}

// run returns the command's exit status. When it does, the kernel kills all else in the sandbox.
func run() int {
	syscall.CloseOnExec(lineFD)
	// What a brain sends to its process group is not meant for this process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	status := make(chan int)
	go func() {
		serve(func(pid int) { status <- reapUntil(pid) })
		status <- 1
	}()
	return <-status
}

// serve answers until oc hangs up.
func serve(await func(pid int)) {
	for request := make([]byte, 1); ; {
		n, err := syscall.Read(lineFD, request)
		switch {
		case errors.Is(err, syscall.EINTR):
		case n <= 0:
			return
		case request[0] == wantStart:
			pid, err := start()
			if answer(err, nil); err == nil {
				go await(pid)
			}
		default:
			fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
			if err != nil {
				answer(err, nil)
				continue
			}
			answer(nil, syscall.UnixRights(fd))
			_ = syscall.Close(fd) // oc has its own copy
		}
	}
}

func answer(err error, rights []byte) {
	errno, isErrno := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		errno = syscall.ENOENT
	case err != nil && !isErrno:
		errno = syscall.EACCES
	}
	_ = syscall.Sendmsg(lineFD, []byte{byte(errno)}, rights, nil, 0) // if oc is gone, the next read says so
}

func start() (pid int, err error) {
	var command Command
	if err := json.NewDecoder(os.Stdin).Decode(&command); err != nil {
		return 0, err
	}
	program, err := proc.LookPath(command.Argv[0], command.Dir, command.Env)
	if err != nil {
		return 0, err
	}
	nothing, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer nothing.Close() // it is only read
	return syscall.ForkExec(program, command.Argv, &syscall.ProcAttr{
		Dir: command.Dir, Env: command.Env, Files: []uintptr{nothing.Fd(), 1, 2}, Sys: &syscall.SysProcAttr{Setpgid: true},
	})
}

// reapUntil collects orphans until the child ends. It gives a signal as a shell does.
func reapUntil(child int) int {
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, 0, nil); {
		case err != nil && !errors.Is(err, syscall.EINTR):
			return 1
		case pid != child:
		case status.Signaled():
			return 128 + int(status.Signal())
		default:
			return status.ExitStatus()
		}
	}
}
