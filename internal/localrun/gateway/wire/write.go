package wire

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// WriteJSON answers with one document. Like the other writers, it ignores a
// brain that has hung up: the request's context reports that.
func WriteJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

// BeginStream announces server-sent events.
func BeginStream(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-cache")
}

// WriteEvent writes a server-sent event whose name is also its data's type.
func WriteEvent(w io.Writer, name string, data Object) {
	data["type"] = name
	fmt.Fprintf(w, "event: %s\n", name)
	WriteData(w, data)
}

// WriteData writes a server-sent event that has no name.
func WriteData(w io.Writer, data Object) {
	encoded, _ := json.Marshal(data)
	fmt.Fprintf(w, "data: %s\n\n", encoded)
}
