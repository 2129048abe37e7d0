// Package tools is the MCP host: the six tools that the platform offers a brain.
package tools

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/oc-runtime/oc/internal/localrun/hands"
	"github.com/oc-runtime/oc/internal/redact"
)

// MaxRequestBytes caps one MCP request, and so one write.
const MaxRequestBytes = 64 << 20

// Options configure a Host.
type Options struct {
	Hands *hands.Box
	// Enabled names the tools to offer.
	Enabled []string
	// OutputDir keeps the whole of large command output. It is made when needed.
	OutputDir string
	// Secret is masked in results, and Private in what is kept of a command's output.
	Secret  redact.Secret
	Private redact.Set
	// Follow, if set, is told of every call as it arrives, and its result of the outcome.
	Follow func(Call) (ended func(Call))
	// Refused, if set, is told of each call that broke the contract, or came
	// after its turn was aborted.
	Refused func(tool string, reason Refusal)
	// Warn, if set, is told of output that could not be kept, and of a request that production would refuse.
	Warn func(string)
}

// Refusal is why a tool call was not run.
type Refusal string

// Each completes the sentence "the tool was called ...".
const (
	BetweenTurns Refusal = "between turns"
	AfterAsk     Refusal = "after ask"
	AfterAbort   Refusal = "after its turn was aborted"
	Disabled     Refusal = "though agent.tools does not list it"
)

// Host serves the tools on one port for its whole life, but runs them only
// while a Turn is open.
type Host struct {
	options Options
	path    string
	address string
	server  *http.Server
	serving sync.WaitGroup

	mu   sync.Mutex
	turn *Turn
}

// Start listens on a free loopback port.
func Start(options Options) (*Host, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("starting the MCP host: %w", err)
	}
	// Only the brain is told the path, which keeps out web pages, other users and hands.
	h := &Host{options: options, path: "/" + rand.Text() + "/mcp", address: listener.Addr().String()}
	h.server = &http.Server{
		Handler:           h.guard(h.transport(h.mcpHandler())),
		ReadHeaderTimeout: 10 * time.Second,
		ErrorLog:          log.New(io.Discard, "", 0),
		// Turn.Close misses a connection whose last answer is still being finished.
		ConnState: func(conn net.Conn, state http.ConnState) {
			if state == http.StateIdle && h.currentTurn() == nil {
				conn.Close()
			}
		},
		BaseContext: func(l net.Listener) context.Context {
			return context.WithValue(context.Background(), trustedKey{}, l != listener)
		},
	}
	h.ServeTrusted(listener)
	return h, nil
}

type trustedKey struct{}

// Endpoint is the URL for config.mcp_endpoint.
func (h *Host) Endpoint() string { return "http://" + h.address + h.path }

// Address is its host and port.
func (h *Host) Address() string { return h.address }

// ServeTrusted also serves plain /mcp on a listener that only the brain can
// reach, until that or the host is closed.
func (h *Host) ServeTrusted(listener net.Listener) {
	h.serving.Go(func() { _ = h.server.Serve(listener) }) // it ends only when the listener is closed
}

// Close ends the open turn, if any, and stops serving.
func (h *Host) Close() error {
	if turn := h.currentTurn(); turn != nil {
		turn.Close()
	}
	defer h.serving.Wait()
	// A sandbox's listener has been closed by its owner, perhaps a moment ago.
	if err := h.server.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

func (h *Host) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		trusted := r.Context().Value(trustedKey{}) == true && r.URL.Path == "/mcp"
		switch {
		case r.Header.Get("Origin") != "":
			http.Error(w, "web pages cannot use this endpoint", http.StatusForbidden)
		case !trusted && subtle.ConstantTimeCompare([]byte(r.URL.Path), []byte(h.path)) != 1:
			http.Error(w, "not found: use config.mcp_endpoint as it is given", http.StatusNotFound)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (h *Host) mcpHandler() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "oc", Version: "1"}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}}, SupportedProtocolVersions: protocolVersions(),
	})
	h.addTools(server)
	server.AddReceivingMiddleware(h.admit)
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
		Stateless:           true,
		JSONResponse:        true,
		MaxRequestBodyBytes: MaxRequestBytes,
	})
}

func (h *Host) warnf(format string, args ...any) {
	if h.options.Warn != nil {
		h.options.Warn(fmt.Sprintf(format, args...))
	}
}

func (h *Host) currentTurn() *Turn {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.turn
}
