package wire

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// Send writes to the brain.
func Send(w io.Writer, data []byte) {
	_, _ = w.Write(data) // it fails only if the brain has hung up, which the request's context reports
}

// marshal is for what the gateway has put together itself.
func marshal(value any) []byte {
	data, _ := json.Marshal(value) // it holds only text, numbers and valid JSON
	return data
}

// WriteJSON answers with one document.
func WriteJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	Send(w, append(marshal(body), '\n'))
}

// BeginStream announces server-sent events.
func BeginStream(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-cache")
}

// WriteEvent writes a server-sent event whose name is also its data's type.
func WriteEvent(w io.Writer, name string, data Object) {
	data["type"] = name
	Send(w, fmt.Appendf(nil, "event: %s\ndata: %s\n\n", name, marshal(data)))
}

// WriteData writes a server-sent event that has no name.
func WriteData(w io.Writer, data Object) {
	Send(w, fmt.Appendf(nil, "data: %s\n\n", marshal(data)))
}
