package simulator

import (
	"net/http"
	"time"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/scenario"
)

func (a *Answer) writeCompletion(w http.ResponseWriter) {
	usage := wire.Object{"prompt_tokens": a.Usage.Input, "completion_tokens": a.Usage.Output, "total_tokens": a.Usage.Tokens()}
	body := wire.Object{"id": wire.NewID("chatcmpl-"), "object": "chat.completion", "created": time.Now().Unix(), "model": a.request.Model}
	message, deltas := a.chatMessage()
	if !a.request.Stream {
		body["usage"], body["choices"] = usage, []wire.Object{{"index": 0, "message": message, "finish_reason": a.finishReason()}}
		wire.WriteJSON(w, http.StatusOK, body)
		return
	}
	wire.BeginStream(w)
	body["object"] = "chat.completion.chunk"
	countsUsage := a.request.JSON.Get("stream_options", "include_usage").True()
	if countsUsage {
		body["usage"] = nil
	}
	send := func(delta wire.Object, finishReason any) {
		if a.style == Odd {
			wire.Send(w, []byte(comment))
		}
		body["choices"] = []wire.Object{{"index": 0, "delta": delta, "finish_reason": finishReason}}
		wire.WriteData(w, body)
	}
	for _, delta := range deltas {
		send(delta, nil)
	}
	if a.reply.Cut == scenario.CutError {
		wire.WriteData(w, wire.NewError(wire.Chat, a.Fault.Status, a.Fault.Message).Body(wire.Chat))
	}
	if a.Fault != nil {
		return
	}
	if a.style == Tidy {
		body["usage"] = usage
	}
	send(wire.Object{}, a.finishReason())
	if a.style != Tidy && countsUsage {
		body["choices"], body["usage"] = []wire.Object{}, usage
		wire.WriteData(w, body)
	}
	wire.Send(w, []byte("data: [DONE]\n\n"))
}

// chatMessage returns the message whole, and as a stream sends it.
func (a *Answer) chatMessage() (message wire.Object, deltas []wire.Object) {
	message = wire.Object{"role": "assistant", "content": nil, "refusal": nil}
	opening := wire.Object{"role": "assistant", "content": nil}
	deltas = []wire.Object{opening}
	say := func(field, text string) {
		message[field] = text
		for _, piece := range a.style.pieces(text) {
			deltas = append(deltas, wire.Object{field: piece})
		}
	}
	if a.reply.Thinking != "" {
		say("reasoning_content", a.reply.Thinking)
	}
	if a.reply.Refusal {
		say("refusal", a.refusalText())
	} else if a.reply.Text != "" || len(a.calls) == 0 {
		opening["content"] = ""
		say("content", a.reply.Text)
	}
	var calls []wire.Object
	for i, call := range a.calls {
		if a.cutsCall(i) {
			call.Arguments = cutShort(call.Arguments)
		}
		withArguments := func(arguments string) wire.Object {
			return wire.Object{"id": a.stamp.ID("call_", i), "type": "function", "function": wire.Object{"name": call.Name, "arguments": arguments}}
		}
		calls = append(calls, withArguments(call.Arguments))
		message["tool_calls"] = calls
		parts := []wire.Object{withArguments(call.Arguments)}
		if a.style != Tidy {
			parts = []wire.Object{withArguments("")}
			for _, piece := range a.style.pieces(call.Arguments) {
				parts = append(parts, wire.Object{"function": wire.Object{"arguments": piece}})
			}
		}
		for _, part := range parts {
			part["index"] = i
			deltas = append(deltas, wire.Object{"tool_calls": []wire.Object{part}})
		}
	}
	return message, deltas
}

func (a *Answer) finishReason() string {
	switch {
	case a.reply.Cut == scenario.CutMaxTokens:
		return "length"
	case len(a.calls) > 0:
		return "tool_calls"
	}
	return "stop"
}
