package relay

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/testkit/standin"
)

type drawnTool struct{ namespace, name, kind string }

// drawTools picks among names that collide, or grow too long, once they are flattened.
func drawTools(t *rapid.T) []drawnTool {
	long := strings.Repeat("x", 63)
	return rapid.SliceOfNDistinct(rapid.Custom(func(t *rapid.T) drawnTool {
		return drawnTool{
			rapid.SampledFrom([]string{"", "a", "a__b", "crm.v2", long + "1", long + "2"}).Draw(t, "namespace"),
			rapid.SampledFrom([]string{"c", "b__c", "a__c", "a__b__c", long + "1", long + "2"}).Draw(t, "name"),
			rapid.SampledFrom([]string{"function", "custom"}).Draw(t, "kind"),
		}
	}), 1, 8, func(tool drawnTool) string { return tool.namespace + " " + tool.name }).Draw(t, "tools")
}

func (tool drawnTool) declaration() wire.Object {
	declared := wire.Object{"type": tool.kind, "name": tool.name}
	if tool.namespace == "" {
		return declared
	}
	return wire.Object{"type": "namespace", "name": tool.namespace, "tools": []wire.Object{declared}}
}

func (tool drawnTool) exchange(id string) (call, output wire.Object) {
	call = wire.Object{"type": "function_call", "call_id": id, "namespace": tool.namespace, "name": tool.name, "arguments": "{}"}
	if tool.kind == "custom" {
		call["type"], call["input"] = "custom_tool_call", "text"
		delete(call, "arguments")
	}
	return call, wire.Object{"type": fmt.Sprint(call["type"], "_output"), "call_id": id, "output": "result of " + id}
}

// drawInput answers each call at any later point.
func drawInput(t *rapid.T, tools []drawnTool) []wire.Object {
	input := []wire.Object{{"role": "user", "content": "Hi"}}
	var owed []wire.Object
	for i, kind := range rapid.SliceOf(rapid.SampledFrom(strings.Fields("call call output output reasoning tools uncalled user assistant developer"))).Draw(t, "items") {
		switch kind {
		case "call":
			call, output := rapid.SampledFrom(tools).Draw(t, "called").exchange(fmt.Sprint("call_", i))
			input, owed = append(input, call), append(owed, output)
		case "output":
			if len(owed) > 0 {
				at := rapid.IntRange(0, len(owed)-1).Draw(t, "answered")
				input = append(input, owed[at])
				owed = slices.Delete(owed, at, at+1)
			}
		case "reasoning":
			input = append(input, wire.Object{"type": kind, "summary": []string{}, "encrypted_content": packState(map[string]string{"reasoning": "Hm"})})
		case "uncalled":
			input = append(input, wire.Object{"type": "function_call_output", "output": "result of nothing"})
		case "tools":
			input = append(input, wire.Object{"type": "additional_tools", "role": "developer", "tools": []wire.Object{tools[0].declaration()}})
		default:
			input = append(input, wire.Object{"role": kind, "content": rapid.SampledFrom([]string{"", "Text"}).Draw(t, "text")})
		}
	}
	return append(input, owed...)
}

func drawRequest(t *rapid.T, tools []drawnTool) []byte {
	declared := []wire.Object{{"type": "web_search"}}
	for _, tool := range tools {
		declared = append(declared, tool.declaration())
	}
	first := wire.Object{"type": tools[0].kind, "name": tools[0].name}
	return wire.Encode(wire.Object{
		"model": rapid.SampledFrom([]string{"qwen3:8b", "gpt-5.4", "gpt-5.6-sol", "o3"}).Draw(t, "model"),
		"tools": declared, "input": drawInput(t, tools), "max_output_tokens": 100,
		"tool_choice": rapid.SampledFrom([]any{
			"auto", "required", first, declared[0], wire.Object{"type": "allowed_tools", "mode": "required", "tools": []wire.Object{first}},
		}).Draw(t, "choice"),
	})
}

type chatFunction struct{ Function struct{ Name string } }

func TestALegalRequestStaysLegal(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		body := drawRequest(t, drawTools(t))
		if err := standin.Check(wire.Responses, nil, body); err != nil {
			t.Fatal("the test's own request: ", err)
		}
		chat, _, err := translate(string(body))
		if err == nil {
			err = standin.Check(wire.Chat, nil, chat)
		}
		if err != nil {
			t.Fatal(err)
		}
		if got, want := strings.Count(string(chat), "result of"), strings.Count(string(body), "result of"); got != want {
			t.Fatalf("%d of %d results are left in %s", got, want, chat)
		}
		var sent struct {
			Tools  []chatFunction
			Choice json.RawMessage `json:"tool_choice"`
		}
		_ = json.Unmarshal(chat, &sent)
		var named chatFunction
		if json.Unmarshal(sent.Choice, &named) == nil && !slices.Contains(sent.Tools, named) {
			t.Fatalf("tool_choice names no function of %s", chat)
		}
	})
}

func TestACallComesBackToTheToolThatItWasOfferedFor(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		tools := drawTools(t)
		var declared []wire.Object
		for _, tool := range tools {
			declared = append(declared, tool.declaration())
		}
		request, _ := wire.Parse(wire.Responses, wire.Encode(wire.Object{"tools": declared}))
		chat, _, _ := Translate(request)
		var sent struct{ Tools []chatFunction }
		_ = json.Unmarshal(chat, &sent)
		var got []drawnTool
		for _, offered := range sent.Tools {
			call := NewAnswer(httptest.NewRecorder(), request).unflatten(wire.ToolCall{Name: offered.Function.Name}, newFunctionNames(request.Declared))
			got = append(got, drawnTool{call.Namespace, call.Name, map[bool]string{false: "function", true: "custom"}[call.Freeform]})
		}
		if diff := cmp.Diff(tools, got, cmp.AllowUnexported(drawnTool{})); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestOnlyTheAllowedToolsAreOffered(t *testing.T) {
	chat, leftOut, err := translate(`{` + offer + `,"tool_choice":{"type":"allowed_tools","mode":"required","tools":[{"type":"custom","name":"patch"}]}}`)
	if got := string(chat); err != nil || len(leftOut) > 0 || strings.Contains(got, "bash") || !strings.Contains(got, `"patch"`) || !strings.Contains(got, `"tool_choice":"required"`) {
		t.Error(got, leftOut, err)
	}
}
