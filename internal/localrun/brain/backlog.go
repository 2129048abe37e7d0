package brain

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"syscall"
	"time"
)

// Backlog tells when a stream's reader has dealt with all that the brain has
// sent. Steps and tool calls arrive on different connections; this is how
// their order is kept. The zero value is ready, and serves one stream.
type Backlog struct {
	// OnRead, if set, is called whenever bytes have come.
	OnRead func()

	conn atomic.Pointer[watchedConn]
}

// Await returns once the reader is waiting for more and nothing is unread, or
// the stream has ended, or ctx has.
func (b *Backlog) Await(ctx context.Context) {
	for conn := b.conn.Load(); conn != nil && ctx.Err() == nil && !conn.drained(); {
		time.Sleep(50 * time.Microsecond)
	}
}

func (b *Backlog) watch(conn net.Conn) net.Conn {
	socket, ok := conn.(syscall.Conn)
	if b == nil || !ok {
		return conn
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return conn
	}
	watched := &watchedConn{Conn: conn, raw: raw, onRead: b.OnRead}
	b.conn.Store(watched)
	return watched
}

type watchedConn struct {
	net.Conn
	raw     syscall.RawConn
	waiting atomic.Bool
	onRead  func()
}

// Read waits for bytes before it takes them, so that they are at every moment
// either in the socket or with a reader that is not waiting.
func (c *watchedConn) Read(p []byte) (int, error) {
	c.waiting.Store(true)
	_ = c.raw.Read(readable) // whatever failed here fails again below
	c.waiting.Store(false)
	n, err := c.Conn.Read(p)
	if n > 0 && c.onRead != nil {
		c.onRead()
	}
	return n, err
}

func (c *watchedConn) drained() bool {
	var unread bool
	if c.raw.Control(func(fd uintptr) { unread = readable(fd) }) != nil {
		return true // closed
	}
	return !unread && c.waiting.Load()
}

func readable(fd uintptr) bool {
	_, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
	return !errors.Is(err, syscall.EAGAIN)
}
