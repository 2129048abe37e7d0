package simulator

import (
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/scenario"
)

func (a *Answer) writeMessage(w http.ResponseWriter) {
	usage := wire.Object{"input_tokens": a.Usage.Input, "output_tokens": 1, "cache_creation_input_tokens": 0, "cache_read_input_tokens": 0}
	message := wire.Object{
		"id": a.ID(), "type": "message", "role": "assistant", "model": a.request.Model,
		"content": []wire.Object{}, "stop_reason": nil, "stop_sequence": nil, "usage": usage,
	}
	blocks := a.blocks()
	if !a.request.Stream {
		content := []wire.Object{}
		for _, block := range blocks {
			content = append(content, block.whole)
		}
		message["content"], usage["output_tokens"] = content, a.Usage.Output
		maps.Copy(message, a.stop())
		wire.WriteJSON(w, http.StatusOK, message)
		return
	}
	wire.BeginStream(w)
	wire.WriteEvent(w, "message_start", wire.Object{"message": message})
	for i, block := range blocks {
		wire.WriteEvent(w, "content_block_start", wire.Object{"index": i, "content_block": block.start})
		for n, delta := range block.deltas {
			if n < 2 {
				a.ping(w)
			}
			wire.WriteEvent(w, "content_block_delta", wire.Object{"index": i, "delta": delta})
		}
		if a.Fault == nil || i < len(blocks)-1 {
			wire.WriteEvent(w, "content_block_stop", wire.Object{"index": i})
		}
	}
	if a.reply.Cut == scenario.CutError {
		wire.WriteEvent(w, "error", wire.NewError(wire.Messages, a.Fault.Status, a.Fault.Message).Body(wire.Messages))
	} else if a.Fault == nil {
		if a.style != Tidy {
			clear(usage)
		}
		usage["output_tokens"] = a.Usage.Output
		wire.WriteEvent(w, "message_delta", wire.Object{"delta": a.stop(), "usage": usage})
		wire.WriteEvent(w, "message_stop", wire.Object{})
	}
}

var vercelClient = regexp.MustCompile(`\bai-sdk[/-]anthropic/`)

func (a *Answer) ping(w http.ResponseWriter) {
	if a.style != Tidy {
		wire.WriteEvent(w, "ping", wire.Object{})
	}
	// Vercel's client fails on any event that it does not know. Its users cannot mend that, and report it only behind proxies.
	if a.style == Odd && !vercelClient.MatchString(a.request.Header.Get("User-Agent")) {
		wire.WriteEvent(w, "future_event", wire.Object{})
	}
}

func (a *Answer) stop() wire.Object {
	stop := wire.Object{"stop_reason": "end_turn", "stop_sequence": nil}
	switch {
	case a.reply.Cut == scenario.CutMaxTokens:
		stop["stop_reason"] = "max_tokens"
	case a.reply.Refusal:
		stop["stop_reason"], stop["stop_details"] = "refusal", wire.Object{"type": "refusal", "category": nil, "explanation": nil}
	case len(a.calls) > 0:
		stop["stop_reason"] = "tool_use"
	}
	return stop
}

// block is a content block, whole and as a stream sends it.
type block struct {
	whole, start wire.Object
	deltas       []wire.Object
}

func (a *Answer) blocks() (blocks []block) {
	// The hidden ones come first, since a client may drop thinking from the end.
	if a.reply.HiddenThinking {
		redacted := wire.Object{"type": "redacted_thinking", "data": a.seal(1, "")}
		blocks = append(blocks, a.thinkingBlock(0, ""), block{whole: redacted, start: redacted})
	}
	if a.reply.Thinking != "" {
		blocks = append(blocks, a.thinkingBlock(len(blocks), a.reply.Thinking))
	}
	if text := a.reply.Text; text != "" {
		blocks = append(blocks, block{
			whole: wire.Object{"type": "text", "text": text}, start: wire.Object{"type": "text", "text": ""},
			deltas: deltas("text_delta", "text", a.style.pieces(text)...),
		})
	}
	for i, call := range a.calls {
		blocks = append(blocks, a.callBlock(i, call))
	}
	return blocks
}

func (a *Answer) thinkingBlock(index int, text string) block {
	if a.request.JSON.Get("thinking", "display").Is("omitted") {
		text = ""
	}
	signature, pieces := a.seal(index, text), a.style.pieces(text)
	if text == "" {
		pieces = []string{""}
	}
	return block{
		whole:  wire.Object{"type": "thinking", "thinking": text, "signature": signature},
		start:  wire.Object{"type": "thinking", "thinking": "", "signature": ""},
		deltas: slices.Concat(deltas("thinking_delta", "thinking", pieces...), deltas("signature_delta", "signature", signature)),
	}
}

func (a *Answer) callBlock(index int, call wire.ToolCall) block {
	start := wire.Object{"type": "tool_use", "id": a.stamp.ID("toolu_", index), "name": call.Name, "input": wire.Object{}}
	whole, sent := maps.Clone(start), call.Arguments
	whole["input"] = json.RawMessage(sent)
	if a.cutsCall(index) {
		whole["input"], sent = withoutLastMember(sent), cutShort(sent)
	}
	pieces := a.style.pieces(sent)
	// The first piece is empty, and with no arguments it is the only one.
	if a.style != Tidy && sent == "{}" {
		pieces = []string{""}
	} else if a.style != Tidy {
		pieces = slices.Insert(pieces, 0, "")
	}
	return block{whole: whole, start: start, deltas: deltas("input_json_delta", "partial_json", pieces...)}
}

// withoutLastMember is what is left of arguments that were cut short, where they must be an object.
func withoutLastMember(arguments string) map[string]json.RawMessage {
	members := map[string]json.RawMessage{}
	if json.Unmarshal([]byte(arguments), &members) == nil && len(members) > 0 {
		delete(members, slices.Max(slices.Collect(maps.Keys(members))))
	}
	return members
}

func deltas(kind, field string, pieces ...string) (deltas []wire.Object) {
	for _, piece := range pieces {
		deltas = append(deltas, wire.Object{"type": kind, field: piece})
	}
	return deltas
}
