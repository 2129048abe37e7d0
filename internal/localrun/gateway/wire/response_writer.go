package wire

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
)

// ResponseWriter writes a Responses answer piece by piece. For a request that
// does not stream, it writes the whole at the end.
type ResponseWriter struct {
	ResponseManner
	w        http.ResponseWriter
	events   io.Writer
	streams  bool
	response Object
	output   []Object
	sequence int
	calls    int
	// open is the item that is being written, if any, and text what it holds so far.
	open *openItem
	text strings.Builder
}

// ResponseManner says how a response names its parts, and cuts its texts into deltas.
type ResponseManner struct {
	ID string
	// Name gives an id. Its index is a call's place among the calls, and else 0.
	Name   func(prefix string, index int) string
	Pieces func(text string) []string
}

// NewResponseWriter begins the answer to r, with random ids and each text as one delta.
func NewResponseWriter(w http.ResponseWriter, r Request) *ResponseWriter {
	return NewResponseWriterWith(w, r, ResponseManner{
		ID:     NewID("resp_"),
		Name:   func(prefix string, _ int) string { return NewID(prefix) },
		Pieces: func(text string) []string { return []string{text} },
	})
}

// NewResponseWriterWith begins the answer to r.
func NewResponseWriterWith(w http.ResponseWriter, r Request, manner ResponseManner) *ResponseWriter {
	out := &ResponseWriter{ResponseManner: manner, w: w, events: io.Discard, streams: r.Stream, output: []Object{}}
	out.response = Object{
		"id": manner.ID, "object": "response", "created_at": time.Now().Unix(),
		"model": r.Model, "status": "in_progress", "output": []Object{},
	}
	if r.Stream {
		BeginStream(w)
		out.events = w
	}
	out.event("response.created", Object{"response": out.response})
	return out
}

// Idle sends the event that stands for no progress at all.
func (o *ResponseWriter) Idle() { o.event("keepalive", Object{}) }

// KeepAlive tells the client that the model is still at work.
func (o *ResponseWriter) KeepAlive() { o.event("response.in_progress", Object{"response": o.response}) }

// Complete ends the answer.
func (o *ResponseWriter) Complete(usage contract.Usage) {
	o.end("completed", Object{"usage": responseUsage(usage)})
}

// Cut ends an answer that the model was not allowed to finish.
func (o *ResponseWriter) Cut(reason string, usage contract.Usage) {
	o.end("incomplete", Object{"usage": responseUsage(usage), "incomplete_details": Object{"reason": reason}})
}

// Fail ends the answer with an error.
func (o *ResponseWriter) Fail(fault *Fault) {
	if !o.streams {
		WriteError(o.w, Responses, fault.Status, fault.Message)
		return
	}
	kind, code := openAIErrorType(fault.Status)
	if fault.Code == "context_length_exceeded" {
		code = fault.Code // Codex acts on it
	}
	o.end("failed", Object{"error": Object{"code": cmp.Or(code, kind), "message": fault.Message}})
}

// BreakOff is Fail as OpenAI does it: an error event comes first, and what was being written is never finished.
func (o *ResponseWriter) BreakOff(fault *Fault) {
	o.open = nil
	e := NewError(Responses, fault.Status, fault.Message)
	// The reference has the error's fields in the event itself, and the official clients look under "error".
	event := e.Body(Responses)
	maps.Copy(event, Object{"code": e.Code, "message": e.Message, "param": nil})
	o.event("error", event)
	o.Fail(fault)
}

func responseUsage(usage contract.Usage) Object {
	if !usage.Reported {
		return nil
	}
	return Object{
		"input_tokens":          usage.Tokens() - usage.Output,
		"input_tokens_details":  Object{"cached_tokens": usage.CacheRead},
		"output_tokens":         usage.Output,
		"output_tokens_details": Object{"reasoning_tokens": 0},
		"total_tokens":          usage.Tokens(),
	}
}

func (o *ResponseWriter) end(status string, fields Object) {
	o.closeItem(status == "completed")
	maps.Copy(o.response, fields)
	o.response["status"], o.response["output"] = status, o.output
	o.event("response."+status, Object{"response": o.response})
	if !o.streams {
		WriteJSON(o.w, http.StatusOK, o.response)
	}
}

func (o *ResponseWriter) event(name string, data Object) {
	data["sequence_number"] = o.sequence
	o.sequence++
	WriteEvent(o.events, name, data)
}
