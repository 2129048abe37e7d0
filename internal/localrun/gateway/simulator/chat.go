package simulator

import (
	"net/http"
	"time"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

func writeCompletion(w http.ResponseWriter, r wire.Request, answer wire.Answer) {
	message, finish := wire.Object{"role": "assistant", "content": answer.Text}, "stop"
	var calls []wire.Object
	for i, call := range answer.Calls {
		calls = append(calls, wire.Object{
			"index": i, "id": wire.NewID("call_"), "type": "function",
			"function": wire.Object{"name": call.Name, "arguments": call.Arguments},
		})
		message["tool_calls"], finish = calls, "tool_calls"
	}
	usage := wire.Object{
		"prompt_tokens":     answer.Usage.Tokens() - answer.Usage.Output,
		"completion_tokens": answer.Usage.Output,
		"total_tokens":      answer.Usage.Tokens(),
	}
	body := wire.Object{"id": wire.NewID("chatcmpl-"), "created": time.Now().Unix(), "model": r.Model}
	if !r.Stream {
		body["object"], body["usage"] = "chat.completion", usage
		body["choices"] = []wire.Object{{"index": 0, "message": message, "finish_reason": finish}}
		wire.WriteJSON(w, http.StatusOK, body)
		return
	}
	wire.BeginStream(w)
	body["object"] = "chat.completion.chunk"
	body["choices"] = []wire.Object{{"index": 0, "delta": message, "finish_reason": nil}}
	wire.WriteData(w, body)
	body["choices"], body["usage"] = []wire.Object{{"index": 0, "delta": wire.Object{}, "finish_reason": finish}}, usage
	wire.WriteData(w, body)
	wire.Send(w, []byte("data: [DONE]\n\n"))
}
