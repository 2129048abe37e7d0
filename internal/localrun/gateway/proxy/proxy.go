// Package proxy is the HTTP proxy that a brain's traffic passes through. It
// answers for some hosts itself, tunnels to others, and refuses the rest.
package proxy

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// NoProxy lists the hosts that a brain is to reach without the proxy.
const NoProxy = "localhost,127.0.0.1,::1"

// IsDirect reports whether a host is one of them.
func IsDirect(host string) bool {
	return slices.Contains(strings.Split(NoProxy, ","), strings.ToLower(host))
}

// Options configures a Proxy.
type Options struct {
	// Handler answers the HTTPS requests for Hosts.
	Hosts   []string
	Handler http.Handler
	// Allow lists the hosts to tunnel to, as "host", "host:port" or "*.domain".
	Allow []string
	// Tools is the address of the tools, which production's proxy cannot reach, whatever is allowed here.
	Tools    string
	Outbound *Outbound
	// Vouch, if set, admits a peer that sent no credential.
	Vouch func(peer netip.AddrPort) bool
	// Warn is told of each refusal, in a sentence for the user.
	Warn func(string)
}

// Proxy listens on loopback until it is closed.
type Proxy struct {
	options  Options
	url      *url.URL
	caPEM    []byte
	tls      *tls.Config
	arrivals atomic.Int64

	// ctx ends at Close, and with it every server, tunnel and request.
	ctx     context.Context
	cancel  context.CancelFunc
	mu      sync.Mutex
	running sync.WaitGroup
}

// Start listens on a free port of 127.0.0.1.
func Start(options Options) (*Proxy, error) {
	leaf, caPEM, err := issue(options.Hosts)
	if err != nil {
		return nil, fmt.Errorf("make the gateway's certificate: %w", err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the gateway: %w", err)
	}
	p := &Proxy{
		options: options,
		url:     &url.URL{Scheme: "http", User: url.UserPassword("oc", rand.Text()), Host: listener.Addr().String()},
		caPEM:   caPEM,
		tls:     &tls.Config{Certificates: []tls.Certificate{leaf}, NextProtos: []string{"http/1.1"}, MinVersion: tls.VersionTLS12},
	}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.serve(listener, http.HandlerFunc(p.admit))
	return p, nil
}

// URL is the proxy's address, with its credential.
func (p *Proxy) URL() string { return p.url.String() }

// CA returns the certificate that clients must trust, as PEM.
func (p *Proxy) CA() []byte { return p.caPEM }

// Arrivals counts the proxy requests that were admitted.
func (p *Proxy) Arrivals() int { return int(p.arrivals.Load()) }

// ServeTrusted also serves l, with no credential, until l or p is closed.
func (p *Proxy) ServeTrusted(l net.Listener) { p.serve(l, http.HandlerFunc(p.route)) }

// Close drops every connection, and waits for the handlers to return.
func (p *Proxy) Close() {
	p.mu.Lock()
	p.cancel()
	p.mu.Unlock()
	p.running.Wait()
}

// enter registers work that Close must wait for, unless it is too late.
func (p *Proxy) enter() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return false
	}
	p.running.Add(1)
	return true
}

func (p *Proxy) serve(l net.Listener, handler http.Handler) {
	if !p.enter() {
		l.Close()
		return
	}
	server := p.newServer(handler)
	context.AfterFunc(p.ctx, func() { server.Close() }) // only closing the listener can fail, if its owner already has
	go func() {
		defer p.running.Done()
		_ = server.Serve(l) // it ends only when l or the server is closed
	}()
}

func (p *Proxy) newServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !p.enter() {
				panic(http.ErrAbortHandler)
			}
			defer p.running.Done()
			handler.ServeHTTP(w, r)
		}),
		BaseContext:       func(net.Listener) context.Context { return p.ctx },
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          silent(),
	}
}

func silent() *log.Logger { return log.New(io.Discard, "", 0) }

func (p *Proxy) admit(w http.ResponseWriter, r *http.Request) {
	if !p.hasCredential(r) && !p.isVouchedFor(r) {
		w.Header().Set("Proxy-Authenticate", `Basic realm="oc"`)
		http.Error(w, "send the credential that is in HTTPS_PROXY", http.StatusProxyAuthRequired)
		return
	}
	p.route(w, r)
}

func (p *Proxy) hasCredential(r *http.Request) bool {
	_, sent, _ := strings.Cut(r.Header.Get("Proxy-Authorization"), " ")
	want := base64.StdEncoding.EncodeToString([]byte(p.url.User.String()))
	return subtle.ConstantTimeCompare([]byte(sent), []byte(want)) == 1
}

func (p *Proxy) isVouchedFor(r *http.Request) bool {
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	return err == nil && p.options.Vouch != nil && p.options.Vouch(peer)
}

func (p *Proxy) route(w http.ResponseWriter, r *http.Request) {
	p.arrivals.Add(1)
	connects := r.Method == http.MethodConnect
	host, port := strings.TrimSuffix(strings.ToLower(r.URL.Hostname()), "."), r.URL.Port()
	if port == "" {
		port = "80"
	}
	switch answered, allowed := slices.Contains(p.options.Hosts, host), allows(p.options.Allow, host, port); {
	case host == "":
		http.Error(w, "this is a proxy: name it in HTTPS_PROXY", http.StatusBadRequest)
	case answered && connects && port == "443":
		p.intercept(w, host)
	case answered:
		p.refuse(w, "the brain called %s without a TLS tunnel to port 443, and was refused; use https://%[1]s through CONNECT", host)
	case net.JoinHostPort(host, port) == p.options.Tools, !allowed && IsDirect(host):
		p.refuse(w, "the brain sent a request for %s through the proxy, and was refused; make its HTTP client honour NO_PROXY, or call the tools with no proxy", net.JoinHostPort(host, port))
	case !allowed:
		p.refuse(w, "the brain tried to reach %s, and was refused; to allow it, list it under gateway.allow_hosts in runtime.yaml", host)
	case connects:
		p.tunnel(w, r)
	default:
		p.forward(w, r)
	}
}

func (p *Proxy) refuse(w http.ResponseWriter, format, host string) {
	message := fmt.Sprintf(format, host)
	p.options.Warn(message)
	http.Error(w, message, http.StatusForbidden)
}

func allows(patterns []string, host, port string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		name, onlyPort, _ := strings.Cut(strings.ToLower(pattern), ":")
		suffix, wild := strings.CutPrefix(name, "*")
		return (name == host || wild && strings.HasSuffix(host, suffix)) && (onlyPort == "" || onlyPort == port)
	})
}
