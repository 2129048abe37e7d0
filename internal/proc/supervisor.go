package proc

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/signal"
	"strconv"
	"syscall"
)

// supervisorName is the argv[0] that turns this executable into a supervisor.
const supervisorName = "oc-supervisor"

// An init hook, unlike a call from main, also serves every test binary.
func init() {
	if len(os.Args) > 3 && os.Args[0] == supervisorName {
		extraFiles, _ := strconv.Atoi(os.Args[1]) // Start wrote it
		supervise(extraFiles, os.Args[2], os.Args[3:])
		syscall.Exit(0)
	}
}

// startReport is the supervisor's first message. Its second is an Exit.
type startReport struct {
	PID   int
	Errno syscall.Errno
}

func supervise(extraFiles int, program string, argv []string) {
	inherited := make([]uintptr, 3+extraFiles)
	for fd := range inherited {
		inherited[fd] = uintptr(fd)
	}
	lifeline := privateFile(len(inherited))
	reports := json.NewEncoder(privateFile(len(inherited) + 1))

	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	adoptOrphans()
	pid, err := syscall.ForkExec(program, argv, &syscall.ProcAttr{Env: os.Environ(), Files: inherited, Sys: childAttributes()})
	errno, _ := errors.AsType[syscall.Errno](err)
	_ = reports.Encode(startReport{PID: pid, Errno: errno}) // if oc is dead, nobody needs it
	if err != nil {
		return
	}
	// A peer must see end-of-file as soon as the child closes its own copy.
	for fd := range extraFiles {
		_ = syscall.Close(3 + fd) // the child has its own copy
	}

	go func() {
		_, _ = io.Copy(io.Discard, lifeline) // however it ends, oc has let go
		stop <- syscall.SIGHUP
	}()
	go func() {
		<-stop
		send(-pid, syscall.SIGKILL)
		send(pid, syscall.SIGKILL) // in case it left its group
	}()
	exit := reapUntil(pid)
	send(-pid, syscall.SIGKILL)
	killOrphans()
	_ = reports.Encode(exit) // if oc is dead, nobody needs it
}

func privateFile(fd int) *os.File {
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "pipe")
}

// reapUntil collects adopted orphans as they end, until the child itself does.
func reapUntil(child int) Exit {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case err != nil && !errors.Is(err, syscall.EINTR):
			return Exit{Code: -1}
		case pid != child:
		case status.Signaled():
			return Exit{Signal: status.Signal()}
		default:
			return Exit{Code: status.ExitStatus()}
		}
	}
}
