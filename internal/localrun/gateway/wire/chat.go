package wire

func (r *Request) readChat() error {
	var body struct {
		Model    string
		Stream   bool
		Messages []struct {
			Role    string
			Content Content
		}
		Tools []struct{ Function struct{ Name string } }
	}
	if err := Decode(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.Stream = body.Model, body.Stream
	for _, tool := range body.Tools {
		r.Tools = append(r.Tools, tool.Function.Name)
	}
	for _, message := range body.Messages {
		if message.Role == "tool" {
			r.ToolResults = append(r.ToolResults, ToolResult{Text: message.Content.Text()})
		} else {
			r.addText(message.Role, message.Content.Text())
		}
	}
	return nil
}
