package simulator

import (
	"encoding/json"
	"net/http"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

func writeMessage(w http.ResponseWriter, r wire.Request, answer wire.Answer) {
	usage := wire.Object{
		"input_tokens":                answer.Usage.Input,
		"output_tokens":               answer.Usage.Output,
		"cache_creation_input_tokens": answer.Usage.CacheCreation,
		"cache_read_input_tokens":     answer.Usage.CacheRead,
	}
	stopReason := "end_turn"
	if len(answer.Calls) > 0 {
		stopReason = "tool_use"
	}
	message := wire.Object{
		"id": wire.NewID("msg_"), "type": "message", "role": "assistant", "model": r.Model,
		"content": []wire.Object{}, "stop_reason": nil, "stop_sequence": nil, "usage": usage,
	}
	if !r.Stream {
		content := []wire.Object{}
		for _, block := range blocksOf(answer) {
			content = append(content, block.whole)
		}
		message["content"], message["stop_reason"] = content, stopReason
		wire.WriteJSON(w, http.StatusOK, message)
		return
	}
	wire.BeginStream(w)
	usage["output_tokens"] = 1
	wire.WriteEvent(w, "message_start", wire.Object{"message": message})
	for i, block := range blocksOf(answer) {
		wire.WriteEvent(w, "content_block_start", wire.Object{"index": i, "content_block": block.empty})
		wire.WriteEvent(w, "content_block_delta", wire.Object{"index": i, "delta": block.delta})
		wire.WriteEvent(w, "content_block_stop", wire.Object{"index": i})
	}
	usage["output_tokens"] = answer.Usage.Output
	wire.WriteEvent(w, "message_delta", wire.Object{"delta": wire.Object{"stop_reason": stopReason, "stop_sequence": nil}, "usage": usage})
	wire.WriteEvent(w, "message_stop", wire.Object{})
}

// block is a content block, whole and as the two halves that a stream sends.
type block struct{ whole, empty, delta wire.Object }

func blocksOf(answer wire.Answer) []block {
	var blocks []block
	if answer.Text != "" {
		blocks = append(blocks, block{
			whole: wire.Object{"type": "text", "text": answer.Text},
			empty: wire.Object{"type": "text", "text": ""},
			delta: wire.Object{"type": "text_delta", "text": answer.Text},
		})
	}
	for _, call := range answer.Calls {
		id := wire.NewID("toolu_")
		blocks = append(blocks, block{
			whole: wire.Object{"type": "tool_use", "id": id, "name": call.Name, "input": json.RawMessage(call.Arguments)},
			empty: wire.Object{"type": "tool_use", "id": id, "name": call.Name, "input": wire.Object{}},
			delta: wire.Object{"type": "input_json_delta", "partial_json": call.Arguments},
		})
	}
	return blocks
}
