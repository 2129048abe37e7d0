package wire

import (
	"cmp"
	"encoding/json"
	"strings"
)

type messagesRequest struct {
	Model     string
	Stream    bool
	MaxTokens int `json:"max_tokens"`
	System    Content
	Messages  []struct {
		Role    string
		Content Content
	}
	Tools        []struct{ Name, Type string }
	Thread       struct{ Type string }
	OutputConfig struct {
		Format struct {
			Schema struct{ Properties map[string]json.RawMessage }
		}
	} `json:"output_config"`
}

func (r *Request) readMessages() error {
	var body messagesRequest
	if err := Decode(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.Stream, r.System = body.Model, body.Stream, body.System.Text()
	r.Threaded, r.Continues = body.Thread.Type != "", body.Thread.Type == "continue"
	for _, tool := range body.Tools {
		if !strings.Contains(strings.ToLower(tool.Name), "placeholder") {
			r.Tools = append(r.Tools, cmp.Or(tool.Name, tool.Type))
		}
	}
	for _, message := range body.Messages {
		for _, part := range message.Content {
			if part.Type == "tool_result" {
				r.ToolResults = append(r.ToolResults, ToolResult{Text: TextOf(part.Content), IsError: part.IsError})
			}
			r.addText(message.Role, part.Text)
		}
	}
	warmsCache := body.MaxTokens == 1
	wantsTitle := len(r.Tools) == 0 && body.OutputConfig.Format.Schema.Properties["title"] != nil
	r.Main = !warmsCache && !wantsTitle
	return nil
}
