package testbrain

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
)

// assemble puts the model's events together.
func (a *agent) assemble(events []byte) (reply answer, _ error) {
	for line := range bytes.Lines(events) {
		var event struct {
			Type  string
			Block object `json:"content_block"`
			Delta map[string]string
			Usage struct {
				Input int `json:"input_tokens"`
			}
		}
		_ = json.Unmarshal(bytes.TrimPrefix(line, []byte("data:")), &event)
		switch event.Type {
		case "content_block_start":
			reply.Content = append(reply.Content, event.Block)
		case "content_block_delta":
			a.extend(reply.Content[len(reply.Content)-1], event.Delta)
		case "message_delta":
			if reply.StopReason = event.Delta["stop_reason"]; a.is("zeroes-input-tokens") {
				a.inputTokens = event.Usage.Input
			}
		case "error":
			if !a.is("ignores-stream-errors") {
				return reply, errors.New(string(line))
			}
		case "", "ping", "message_start", "content_block_stop", "message_stop":
		default:
			if a.is("knows-every-event") {
				return reply, fmt.Errorf("unknown event %s", event.Type)
			}
		}
	}
	for _, block := range reply.Content {
		arguments, streamed := block["partial_json"].(string)
		if delete(block, "partial_json"); !a.is("parses-no-arguments") {
			arguments = cmp.Or(arguments, "{}")
		}
		if streamed && json.Valid([]byte(arguments)) {
			block["input"] = json.RawMessage(arguments)
		} else if streamed && reply.StopReason != "max_tokens" {
			return reply, fmt.Errorf("the arguments %q are not JSON", arguments)
		}
	}
	return reply, nil
}

func (a *agent) extend(block object, delta map[string]string) {
	for field, piece := range delta {
		before, _ := block[field].(string)
		switch {
		case field == "type", field == "signature" && a.is("drops-signature"):
		case field == "text" && a.is("keeps-last-text"), field == "partial_json" && a.is("keeps-last-arguments"):
			block[field] = piece
		default:
			block[field] = before + piece
		}
	}
}
