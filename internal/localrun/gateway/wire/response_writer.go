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
	w        http.ResponseWriter
	events   io.Writer
	streams  bool
	response Object
	output   []Object
	sequence int
	// textID names the open message, if there is one.
	textID string
	text   strings.Builder
}

// NewResponseWriter begins the answer to r.
func NewResponseWriter(w http.ResponseWriter, r Request) *ResponseWriter {
	out := &ResponseWriter{w: w, events: io.Discard, streams: r.Stream, output: []Object{}}
	out.response = Object{
		"id": NewID("resp_"), "object": "response", "created_at": time.Now().Unix(),
		"model": r.Model, "status": "in_progress", "output": []Object{},
	}
	if r.Stream {
		BeginStream(w)
		out.events = w
	}
	out.event("response.created", Object{"response": out.response})
	return out
}

// Text adds to the assistant's message.
func (o *ResponseWriter) Text(delta string) {
	if delta == "" {
		return
	}
	if o.textID == "" {
		o.textID = NewID("msg_")
		o.itemEvent("response.output_item.added", Object{"item": o.message("in_progress", []Object{})})
		o.textEvent("response.content_part.added", "part", outputText(""))
	}
	o.text.WriteString(delta)
	o.textEvent("response.output_text.delta", "delta", delta)
}

// Call adds a tool call.
func (o *ResponseWriter) Call(call ToolCall) {
	o.closeText()
	kind, field, id := "function_call", "arguments", NewID("fc_")
	if call.Freeform {
		kind, field, id = "custom_tool_call", "input", NewID("ctc_")
	}
	item := Object{"type": kind, "id": id, "call_id": cmp.Or(call.ID, NewID("call_")), "name": call.Name, field: "", "status": "in_progress"}
	if call.Namespace != "" {
		item["namespace"] = call.Namespace
	}
	o.itemEvent("response.output_item.added", Object{"item": item})
	o.itemEvent("response."+kind+"_"+field+".delta", Object{"item_id": id, "delta": call.Arguments})
	o.itemEvent("response."+kind+"_"+field+".done", Object{"item_id": id, "name": call.Name, field: call.Arguments})
	item[field], item["status"] = call.Arguments, "completed"
	o.itemDone(item)
}

// Reasoning adds an item that the client does not show, and sends back with its next request.
func (o *ResponseWriter) Reasoning(state string) {
	o.closeText()
	item := Object{"type": "reasoning", "id": NewID("rs_"), "summary": []Object{}}
	o.itemEvent("response.output_item.added", Object{"item": item})
	item["encrypted_content"] = state
	o.itemDone(item)
}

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
	o.closeText()
	maps.Copy(o.response, fields)
	o.response["status"], o.response["output"] = status, o.output
	o.event("response."+status, Object{"response": o.response})
	if !o.streams {
		WriteJSON(o.w, http.StatusOK, o.response)
	}
}

func (o *ResponseWriter) closeText() {
	if o.textID == "" {
		return
	}
	part := outputText(o.text.String())
	o.textEvent("response.output_text.done", "text", o.text.String())
	o.textEvent("response.content_part.done", "part", part)
	o.itemDone(o.message("completed", []Object{part}))
	o.textID = ""
	o.text.Reset()
}

func (o *ResponseWriter) message(status string, content []Object) Object {
	return Object{"type": "message", "id": o.textID, "role": "assistant", "status": status, "content": content}
}

func outputText(text string) Object {
	return Object{"type": "output_text", "text": text, "annotations": []Object{}}
}

func (o *ResponseWriter) itemDone(item Object) {
	o.itemEvent("response.output_item.done", Object{"item": item})
	o.output = append(o.output, item)
}

func (o *ResponseWriter) textEvent(name, key string, value any) {
	o.itemEvent(name, Object{"item_id": o.textID, "content_index": 0, key: value})
}

func (o *ResponseWriter) itemEvent(name string, data Object) {
	data["output_index"] = len(o.output)
	o.event(name, data)
}

func (o *ResponseWriter) event(name string, data Object) {
	data["sequence_number"] = o.sequence
	o.sequence++
	WriteEvent(o.events, name, data)
}
