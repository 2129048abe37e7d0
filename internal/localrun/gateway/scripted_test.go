package gateway

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/scenario"
)

const withTools = `{"model":"m","tools":[{"name":"mcp__oc__bash"}],"messages":[{"role":"user","content":"hi"}]}`

func TestScriptedAnswersInEachAPI(t *testing.T) {
	for name, test := range map[string]struct {
		url, body string
		want      []string
	}{
		"messages": {messagesURL, withTools, []string{`"text":"Checking."`, `"input":{"command":"ls"},"name":"mcp__oc__bash"`, `"stop_reason":"tool_use"`}},
		"messages stream": {messagesURL, `{"stream":true}`, []string{
			"event: message_start\n", `"text":"Checking.","type":"text_delta"`, `"name":"mcp__oc__bash"`, `"partial_json":"{\"command\":\"ls\"}"`, "event: message_stop\n",
		}},
		"messages, bare names": {messagesURL, `{"tools":[{"name":"bash"}]}`, []string{`"name":"bash"`}},
		"messages, own prefix": {messagesURL, `{"tools":[{"name":"mcp__hands__bash"}]}`, []string{`"name":"mcp__hands__bash"`}},
		"responses":            {responsesURL, `{"input":"hi"}`, []string{`"text":"Checking."`, `"name":"bash","namespace":"mcp__oc"`, `"total_tokens"`}},
		"responses stream": {
			responsesURL, `{"stream":true,"tools":[{"type":"namespace","name":"mcp__oc","tools":[{"type":"function","name":"bash"}]}]}`,
			[]string{"event: response.output_item.done\n", `"name":"bash","namespace":"mcp__oc"`, "event: response.completed\n"},
		},
		"responses, flat names": {responsesURL, `{"tools":[{"type":"function","name":"mcp__oc__bash"}]}`, []string{`"name":"mcp__oc__bash","status"`}},
		"chat":                  {chatURL, `{"tools":[{"function":{"name":"bash"}}]}`, []string{`"content":"Checking."`, `"name":"bash"`, `"finish_reason":"tool_calls"`}},
		"chat stream":           {chatURL, `{"stream":true}`, []string{`"chat.completion.chunk"`, `"content":"Checking."`, "data: [DONE]\n\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBrain(t, Options{})
			b.SetResponder(simulator.Play([]scenario.Reply{{Text: "Checking.", Call: "bash", Args: map[string]any{"command": "ls"}}}))
			wantAll(t, b.post(test.url, test.body).body, test.want...)
			if call := b.call(); call.Status != http.StatusOK || call.Usage.Input == 0 || call.Usage.Output == 0 {
				t.Errorf("call = %+v", call)
			}
			wantAll(t, b.post(test.url, test.body).body, simulator.ClosingText)
			if b.warned() != "" {
				t.Error(b.warned())
			}
		})
	}
}

func TestSideRequestsDoNotAdvanceTheScript(t *testing.T) {
	b := newBrain(t, Options{})
	b.SetResponder(simulator.Play([]scenario.Reply{{Text: "first"}, {Text: "second"}}))
	b.post(messagesURL, `{"tools":[],"output_config":{"format":{"schema":{"properties":{"title":{}}}}}}`)
	b.post(messagesURL, `{"max_tokens":1,"tools":[{"name":"bash"}]}`)
	if got := b.post("https://api.anthropic.com/v1/messages/count_tokens", withTools); got.status != http.StatusNotFound {
		t.Errorf("count_tokens: %+v", got)
	}
	wantAll(t, b.post(messagesURL, withTools).body, "first")
	b.post(messagesURL, `{"messages":[{"role":"user","content":"summarise this"}]}`)
	wantAll(t, b.post(messagesURL, withTools).body, "second")
}

func TestAThreadKeepsItsToolNames(t *testing.T) {
	b := newBrain(t, Options{})
	b.post(messagesURL, `{"tools":[{"name":"bash"}]}`)
	b.SetResponder(simulator.Improvise("!ls"))
	wantAll(t, b.post(messagesURL, `{"thread":{"type":"continue"}}`).body, `"name":"bash"`)
}

func TestAFreeformToolTakesItsInputAsText(t *testing.T) {
	b := newBrain(t, Options{})
	b.SetResponder(simulator.Play([]scenario.Reply{{Call: "exec", Args: map[string]any{"input": "1 + 1"}}}))
	got := b.post(responsesURL, `{"input":[{"type":"additional_tools","tools":[{"type":"namespace","name":"functions","tools":[{"type":"custom","name":"exec"}]}]}]}`)
	wantAll(t, got.body, `"input":"1 + 1","name":"exec","namespace":"functions"`, `"type":"custom_tool_call"`)
}

func TestScriptedErrors(t *testing.T) {
	b := newBrain(t, Options{})
	for status, class := range map[int]string{400: FailureInvalidRequest, 401: FailureAuth, 402: FailureQuota, 429: FailureRateLimit, 529: FailureUnavailable} {
		b.SetResponder(simulator.Play([]scenario.Reply{{Error: status, Text: "no luck"}}))
		got := b.post(messagesURL, withTools)
		if got.status != status || got.header.Get("X-Should-Retry") != "false" {
			t.Errorf("%d: %+v", status, got)
		}
		wantAll(t, got.body, `"message":"no luck"`)
		if failure := b.call().Failure; failure.Code != class {
			t.Errorf("%d: %+v", status, failure)
		}
	}
}

func TestAHeldRequestEndsWithTheBrainOrTheGateway(t *testing.T) {
	for _, reply := range []scenario.Reply{{Hang: true}, {Text: "late", Delay: time.Hour}} {
		for _, closes := range []bool{false, true} {
			b := newBrain(t, Options{})
			b.SetResponder(simulator.Play([]scenario.Reply{reply}))
			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				<-b.began
				if closes {
					b.Close()
				} else {
					cancel()
				}
			}()
			b.failure(ctx, messagesURL, withTools)
			if call := <-b.ended; call.Status != 0 || call.Failure != nil {
				t.Errorf("call = %+v", call)
			}
			cancel()
		}
	}
}

func TestBadRequestsAreNamed(t *testing.T) {
	b := newBrain(t, Options{})
	if got := b.post(messagesURL, "{"); got.status != http.StatusBadRequest {
		t.Errorf("bad JSON: %+v", got)
	}
	if got := b.post(responsesURL, strings.Repeat(" ", MaxRequestBytes+1)); got.status != http.StatusRequestEntityTooLarge {
		t.Errorf("too large: %+v", got)
	}
	b.key = "another"
	b.post(messagesURL, withTools)
	wantAll(t, b.warned(), "not a messages request", "larger than 32 MiB", "send the value of ANTHROPIC_API_KEY")
}
