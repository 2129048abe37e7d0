package wire

func (r *Request) readChat() {
	for _, tool := range r.JSON.Get("tools").List() {
		r.Tools = append(r.Tools, tool.Get("function", "name").Text())
	}
	for _, message := range r.JSON.Get("messages").List() {
		if message.Get("role").Is("tool") {
			r.addResult(message.Get("tool_call_id"), message.Get("content"))
		} else {
			r.addTexts(message)
		}
	}
}
