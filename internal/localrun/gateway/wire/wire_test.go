package wire

import (
	"bytes"
	"encoding/json"
	"testing"

	"pgregory.net/rapid"

	"github.com/google/go-cmp/cmp"

	"github.com/oc-runtime/oc/internal/testkit"
)

func conversations() map[API]string {
	return map[API]string{
		Messages: `{"model":"m","system":[{"type":"text","text":"Be brief."}],"tools":[{"name":"mcp__oc__ls"},{"name":"__pi_deferred_placeholder__"}],"messages":[
			{"role":"user","content":"List"},
			{"role":"assistant","content":[{"type":"thinking","thinking":"Hm"},{"type":"text","text":"Listing."},{"type":"tool_use","input":{}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":[{"type":"text","text":"[]"}]}]},
			{"role":"system","content":"Be kind."}]}`,
		Responses: `{"model":"m","instructions":"Be brief.","tools":[{"type":"namespace","name":"mcp__oc","tools":[{"type":"function","name":"ls"}]}],"input":[
			{"role":"developer","content":"Be kind."}, {"role":"user","content":"List"}, {"type":"reasoning","content":null},
			{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Listing."}]},
			{"type":"tool_search_call","arguments":{}}, {"type":"function_call_output","call_id":"a","output":"[]"}]}`,
		Chat: `{"model":"m","tools":[{"function":{"name":"mcp__oc__ls"}}],"messages":[
			{"role":"system","content":"Be brief."}, {"role":"developer","content":"Be kind."}, {"role":"user","content":[{"type":"text","text":"List"}]},
			{"role":"assistant","content":"Listing."}, {"role":"assistant","content":null}, {"role":"tool","tool_call_id":"a","content":"[]"}]}`,
	}
}

func TestOneConversationReadsTheSameInEachAPI(t *testing.T) {
	for api, body := range conversations() {
		r, err := Parse(api, []byte(body))
		got := []any{r.Model, r.Main, r.Instructions(), r.Tools, r.Texts(), r.ToolResults()}
		want := []any{"m", true, []string{"Be brief.", "Be kind."}, []string{"mcp__oc__ls"}, []string{"List", "Listing."}, []ToolResult{{CallID: "a", Text: "[]"}}}
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v %s", api, err, diff)
		}
	}
}

func TestNodesHoldWhatTheStandardDecoderReads(t *testing.T) {
	var values *rapid.Generator[any]
	values = rapid.Deferred(func() *rapid.Generator[any] {
		return rapid.OneOf(rapid.String().AsAny(), rapid.Float64().AsAny(), rapid.Bool().AsAny(), rapid.Just[any](nil),
			rapid.SliceOfN(values, 0, 3).AsAny(), rapid.MapOfN(rapid.String(), values, 0, 3).AsAny())
	})
	var rebuild func(n *Node) any
	rebuild = func(n *Node) any {
		list, object := []any{}, map[string]any{}
		for _, element := range n.List() {
			list = append(list, rebuild(element))
		}
		for _, member := range n.Members() {
			object[member.Name()] = rebuild(n.Get(member.Name()))
		}
		return map[byte]any{'"': n.Text(), '0': n.Number(), 't': n.True(), 'n': nil, '[': list, '{': object}[n.Kind()]
	}
	testkit.Property(t, func(t *rapid.T) {
		value := values.Draw(t, "value")
		body, _ := json.MarshalIndent(value, "", rapid.SampledFrom([]string{"", "\t "}).Draw(t, "indent"))
		tree, err := readTree(body)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(value, rebuild(tree)); diff != "" || !bytes.Equal(tree.Raw, body) {
			t.Fatalf("%s: %s", body, diff)
		}
	})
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
