package relay

import (
	"encoding/json"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/testkit"
)

const offer = `"tools":[
	{"type":"namespace","name":"mcp__oc","tools":[{"type":"function","name":"bash","description":"Run","parameters":{"type":"object"}}]},
	{"type":"custom","name":"patch"}, {"type":"web_search"}]`

func translate(body string) (chat []byte, leftOut []string, err error) {
	request, err := wire.Parse(wire.Responses, []byte(body))
	if err != nil {
		return nil, nil, err
	}
	return Translate(request)
}

// answer returns the Responses object for a stream of Chat chunks.
func answer(chunks ...string) (response struct {
	Status string
	Output []json.RawMessage
	Usage  json.RawMessage
},
) {
	request, _ := wire.Parse(wire.Responses, []byte("{"+offer+"}"))
	recorder, reply := httptest.NewRecorder(), wire.Reply{API: wire.Chat}
	out := NewAnswer(recorder, request)
	for _, chunk := range chunks {
		out.Add(reply.Event([]byte(chunk)))
	}
	out.Finish(&reply)
	_ = json.Unmarshal(recorder.Body.Bytes(), &response)
	return response
}

func decode(text []byte) (value any) {
	_ = json.Unmarshal(text, &value)
	return value
}

func TestTranslate(t *testing.T) {
	got, leftOut, err := translate(`{"model":"m","instructions":"Be brief.","max_output_tokens":9,"store":false,` + offer + `,
		"tool_choice":{"type":"function","name":"patch"}, "text":{"format":{"type":"json_schema","name":"n","schema":{}}}, "input":[
		{"role":"developer","content":"Be kind."},
		{"type":"message","role":"user","content":[{"type":"input_text","text":"Look"},{"type":"input_image","image_url":"data:,"}]},
		{"type":"reasoning","encrypted_content":"another provider's"},
		{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Looking."}]},
		{"type":"function_call","call_id":"1","namespace":"mcp__oc","name":"bash","arguments":"{}"},
		{"type":"custom_tool_call","call_id":"2","name":"patch","input":"+a"},
		{"type":"function_call_output","call_id":"1","output":[{"type":"input_text","text":"exit 0"}]},
		{"type":"custom_tool_call_output","call_id":"2","output":"ok"},
		{"role":"developer","content":"Hurry."}]}`)
	if err != nil || !cmp.Equal(leftOut, []string{"web_search"}) {
		t.Fatal(leftOut, err)
	}
	want := `{"model":"m","max_tokens":9,"stream":true,"stream_options":{"include_usage":true},
		"tool_choice":{"type":"function","function":{"name":"patch"}}, "response_format":{"type":"json_schema","json_schema":{"name":"n","schema":{}}},
		"tools":[{"type":"function","function":{"name":"mcp__oc__bash","description":"Run","parameters":{"type":"object"}}},
			{"type":"function","function":{"name":"patch","description":"","parameters":{"type":"object","required":["input"],"properties":{"input":{"type":"string"}}}}}],
		"messages":[
		{"role":"system","content":"Be brief.\n\nBe kind."},
		{"role":"user","content":[{"type":"text","text":"Look"},{"type":"image_url","image_url":{"url":"data:,"}}]},
		{"role":"assistant","content":"Looking.","tool_calls":[
			{"id":"1","type":"function","function":{"name":"mcp__oc__bash","arguments":"{}"}},
			{"id":"2","type":"function","function":{"name":"patch","arguments":"{\"input\":\"+a\"}"}}]},
		{"role":"tool","tool_call_id":"1","content":"exit 0"}, {"role":"tool","tool_call_id":"2","content":"ok"},
		{"role":"user","content":"Hurry."}]}`
	if diff := cmp.Diff(decode([]byte(want)), decode(got)); diff != "" {
		t.Error(diff)
	}
}

