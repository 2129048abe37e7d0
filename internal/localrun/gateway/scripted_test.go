package gateway

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator/rules"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/scenario"
)

const (
	hello     = `"model":"m","max_tokens":9,"messages":[{"role":"user","content":"hi"}]`
	withTools = `{` + hello + `,"tools":[{"name":"mcp__oc__bash","input_schema":{"type":"object"}}]}`
)

func offering(tool string) string { return strings.Replace(withTools, "mcp__oc__bash", tool, 1) }

// plainRequest is legal in api.
func plainRequest(api API, stream bool) string {
	if api == APIResponses {
		return fmt.Sprintf(`{"model":"m","input":"hi","stream":%t}`, stream)
	}
	return fmt.Sprintf(`{%s,"stream":%t}`, hello, stream)
}

func TestScriptedCallsTakeTheBrainsNameForATool(t *testing.T) {
	const input = `"model":"m","input":"hi"`
	for name, test := range map[string]struct{ url, body, want string }{
		"messages":                 {messagesURL, withTools, `"input":{"command":"ls"},"name":"mcp__oc__bash"`},
		"messages, bare names":     {messagesURL, offering("bash"), `"name":"bash"`},
		"messages, own prefix":     {messagesURL, offering("mcp__hands__bash"), `"name":"mcp__hands__bash"`},
		"a name like a stand-in's": {messagesURL, offering("placeholder__bash"), `"name":"placeholder__bash"`},
		"responses, unlisted":      {responsesURL, `{` + input + `}`, `"name":"bash","namespace":"mcp__oc"`},
		"responses, a namespace": {
			responsesURL, `{` + input + `,"tools":[{"type":"namespace","name":"hands","tools":[{"type":"function","name":"bash"}]}]}`, `"name":"bash","namespace":"hands"`,
		},
		"responses, flat names": {responsesURL, `{` + input + `,"tools":[{"type":"function","name":"mcp__oc__bash"}]}`, `"name":"mcp__oc__bash","status"`},
		"chat":                  {chatURL, `{` + hello + `,"tools":[{"type":"function","function":{"name":"bash"}}]}`, `"name":"bash"`},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBrain(t, Options{})
			b.SetResponder(simulator.Play([]scenario.Reply{{Text: "Checking.", Call: "bash", Args: map[string]any{"command": "ls"}}}))
			wantAll(t, b.post(test.url, test.body).body, "Checking.", test.want)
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

func TestSideRequestsAndRefusalsDoNotAdvanceTheScript(t *testing.T) {
	b := newBrain(t, Options{})
	b.SetResponder(simulator.Play([]scenario.Reply{{Text: "first"}, {Text: "second"}}))
	b.post(messagesURL, `{`+hello+`,"tools":[],"output_config":{"format":{"schema":{"properties":{"title":{}}}}}}`)
	for _, warming := range []string{"0", "1"} {
		wantAll(t, b.post(messagesURL, strings.Replace(withTools, "9", warming, 1)).body, "end_turn")
	}
	if got := b.post("https://api.anthropic.com/v1/messages/count_tokens", withTools); got.status != http.StatusNotFound {
		t.Errorf("count_tokens: %+v", got)
	}
	wantAll(t, b.post(messagesURL, offering("no good")).body, "should match pattern")
	wantAll(t, b.post(messagesURL, withTools).body, "first")
	b.post(messagesURL, `{`+hello+`}`)
	wantAll(t, b.post(messagesURL, withTools).body, "second")
}

func TestAThreadKeepsItsToolNames(t *testing.T) {
	b := newBrain(t, Options{Manner: simulator.Manner{Lenient: true}})
	b.post(messagesURL, offering("bash"))
	b.SetResponder(simulator.Improvise("!ls"))
	wantAll(t, b.post(messagesURL, `{"thread":{"type":"continue"}}`).body, `"name":"bash"`)
}

func TestAFreeformToolTakesItsInputAsText(t *testing.T) {
	b := newBrain(t, Options{})
	b.SetResponder(simulator.Play([]scenario.Reply{{Call: "exec", Args: map[string]any{"input": "1 + 1"}}}))
	got := b.post(responsesURL, `{"model":"m","input":[{"type":"additional_tools","tools":[{"type":"namespace","name":"functions","tools":[{"type":"custom","name":"exec"}]}]}]}`)
	wantAll(t, got.body, `"input":"1 + 1","name":"exec","namespace":"functions"`, `"type":"custom_tool_call"`)
}

func TestTokensFollowTheRequest(t *testing.T) {
	b := newBrain(t, Options{})
	count := func(body string) int64 {
		b.post(responsesURL, body)
		return b.call().Usage.Input
	}
	long := strings.Repeat("word ", 48_000)
	if short, long := count(`{"model":"m","input":"hi"}`), count(`{"model":"m","input":"`+long+`"}`); short > 10 || long < 60_000 || long > 60_010 {
		t.Errorf("a short request counts %d, and one of 240 KB %d", short, long)
	}
	if image := count(`{"model":"m","input":[{"role":"user","content":[{"type":"input_image","image_url":"` + long + `"}]}]}`); image > 2000 {
		t.Errorf("an image counts %d", image)
	}
	id := regexp.MustCompile(`resp_\w+`).FindString(b.post(responsesURL, `{"model":"m","input":"`+long+`"}`).body)
	if next := count(`{"model":"m","input":"hi","previous_response_id":"` + id + `"}`); next < 60_000 {
		t.Errorf("a request that continues a long one counts %d", next)
	}
}

func TestRetryAfterLetsTheClientTryAgain(t *testing.T) {
	b := newBrain(t, Options{})
	for wait, want := range map[time.Duration]string{0: "", 200 * time.Millisecond: "1", 2 * time.Second: "2"} {
		b.SetResponder(simulator.Play([]scenario.Reply{{Error: 529, RetryAfter: &wait}}))
		if got := b.post(messagesURL, withTools); got.status != 529 || got.header.Get("Retry-After") != want || got.header.Get("X-Should-Retry") != "" {
			t.Errorf("%s: %+v", wait, got)
		}
	}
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

func TestARefusalHasItsProvidersShape(t *testing.T) {
	b := newBrain(t, Options{})
	got := b.post(messagesURL, `{"model":"m","messages":[]}`)
	wantAll(t, got.body, `{"error":{"message":"max_tokens: Field required","type":"invalid_request_error"},"request_id":"req_`, `"type":"error"`)
	if call := b.call(); got.status != http.StatusBadRequest || !call.Refused || call.Failure.Code != FailureInvalidRequest {
		t.Errorf("status %d, call = %+v", got.status, call)
	}
	wantAll(t, b.post(responsesURL, `{"model":"m","input":[{"type":"function_call_output","call_id":"c","output":""}]}`).body,
		`{"error":{"code":null,"message":"No tool call found for function call output with call_id c.","param":"input","type":"invalid_request_error"}}`)
	b.key = "another"
	wantAll(t, b.post(messagesURL, withTools).body, "authentication_error")
	wantAll(t, b.post(chatURL, plainRequest(APIChat, false)).body, "invalid_api_key")
}

func TestABodyThatCannotBeReadIsRefused(t *testing.T) {
	b := newBrain(t, Options{Manner: simulator.Manner{Lenient: true}})
	for _, body := range []string{
		"", "{", "[]", "{} {}", "\x1f\x8b", `{"a":` + strings.Repeat("[", 1<<20), `{"a":[` + strings.Repeat("0,", wire.MaxValues) + "0]}",
	} {
		for _, url := range []string{messagesURL, chatURL} {
			if got := b.post(url, body); got.status != http.StatusBadRequest || !strings.Contains(got.body, "invalid_request_error") || len(got.body) > 2000 {
				t.Errorf("%.20q: %.300v", body, got)
			}
		}
	}
	if got := b.post(messagesURL, strings.Repeat(" ", rules.MaxRequestBytes+1)); got.status != http.StatusRequestEntityTooLarge || !strings.Contains(got.body, "request_too_large") {
		t.Errorf("too large: %+v", got)
	}
}
