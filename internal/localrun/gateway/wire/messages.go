package wire

import "cmp"

func (r *Request) readMessages() {
	body := r.JSON
	r.Threaded, r.Continues = body.Get("thread", "type").Set(), body.Get("thread", "type").Is("continue")
	r.Previous = body.Get("thread", "previous_message_id").Text()
	r.OneCallAtATime = body.Get("tool_choice", "disable_parallel_tool_use").True()
	for _, tool := range body.Get("tools").List() {
		// pi and Claude declare these two, which cannot be called, to switch a feature on.
		if name := tool.Get("name"); !name.Is("__pi_deferred_placeholder__", "DeferredToolPlaceholder") {
			r.Tools = append(r.Tools, cmp.Or(name.Text(), tool.Get("type").Text()))
		}
	}
	warmsCache := body.Get("max_tokens").Set() && body.Get("max_tokens").Number() <= 1
	wantsTitle := len(r.Tools) == 0 && body.Get("output_config", "format", "schema", "properties", "title").Set()
	r.Main = !warmsCache && !wantsTitle
}
