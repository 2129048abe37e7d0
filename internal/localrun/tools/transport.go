package tools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

const (
	versionHeader = "Mcp-Protocol-Version"
	eventStream   = "text/event-stream"
)

// protocolVersions are those of production's host, newest first.
func protocolVersions() []string {
	return []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}
}

// transport answers as production's host does where the Go SDK would not. That host is built on the TypeScript SDK.
func (h *Host) transport(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		accept := strings.Join(r.Header.Values("Accept"), ", ")
		switch {
		case r.Method == http.MethodGet && !strings.Contains(accept, eventStream):
			refuseRequest(w, http.StatusNotAcceptable, "Not Acceptable: Accept must name "+eventStream)
		case r.Method == http.MethodPost && (!strings.Contains(accept, "application/json") || !strings.Contains(accept, eventStream)):
			h.warnf("a request to the tools has Accept: %.100q, and gets 406 as in production; name both application/json and %s", accept, eventStream)
			refuseRequest(w, http.StatusNotAcceptable, "Not Acceptable: Accept must name both application/json and "+eventStream)
		case !h.checkVersion(r):
			refuseRequest(w, http.StatusBadRequest, fmt.Sprintf("Bad Request: Unsupported protocol version: %.50s (supported versions: %s)",
				r.Header.Get(versionHeader), strings.Join(protocolVersions(), ", ")))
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

// checkVersion lets any version initialize, since that is how the two agree on one.
func (h *Host) checkVersion(r *http.Request) bool {
	version := r.Header.Get(versionHeader)
	if version == "" || slices.Contains(protocolVersions(), version) {
		return true
	}
	const longestHello = 64 << 10
	body, _ := io.ReadAll(io.LimitReader(r.Body, longestHello)) // what is cut short is no initialize
	var message struct{ Method string }
	_ = json.Unmarshal(body, &message) // nor is what is not JSON
	// A newer client asks once in its own version, and then falls back.
	if strings.HasPrefix(message.Method, "tools/") {
		h.warnf("a request to the tools has the MCP version %.50q, and gets 400 as in production; use the version that initialize answers with", version)
	}
	if message.Method != "initialize" {
		return false
	}
	r.Header.Del(versionHeader)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return true
}

// holdStream serves the event stream, on which nothing ever comes.
func (h *Host) holdStream(w http.ResponseWriter, r *http.Request) {
	turn := h.currentTurn()
	if turn == nil {
		refuseRequest(w, http.StatusServiceUnavailable, errBetweenTurns.Error())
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

func refuseRequest(w http.ResponseWriter, status int, message string) {
	const serverError = -32000
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"jsonrpc": "2.0", "id": nil, "error": map[string]any{"code": serverError, "message": message}}) // a client that has gone needs no answer
}
