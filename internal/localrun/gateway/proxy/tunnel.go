package proxy

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"sync"
)

// intercept ends the client's TLS here, and serves the requests inside it.
func (p *Proxy) intercept(w http.ResponseWriter, host string) {
	client, err := accept(w)
	if err != nil {
		return
	}
	defer client.Close()
	defer context.AfterFunc(p.ctx, func() { client.Close() })()

	conn := tls.Server(client, p.tls)
	if err := conn.HandshakeContext(p.ctx); err != nil {
		if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" {
			p.options.Warn("the brain rejected the gateway's certificate for " + host + "; make its HTTP client trust the CA that SSL_CERT_FILE names")
		}
		return
	}
	listener := &oneConn{conn: conn, done: make(chan struct{})}
	server := p.newServer(p.options.Handler)
	server.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			listener.Close() // it cannot fail
		}
	}
	_ = server.Serve(listener) // it ends when the connection has
}

// tunnel passes bytes between the client and an allowed host.
func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	remote, err := p.options.Outbound.dial(r.Context(), r.URL.Host)
	if err != nil {
		unreachable(w, r, err)
		return
	}
	defer remote.Close()
	client, err := accept(w)
	if err == nil {
		p.splice(client, remote)
	}
}

// ServeTunnel leads each connection of l to address, until l or p is closed.
func (p *Proxy) ServeTunnel(l net.Listener, address string) {
	if !p.enter() {
		l.Close()
		return
	}
	go func() {
		defer p.running.Done()
		defer context.AfterFunc(p.ctx, func() { l.Close() })()
		for client, err := l.Accept(); err == nil; client, err = l.Accept() {
			p.running.Go(func() {
				defer client.Close()
				if remote, err := p.options.Outbound.dial(p.ctx, address); err != nil {
					p.options.Warn(fmt.Sprintf("the brain cannot reach %s: %v", address, err))
				} else {
					p.splice(client, remote)
				}
			})
		}
	}()
}

// splice copies both ways, and closes both ends when either does.
func (p *Proxy) splice(client, remote net.Conn) {
	hangUp := func() {
		client.Close()
		remote.Close()
	}
	defer context.AfterFunc(p.ctx, hangUp)()
	var copies sync.WaitGroup
	for _, ends := range [][2]net.Conn{{client, remote}, {remote, client}} {
		copies.Go(func() {
			_, _ = io.Copy(ends[0], ends[1]) // however it ends, both sides see the tunnel close
			hangUp()
		})
	}
	copies.Wait()
}

// forward passes a plain HTTP request to an allowed host.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request) {
	forwarder := httputil.ReverseProxy{
		Rewrite:       func(*httputil.ProxyRequest) {},
		Transport:     p.options.Outbound,
		FlushInterval: -1,
		ErrorHandler:  unreachable,
		ErrorLog:      silent(),
	}
	forwarder.ServeHTTP(w, r)
}

func unreachable(w http.ResponseWriter, r *http.Request, err error) {
	http.Error(w, fmt.Sprintf("cannot reach %s: %v", r.URL.Host, err), http.StatusBadGateway)
}

// accept agrees to a CONNECT request, and takes over its connection.
func accept(w http.ResponseWriter) (net.Conn, error) {
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return nil, err
	}
	if _, err := io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		conn.Close()
		return nil, err
	}
	return bufferedConn{conn, buffered.Reader}, nil
}

// bufferedConn keeps the bytes that were read along with an HTTP header.
type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

// oneConn lets an http.Server serve a connection that is already open.
type oneConn struct {
	conn     net.Conn
	accepted bool
	done     chan struct{}
	closing  sync.Once
}

func (l *oneConn) Accept() (net.Conn, error) {
	if l.accepted {
		<-l.done
		return nil, net.ErrClosed
	}
	l.accepted = true
	return l.conn, nil
}

func (l *oneConn) Close() error {
	l.closing.Do(func() { close(l.done) })
	return nil
}

func (l *oneConn) Addr() net.Addr { return l.conn.LocalAddr() }
