package simulator

import (
	"encoding/json"
	"net/http"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/scenario"
)

// Answer puts a reply in the terms of the request: its names for the tools, and a count of tokens.
func (s *Script) Answer(r wire.Request, reply scenario.Reply) wire.Answer {
	answer := wire.Answer{Text: reply.Text}
	offered := s.tools.offered(r)
	outputBytes := len(reply.Text)
	for _, call := range reply.ToolCalls() {
		arguments := []byte("{}")
		if call.Args != nil {
			arguments, _ = json.Marshal(call.Args) // scenario.Load has tried this
		}
		answer.Calls = append(answer.Calls, wire.NewToolCall(address(r, offered, call.Tool), string(arguments)))
		outputBytes += len(call.Tool) + len(arguments)
	}
	answer.Usage = contract.Usage{Reported: true, Input: inputTokens(r), Output: tokens(outputBytes)}
	return answer
}

// inputTokens is an estimate from the number of messages and tools. Their
// sizes hold paths and dates, and would make it differ from run to run.
func inputTokens(r wire.Request) int64 {
	return int64(100 + 50*len(r.Tools) + 20*(len(r.Texts)+len(r.ToolResults)))
}

func tokens(bytes int) int64 { return int64(bytes/4 + 1) }

// WriteAnswer answers r in its API, as a stream if it asked for one.
func WriteAnswer(w http.ResponseWriter, r wire.Request, answer wire.Answer) {
	switch r.API {
	case wire.Messages:
		writeMessage(w, r, answer)
	case wire.Responses:
		writeResponse(w, r, answer)
	case wire.Chat:
		writeCompletion(w, r, answer)
	}
}
