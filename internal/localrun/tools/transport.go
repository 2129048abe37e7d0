package tools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/oc-runtime/oc/internal/contract"
)

const (
	versionHeader = "Mcp-Protocol-Version"
	eventStream   = "text/event-stream"
	serverError   = -32000
)

// protocolVersions are those of production's host, newest first.
func protocolVersions() []string {
	return []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}
}

// transport answers as production's host does where the Go SDK would not. That host is built on the TypeScript SDK.
func (h *Host) transport(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxRequestBytes))
		if err != nil {
			writeError(w, http.StatusRequestEntityTooLarge, nil, serverError, fmt.Sprintf("the request's body exceeds %d bytes, or was cut short", MaxRequestBytes))
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		switch {
		case !h.accepts(w, r, readMessage(body)):
		case r.Method == http.MethodGet:
			h.holdStream(w, r)
		case r.Method == http.MethodDelete: // there is no session to end
		default:
			if turn := h.currentTurn(); turn != nil {
				defer turn.track(r, "a request to the tools")()
			}
			next.ServeHTTP(w, r)
		}
	})
}

// accepts answers a request that production's host would refuse.
func (h *Host) accepts(w http.ResponseWriter, r *http.Request, m message) bool {
	refuse := func(status int, id jsontext.Value, code int, why string) bool {
		// A newer client asks once in its own version, and then falls back.
		if m.method != "server/discover" {
			h.warnf("a request to the tools is refused, as in production: %s", why)
		}
		if m.method == "tools/call" {
			h.turnAway(m, why)
		}
		writeError(w, status, id, code, why)
		return false
	}
	accept, version := strings.Join(r.Header.Values("Accept"), ", "), r.Header.Get(versionHeader)
	// Any version may initialize, since that is how the two agree on one. The Go SDK lacks production's oldest.
	if m.method == "initialize" || version == "2024-10-07" {
		version = ""
		r.Header.Del(versionHeader)
	}
	switch {
	case r.Method == http.MethodGet && !strings.Contains(accept, eventStream):
		return refuse(http.StatusNotAcceptable, nil, serverError, fmt.Sprintf("Accept must name %s, and is %.100q", eventStream, accept))
	case r.Method == http.MethodPost && (!strings.Contains(accept, "application/json") || !strings.Contains(accept, eventStream)):
		return refuse(http.StatusNotAcceptable, nil, serverError, fmt.Sprintf("Accept must name both application/json and %s, and is %.100q", eventStream, accept))
	case m.envelopeFlaw() != "":
		return refuse(http.StatusBadRequest, nil, jsonrpc.CodeParseError, "Invalid JSON-RPC message: "+m.envelopeFlaw())
	case version != "" && !slices.Contains(protocolVersions(), version):
		return refuse(http.StatusBadRequest, nil, serverError,
			fmt.Sprintf("Unsupported protocol version: %.50s (supported versions: %s)", version, strings.Join(protocolVersions(), ", ")))
	case m.paramsFlaw() != "":
		return refuse(http.StatusOK, m.id, jsonrpc.CodeInternalError, m.paramsFlaw())
	}
	return true
}

// turnAway gives an outcome to a call that does not get as far as the SDK.
func (h *Host) turnAway(m message, why string) {
	call := Call{Args: json.RawMessage(m.params["arguments"])}
	_ = contract.Decode(m.params["name"], &call.Tool) // it may be missing
	ended, turn := h.follow(call), h.enter()
	if turn != nil {
		defer turn.running.Done()
	}
	turn.reject(&call, contract.ToolRefused, why)
	ended(call)
}

// holdStream serves the event stream, on which nothing ever comes.
func (h *Host) holdStream(w http.ResponseWriter, r *http.Request) {
	turn := h.currentTurn()
	if turn == nil {
		writeError(w, http.StatusServiceUnavailable, nil, serverError, errBetweenTurns.Error())
		return
	}
	defer turn.track(r, "the tools' event stream")()
	w.Header().Set("Content-Type", eventStream)
	w.Header().Set("Cache-Control", "no-cache")
	_ = http.NewResponseController(w).Flush() // a client that has gone ends the request's context too
	select {
	case <-r.Context().Done():
	case <-turn.closed:
		panic(http.ErrAbortHandler)
	}
}

// track counts a request as open until it is answered, or its client hangs up.
func (t *Turn) track(r *http.Request, what string) (answered func()) {
	t.requests.Store(r.Context(), what)
	return func() { t.requests.Delete(r.Context()) }
}

func writeError(w http.ResponseWriter, status int, id []byte, code int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"jsonrpc": "2.0", "id": json.RawMessage(id), "error": map[string]any{"code": code, "message": message}}) // a client that has gone needs no answer
}
