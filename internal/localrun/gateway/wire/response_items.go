package wire

import "cmp"

// openItem is a message or a call whose text is still coming.
type openItem struct {
	item Object
	// events is the start of the names of the events that carry the text, and field its key in the last of them.
	events, field string
	// part is the content part of a message, and nil for a call.
	part Object
}

// Text adds to the assistant's message.
func (o *ResponseWriter) Text(text string) {
	if text == "" {
		return
	}
	if o.open == nil || o.open.field != "text" {
		o.beginMessage("response.output_text", "text", Object{"type": "output_text", "text": "", "annotations": []Object{}})
	}
	o.add(text)
}

// Refusal adds a message in which the model declines.
func (o *ResponseWriter) Refusal(text string) {
	o.beginMessage("response.refusal", "refusal", Object{"type": "refusal", "refusal": ""})
	o.add(text)
}

// Call adds a tool call.
func (o *ResponseWriter) Call(call ToolCall) {
	o.BeginCall(call)
	o.closeItem(true)
}

// BeginCall adds a call that is not known to be whole.
func (o *ResponseWriter) BeginCall(call ToolCall) {
	kind, field, prefix := "function_call", "arguments", "fc_"
	if call.Freeform {
		kind, field, prefix = "custom_tool_call", "input", "ctc_"
	}
	item := Object{"type": kind, "id": o.Name(prefix, o.calls), "call_id": cmp.Or(call.ID, o.Name("call_", o.calls)), "name": call.Name, field: ""}
	if o.calls++; call.Namespace != "" {
		item["namespace"] = call.Namespace
	}
	o.begin(&openItem{item: item, events: "response." + kind + "_" + field, field: field})
	o.add(call.Arguments)
}

// Reasoning adds an item that the client sends back with its next request. The summary may be empty.
func (o *ResponseWriter) Reasoning(summary, state string) {
	o.closeItem(true)
	item := Object{"type": "reasoning", "id": o.Name("rs_", 0), "summary": []Object{}}
	o.itemEvent("response.output_item.added", Object{"item": item})
	if summary != "" {
		event := func(name, key string, value any) {
			o.itemEvent("response.reasoning_summary_"+name, Object{"item_id": item["id"], "summary_index": 0, key: value})
		}
		part := Object{"type": "summary_text", "text": ""}
		event("part.added", "part", part)
		for _, piece := range o.Pieces(summary) {
			event("text.delta", "delta", piece)
		}
		part["text"], item["summary"] = summary, []Object{part}
		event("text.done", "text", summary)
		event("part.done", "part", part)
	}
	item["encrypted_content"] = state
	o.itemDone(item)
}

func (o *ResponseWriter) beginMessage(events, field string, part Object) {
	item := Object{"type": "message", "id": o.Name("msg_", 0), "role": "assistant", "content": []Object{}}
	o.begin(&openItem{item: item, events: events, field: field, part: part})
	o.openEvent("response.content_part.added", Object{"part": part})
}

func (o *ResponseWriter) begin(next *openItem) {
	o.closeItem(true)
	o.open, next.item["status"] = next, "in_progress"
	o.text.Reset()
	o.itemEvent("response.output_item.added", Object{"item": next.item})
}

func (o *ResponseWriter) add(text string) {
	o.text.WriteString(text)
	for _, piece := range o.Pieces(text) {
		o.openEvent(o.open.events+".delta", Object{"delta": piece})
	}
}

func (o *ResponseWriter) closeItem(whole bool) {
	open, text := o.open, o.text.String()
	if open == nil {
		return
	}
	if open.part == nil {
		open.item[open.field] = text
		o.openEvent(open.events+".done", Object{open.field: text, "name": open.item["name"]})
	} else {
		open.part[open.field], open.item["content"] = text, []Object{open.part}
		o.openEvent(open.events+".done", Object{open.field: text})
		o.openEvent("response.content_part.done", Object{"part": open.part})
	}
	if open.item["status"] = "completed"; !whole {
		open.item["status"] = "incomplete"
	}
	o.itemDone(open.item)
	o.open = nil
}

func (o *ResponseWriter) itemDone(item Object) {
	o.itemEvent("response.output_item.done", Object{"item": item})
	o.output = append(o.output, item)
}

func (o *ResponseWriter) openEvent(name string, data Object) {
	if data["item_id"] = o.open.item["id"]; o.open.part != nil {
		data["content_index"] = 0
	}
	o.itemEvent(name, data)
}

func (o *ResponseWriter) itemEvent(name string, data Object) {
	data["output_index"] = len(o.output)
	o.event(name, data)
}
