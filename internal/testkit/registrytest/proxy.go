package registrytest

import (
	"crypto/tls"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// Fault answers a request in the registry's place. It may pass it on.
type Fault func(w http.ResponseWriter, r *http.Request, registry http.Handler)

// Proxy stands before a registry, notes its requests and injects faults.
type Proxy struct {
	// Host is the proxy's address and port.
	Host string

	mu       sync.Mutex
	fault    Fault
	requests []string
	// busy is held for reading by each request that is being answered.
	busy sync.RWMutex
}

func newProxy(t testing.TB, registry http.Handler, serverTLS *tls.Config) *Proxy {
	p := &Proxy{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.busy.RLock()
		defer p.busy.RUnlock()
		if fault := p.note(r); fault != nil {
			fault(w, r, registry)
		} else {
			registry.ServeHTTP(w, r)
		}
	}))
	server.Config.ErrorLog = silent()
	if server.TLS = serverTLS; serverTLS != nil {
		server.StartTLS()
	} else {
		server.Start()
	}
	t.Cleanup(server.Close)
	p.Host = server.Listener.Addr().String()
	return p
}

func describe(r *http.Request) string { return r.Method + " " + r.URL.RequestURI() }

func (p *Proxy) note(r *http.Request) Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = append(p.requests, describe(r))
	return p.fault
}

// Inject waits for the requests under way, forgets them, and has fault answer
// all later ones. With nil, the registry answers.
func (p *Proxy) Inject(fault Fault) {
	p.busy.Lock()
	defer p.busy.Unlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault, p.requests = fault, nil
}

// Requests returns each "METHOD /path?query" since the last Inject that matches a pattern.
func (p *Proxy) Requests(pattern string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	wanted := regexp.MustCompile(pattern)
	return slices.DeleteFunc(slices.Clone(p.requests), func(request string) bool { return !wanted.MatchString(request) })
}

// Always is a number of times that never runs out.
const Always = 1 << 30

// On limits a fault to the first few requests whose "METHOD /path?query" matches a pattern.
func On(pattern string, times int, fault Fault) Fault {
	wanted := regexp.MustCompile(pattern)
	var seen atomic.Int64
	return func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
		if wanted.MatchString(describe(r)) && seen.Add(1) <= int64(times) {
			fault(w, r, registry)
		} else {
			registry.ServeHTTP(w, r)
		}
	}
}

// Answer is a fault that refuses with a status, a message, and headers in pairs.
func Answer(status int, message string, headers ...string) Fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, r.Body)
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		Refuse(w, status, "DENIED", message)
	}
}

// Refuse writes an error as the distribution API does.
func Refuse(w http.ResponseWriter, status int, code, message string) {
	RefuseInDetail(w, status, code, message, nil)
}

// RefuseInDetail adds a detail, which may be any JSON value.
func RefuseInDetail(w http.ResponseWriter, status int, code, message string, detail any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"errors": []map[string]any{{"code": code, "message": message, "detail": detail}}})
}

// CutRequest is a fault that breaks the connection halfway through a request.
func CutRequest(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = io.CopyN(io.Discard, r.Body, r.ContentLength/2)
	panic(http.ErrAbortHandler)
}

// LoseAnswer is a fault that lets a request take effect, and then breaks the connection.
func LoseAnswer(_ http.ResponseWriter, r *http.Request, registry http.Handler) {
	registry.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// CutAnswer is a fault that breaks the connection halfway through the answer's body.
func CutAnswer(w http.ResponseWriter, r *http.Request, registry http.Handler) {
	whole := httptest.NewRecorder()
	registry.ServeHTTP(whole, r)
	for name, values := range whole.Header() {
		w.Header()[name] = values
	}
	w.WriteHeader(whole.Code)
	_, _ = w.Write(whole.Body.Next(whole.Body.Len() / 2))
	_ = http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}

// Outage is a fault that passes requests on until the nth, gives that one to
// fault, and cuts all that follow. reached reports whether there was an nth.
func Outage(n int, fault Fault) (outage Fault, reached func() bool) {
	var seen atomic.Int64
	return func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
		switch position := int(seen.Add(1)); {
		case position < n:
			registry.ServeHTTP(w, r)
		case position == n:
			fault(w, r, registry)
		default:
			CutRequest(w, r, registry)
		}
	}, func() bool { return int(seen.Load()) >= n }
}
