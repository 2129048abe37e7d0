package pid1

import (
	"context"
	"errors"
	"net"
	"os"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// ErrGone means that the sandbox has ended, or never began.
var ErrGone = errors.New("the sandbox has ended")

// Line is oc's end of the socket to a first process. It is safe for concurrent use.
type Line struct {
	mu   sync.Mutex
	conn *net.UnixConn
}

// NewLine also returns the other end, which the first process must get as
// descriptor 3. The caller closes both.
func NewLine() (*Line, *os.File, error) {
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	ours, theirs := os.NewFile(uintptr(fds[0]), "line"), os.NewFile(uintptr(fds[1]), "line")
	defer ours.Close() // conn has its own copy
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return &Line{conn: conn.(*net.UnixConn)}, theirs, nil
}

// Close ends the sandbox.
func (l *Line) Close() error { return l.conn.Close() }

// Start runs the command. If that fails, the error is a syscall.Errno.
func (l *Line) Start() error {
	_, err := l.ask(wantStart)
	return err
}

// Listen listens on a port of the sandbox's 127.0.0.1.
func (l *Line) Listen(ctx context.Context, port int) (net.Listener, error) {
	return (&net.ListenConfig{Control: l.moveInside}).Listen(ctx, "tcp4", Loopback(port))
}

// Dial connects to a port of the sandbox's 127.0.0.1.
func (l *Line) Dial(ctx context.Context, port int) (net.Conn, error) {
	return (&net.Dialer{Control: l.moveInside}).DialContext(ctx, "tcp4", Loopback(port))
}

// Loopback is the address of a port on 127.0.0.1.
func Loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// moveInside swaps a socket that is not yet bound or connected for one of the sandbox's.
func (l *Line) moveInside(_, _ string, socket syscall.RawConn) error {
	rights, err := l.ask(wantSocket)
	if err != nil {
		return err
	}
	messages, err := syscall.ParseSocketControlMessage(rights)
	if err != nil || len(messages) != 1 {
		return syscall.EMFILE // the kernel drops a descriptor that it has no room for
	}
	fds, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		return err
	}
	defer syscall.Close(fds[0]) // the socket gets its own copy
	if err := syscall.SetNonblock(fds[0], true); err != nil {
		return err
	}
	var swapErr error
	err = socket.Control(func(fd uintptr) {
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
		swapErr = unix.Dup2(fds[0], int(fd))
		syscall.CloseOnExec(int(fd))
	})
	return errors.Join(err, swapErr)
}

func (l *Line) ask(request byte) (rights []byte, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	message, rights := []byte{request}, make([]byte, syscall.CmsgSpace(4))
	if _, err := l.conn.Write(message); err != nil {
		return nil, ErrGone
	}
	n, size, _, _, err := l.conn.ReadMsgUnix(message, rights)
	switch {
	case err != nil || n == 0:
		return nil, ErrGone
	case message[0] != 0:
		return nil, syscall.Errno(message[0])
	}
	return rights[:size], nil
}
