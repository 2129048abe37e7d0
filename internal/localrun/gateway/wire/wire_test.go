package wire

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func conversations() map[API]string {
	return map[API]string{
		Messages: `{"model":"m","system":[{"type":"text","text":"Be brief."}],"tools":[{"name":"mcp__oc__ls"},{"name":"__pi_deferred_placeholder__"}],"messages":[
			{"role":"user","content":"List"},
			{"role":"assistant","content":[{"type":"thinking","thinking":"Hm"},{"type":"text","text":"Listing."},{"type":"tool_use","input":{}}]},
			{"role":"user","content":[{"type":"tool_result","content":[{"type":"text","text":"[]"}]}]},
			{"role":"system","content":"Be kind."}]}`,
		Responses: `{"model":"m","instructions":"Be brief.","tools":[{"type":"namespace","name":"mcp__oc","tools":[{"type":"function","name":"ls"}]}],"input":[
			{"role":"developer","content":"Be kind."}, {"role":"user","content":"List"}, {"type":"reasoning","content":null},
			{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Listing."}]},
			{"type":"tool_search_call","arguments":{}}, {"type":"function_call_output","output":"[]"}]}`,
		Chat: `{"model":"m","tools":[{"function":{"name":"mcp__oc__ls"}}],"messages":[
			{"role":"system","content":"Be brief."}, {"role":"developer","content":"Be kind."}, {"role":"user","content":[{"type":"text","text":"List"}]},
			{"role":"assistant","content":"Listing."}, {"role":"assistant","content":null}, {"role":"tool","content":"[]"}]}`,
	}
}

func TestOneConversationReadsTheSameInEachAPI(t *testing.T) {
	for api, body := range conversations() {
		want := Request{
			API: api, Model: "m", Main: true, Instructions: []string{"Be brief.", "Be kind."}, Tools: []string{"mcp__oc__ls"},
			Texts: []string{"List", "Listing."}, ToolResults: []ToolResult{{Text: "[]"}},
		}
		got, err := Parse(api, []byte(body))
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(Request{}, "Body", "JSON", "Declared")); diff != "" || err != nil {
			t.Errorf("%s: %v %s", api, err, diff)
		}
	}
}

// FuzzReaders gives any bytes to all that reads what a brain or a provider sends.
func FuzzReaders(f *testing.F) {
	for _, body := range conversations() {
		f.Add([]byte(body))
	}
	f.Add([]byte(`{"error":{"code":1e99},"usage":{"prompt_tokens":-1},"choices":[{"delta":{"tool_calls":[{"index":-1}]}}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		for api := range conversations() {
			if request, err := Parse(api, data); err == nil && api == Responses && len(request.Declared) != len(request.Tools) {
				t.Errorf("%d tools, %d declared", len(request.Tools), len(request.Declared))
			}
			reply := Reply{API: api}
			reply.Event(data)
			reply.Whole(data)
			if fault := reply.Fault; fault != nil && (fault.Status < 400 || fault.Status > 599) {
				t.Errorf("a fault with status %d", fault.Status)
			}
		}
	})
}
