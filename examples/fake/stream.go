package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

var errBrokeOff = errors.New("the model's reply broke off")

// readAnswer puts a streamed reply together. It passes over events that it does not know.
func readAnswer(stream io.Reader) (modelAnswer, error) {
	var answer modelAnswer
	lines := bufio.NewReader(stream)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return answer, fmt.Errorf("%w: %w", errBrokeOff, err)
		}
		data, isData := bytes.CutPrefix(line, []byte("data:"))
		if !isData {
			continue
		}
		// The counts are running totals, so each overwrites the one before.
		event := struct {
			Type         string
			Index        int
			ContentBlock object `json:"content_block"`
			Delta        object
			Message      *modelAnswer
			Usage        *usage
		}{Message: &answer, Usage: &answer.Usage}
		if err := json.Unmarshal(data, &event); err != nil {
			return answer, fmt.Errorf("reading the model's reply: %w", err)
		}
		switch {
		case event.Type == "content_block_start":
			answer.Content = append(answer.Content, event.ContentBlock)
		case event.Type == "content_block_delta" && event.Index < len(answer.Content):
			extend(answer.Content[event.Index], event.Delta)
		case event.Type == "message_delta":
			reason, _ := event.Delta["stop_reason"].(string)
			answer.StopReason = cmp.Or(reason, answer.StopReason)
		case event.Type == "error":
			return answer, fmt.Errorf("%w: %s", errBrokeOff, bytes.TrimSpace(data))
		case event.Type == "message_stop":
			return answer, answer.parseArguments()
		}
	}
}

func extend(block, delta object) {
	for _, field := range []string{"text", "thinking", "signature", "partial_json"} {
		if piece, ok := delta[field].(string); ok {
			before, _ := block[field].(string)
			block[field] = before + piece
		}
	}
}

// parseArguments leaves a call with no arguments, or with half of them, as it was opened.
func (a *modelAnswer) parseArguments() error {
	for _, block := range a.Content {
		arguments, _ := block["partial_json"].(string)
		delete(block, "partial_json")
		if json.Valid([]byte(arguments)) {
			block["input"] = json.RawMessage(arguments)
		} else if arguments != "" && !a.cutShort() {
			return fmt.Errorf("%w: a call's arguments are not JSON", errBrokeOff)
		}
	}
	return nil
}