func TestTranslateRefusesWhatWouldBeLost(t *testing.T) {
	for body, want := range map[string]string{
		`{"previous_response_id":"resp_1"}`:                                     "whole history",
		`{"input":[{"role":"user","content":[{"type":"input_file"}]}]}`:         "cannot carry this input_file",
		`{"input":[{"type":"reasoning","encrypted_content":"oc-relay.2.e30"}]}`: "upgrade oc",
		`{"input":[{"type":"reasoning","encrypted_content":"oc-relay.1.?"}]}`:   "damaged",
	} {
		if _, _, err := translate(body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", body, err)
		}
	}
}

func TestParallelCalls(t *testing.T) {
	part := func(call string) string { return `{"choices":[{"delta":{"tool_calls":[` + call + `]}}]}` }
	for name, chunks := range map[string][]string{
		"interleaved": {
			part(`{"index":0,"id":"a","function":{"name":"mcp__oc__bash","arguments":"{"}}`),
			part(`{"index":1,"id":"b","function":{"name":"patch","arguments":"{\"input\":"}}`),
			part(`{"index":0,"function":{"arguments":"}"}}`), part(`{"index":1,"function":{"arguments":"\"+a\"}"}}`),
		},
		"all at index 0": {
			part(`{"index":0,"id":"a","function":{"name":"mcp__oc__bash"}}`),
			part(`{"index":0,"id":"b","function":{"name":"patch","arguments":"{\"input\":\"+a\"}"}}`),
		},
	} {
		var got []wire.ToolCall
		response := answer(chunks...)
		for _, output := range response.Output {
			var item wire.Item
			_ = wire.Decode(output, &item)
			call, _ := item.Call()
			got = append(got, call)
		}
		want := []wire.ToolCall{{ID: "a", Namespace: "mcp__oc", Name: "bash", Arguments: "{}"}, {ID: "b", Name: "patch", Arguments: "+a", Freeform: true}}
		if diff := cmp.Diff(want, got); diff != "" || string(response.Usage) != "null" {
			t.Errorf("%s: usage %s\n%s", name, response.Usage, diff)
		}
	}
}

func TestACallThatWasCutShortIsNotRun(t *testing.T) {
	got := answer(`{"choices":[{"delta":{"tool_calls":[{"id":"a","function":{"name":"patch","arguments":"{\"in"}}]},"finish_reason":"length"}]}`)
	if got.Status != "incomplete" || len(got.Output) > 0 {
		t.Errorf("got %s", got)
	}
}

func TestLongReasoningKeepsTheStreamAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		recorder := httptest.NewRecorder()
		out := NewAnswer(recorder, wire.Request{Stream: true})
		for range 3 {
			time.Sleep(keepAliveEvery * 2 / 3)
			out.Add(wire.Delta{Output: true})
		}
		if got := strings.Count(recorder.Body.String(), "event: response.in_progress"); got != 1 {
			t.Errorf("%d signs of life", got)
		}
	})
}

func TestReasoningComesBackUnchanged(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		field := rapid.SampledFrom([]string{"reasoning", "reasoning_content"}).Draw(t, "field")
		pieces := rapid.SliceOfN(rapid.String(), 1, 5).Draw(t, "pieces")
		var chunks []string
		for _, piece := range pieces {
			chunk, _ := json.Marshal(wire.Object{"choices": []wire.Object{{"delta": wire.Object{field: piece}}}})
			chunks = append(chunks, string(chunk))
		}
		history, _ := json.Marshal(answer(append(chunks, `{"choices":[{"delta":{"content":"Hi"}}]}`)...).Output)
		body, _, err := translate(`{"input":` + string(history) + `}`)
		var got struct{ Messages []map[string]string }
		_ = json.Unmarshal(body, &got)
		want := []map[string]string{{"role": "assistant", "content": "Hi", field: strings.Join(pieces, "")}}
		if diff := cmp.Diff(want, got.Messages); diff != "" || err != nil {
			t.Fatal(diff, err)
		}
	})
}
