package gateway

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/scenario"
	"github.com/oc-runtime/oc/internal/testkit/standin"
)

const key = "sk-dummy-0123456789abcdef"

func apiURLs() map[API]string {
	return map[API]string{APIMessages: messagesURL, APIResponses: responsesURL, APIChat: chatURL}
}

func newLiveBrain(t testing.TB, options LiveOptions, steps ...standin.Step) (*brain, *standin.Provider) {
	provider := &standin.Provider{Key: key, Steps: steps}
	return liveBrainAt(t, options, standin.Strict(provider, func(err error) { t.Error(err) })), provider
}

// requestTo is a legal request for the API at url, with any more fields.
func requestTo(url string, stream bool, more ...string) string {
	api := APIMessages // Chat takes the same
	if url == responsesURL {
		api = APIResponses
	}
	return strings.Join(append([]string{strings.TrimSuffix(plainRequest(api, stream), "}")}, more...), ",") + "}"
}

func liveBrainAt(t testing.TB, options LiveOptions, provider http.Handler) *brain {
	server := httptest.NewServer(provider)
	t.Cleanup(server.Close)
	options.URL, options.Model, options.Effort = server.URL, "m", cmp.Or(options.Effort, project.EffortAuto)
	options.Environ = []string{strings.ToUpper(strings.ReplaceAll(options.Provider, "-", "_")) + "_API_KEY=" + key}
	return newBrain(t, Options{Live: must(NewLive(options))})
}

// pairings has a route for each way in which a reply is carried.
func pairings() map[string]struct{ provider, url, tool, tools string } {
	return map[string]struct{ provider, url, tool, tools string }{
		"messages":  {"anthropic", messagesURL, "mcp__oc__bash", `[]`},
		"responses": {"openai", responsesURL, "bash", `[]`},
		"chat":      {"deepseek", chatURL, "bash", `[{"type":"function","function":{"name":"bash"}}]`},
		"relay":     {"openai-compatible", responsesURL, "mcp__oc__bash", `[{"type":"namespace","name":"mcp__oc","tools":[{"type":"function","name":"bash"}]}]`},
	}
}

func TestAnEchoedKeyReachesNeitherTheBrainNorTheObserver(t *testing.T) {
	for name, p := range pairings() {
		for _, stream := range []bool{true, false} {
			b, provider := newLiveBrain(t, LiveOptions{Provider: p.provider},
				standin.Step{Reasoning: "I saw KEY", Text: "It is KEY.", Tool: p.tool, Args: `{"command":"echo KEY"}`})
			got := b.post(p.url, requestTo(p.url, stream, `"tools":`+p.tools))
			// The stand-in sends five characters at a time, so any five of these would show a leak.
			for i := 3; i+5 <= len(key); i++ {
				if strings.Contains(fmt.Sprint(got), key[i:i+5]) {
					t.Fatalf("%s: the brain got %s in %v", name, key[i:i+5], got)
				}
			}
			call := b.call()
			want := scenario.Reply{Thinking: "I saw [redacted]", Text: "It is [redacted].", Call: "bash", Args: map[string]any{"command": "echo [redacted]"}}
			if !reflect.DeepEqual(call.Reply, want) || call.FirstToken <= 0 || call.Usage != (contract.Usage{Reported: true, Input: 100, CacheRead: 20, Output: 7}) {
				t.Errorf("%s: call = %+v", name, call)
			}
			if sent := fmt.Sprint(provider.Requests()); strings.Contains(sent, b.Placeholder()) {
				t.Errorf("%s: the provider got the placeholder: %s", name, sent)
			}
		}
	}
}

func TestProviderFailuresAreClassed(t *testing.T) {
	const monthlyCap = `{"type":"error","error":{"type":"rate_limit_error","message":"Capped","details":{"error_code":"enforced_spend_limit_reached"}}}`
	for _, test := range []struct {
		pairing       string
		status        int
		body          string
		class, reason string
	}{
		{"messages", 401, `{"type":"error","error":{"type":"authentication_error","message":"bad key KEY"}}`, FailureAuth, "bad key [redacted]"},
		{"messages", 400, `{"type":"error","error":{"type":"invalid_request_error","message":"Your credit balance is too low"}}`, FailureQuota, "too low"},
		{"messages", 400, `{"type":"error","error":{"type":"invalid_request_error","message":"effort is not supported"}}`, FailureInvalidRequest, "effort is not supported"},
		{"messages", 200, "event: error\ndata: {\"type\":\"error\",\"error\":{\"type\":\"overloaded_error\",\"message\":\"Overloaded\"}}\n\n", FailureUnavailable, "Overloaded"},
		{"messages", 200, "<html>Welcome</html>", FailureUnavailable, "check --provider-url"},
		{"responses", 429, `{"error":{"type":"insufficient_quota","code":"insufficient_quota","message":"No quota"}}`, FailureQuota, "No quota"},
		{"responses", 429, `{"error":{"code":"rate_limit_exceeded","message":"Slow down"}}`, FailureRateLimit, "Slow down"},
		{"responses", 200, `data: {"type":"error","code":"rate_limit_exceeded","message":"Wait"}` + "\n\n" +
			`data: {"type":"response.failed","response":{"error":{"code":"rate_limit_exceeded","message":"Wait"}}}` + "\n\n", FailureRateLimit, "Wait"},
		{"messages", 400, `{"error":{"type":"invalid_request_error","message":"You have reached your specified API usage limits."}}`, FailureQuota, "usage limits"},
		{"messages", 429, monthlyCap, FailureQuota, "Capped"},
		{"messages", 200, "event: error\ndata: " + monthlyCap + "\n\n", FailureQuota, "Capped"},
		{"messages", 403, `{"error":{"type":"permission_error","message":"Not this key"}}`, FailureAuth, "Not this key"},
		{"responses", 429, `{"error":{"type":"insufficient_quota","code":"a_code_of_tomorrow","message":"No quota"}}`, FailureQuota, "No quota"},
		{"responses", 200, `data: {"type":"response.failed","response":{"error":{"code":"credit_balance_exhausted","message":"Spent"}}}` + "\n\n", FailureQuota, "Spent"},
		{"relay", 429, `{"error":{"code":"project_spend_limit_exceeded","message":"Spent"}}`, FailureQuota, "Spent"},
		{"relay", 200, `data: {"error":{"code":429,"type":"insufficient_quota","message":"Spent"}}` + "\n\n", FailureQuota, "Spent"},
		{"chat", 403, `{"error":{"code":403,"message":"Flagged","metadata":{"reasons":["violence"]}}}`, FailureInvalidRequest, "Flagged"},
		{"chat", 403, `{"error":{"code":403,"message":"Request blocked: a pattern"}}`, FailureInvalidRequest, "blocked"},
		{"chat", 200, `data: {"error":{"code":403,"message":"No","metadata":{"error_type":"content_policy_violation"}}}` + "\n\n", FailureInvalidRequest, "No"},
		{"chat", 403, `{"error":{"code":403,"message":"Budget","metadata":{"limit_source":"openrouter_key_limit"}}}`, FailureQuota, "Budget"},
		{"chat", 402, `{"error":{"code":402,"message":"Wait","metadata":{"limit_source":"openrouter_in_flight_budget"}}}`, FailureRateLimit, "Wait"},
		{"chat", 200, `{"error":{"code":402,"message":"No credits"}}`, FailureQuota, "No credits"},
		{"relay", 402, `{"error":{"message":"Insufficient Balance"}}`, FailureQuota, "Insufficient Balance"},
		{"relay", 404, `{"error":"no such model"}`, FailureInvalidRequest, "no such model"},
		{"relay", 503, "upstream is down", FailureUnavailable, "upstream is down"},
		{"relay", 200, `data: {"error":{"code":429,"message":"Busy"},"choices":[{"finish_reason":"error"}]}` + "\n\n", FailureRateLimit, "Busy"},
		{"relay", 200, `data: {"choices":[{"delta":{"content":"Half"}}]}` + "\n\n", FailureUnavailable, "broke off"},
	} {
		p := pairings()[test.pairing]
		b, _ := newLiveBrain(t, LiveOptions{Provider: p.provider}, standin.Step{Status: test.status, Body: test.body})
		got := b.post(p.url, requestTo(p.url, true))
		wantAll(t, got.body, test.reason)
		if test.status == http.StatusOK && p.url == responsesURL {
			wantAll(t, got.body, "response.failed")
			if test.pairing == "relay" && test.class == FailureQuota {
				wantAll(t, got.body, `"code":"insufficient_quota"`)
			}
		} else if test.status != http.StatusOK && got.status != test.status {
			t.Errorf("%s: the brain got status %d", test.body, got.status)
		}
		if failure := b.call().Failure; failure == nil || failure.Code != test.class || !strings.Contains(failure.Message, test.reason) {
			t.Errorf("%s: failure = %+v, want %s", test.body, failure, test.class)
		}
	}
}

func TestA402ThatNamesAWaitIsARateLimit(t *testing.T) {
	b := liveBrainAt(t, LiveOptions{Provider: "openrouter"}, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "5")
		w.WriteHeader(http.StatusPaymentRequired)
	}))
	got := b.post(messagesURL, withTools)
	if failure := b.call().Failure; failure.Code != FailureRateLimit || !failure.Retriable || got.status != http.StatusPaymentRequired {
		t.Errorf("failure = %+v, and the brain got %+v", failure, got)
	}
}

func TestAStreamThatBreaksOffBreaksOffForTheBrain(t *testing.T) {
	b, _ := newLiveBrain(t, LiveOptions{Provider: "anthropic"}, standin.Step{Status: 200, Body: "data: {\"type\":\"ping\"}\n\n"})
	stream := b.stream(t.Context(), messagesURL, requestTo(messagesURL, true))
	defer stream.Close()
	if _, err := io.ReadAll(stream); err == nil || b.call().Failure.Code != FailureUnavailable {
		t.Errorf("the stream ended with %v", err)
	}
}

func TestTextStreamsThroughAndACancelReachesTheProvider(t *testing.T) {
	for name, first := range map[string]string{
		"messages": `{"type":"content_block_delta","index":0,"delta":{"text":"Early"}}`,
		"relay":    `{"choices":[{"delta":{"content":"Early"}}]}`,
	} {
		p, left := pairings()[name], make(chan struct{})
		b := liveBrainAt(t, LiveOptions{Provider: p.provider}, standin.Strict(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "data: %s\n\n", first)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
			close(left)
		}), func(err error) { t.Error(err) }))
		ctx, cancel := context.WithCancel(t.Context())
		stream := b.stream(ctx, p.url, requestTo(p.url, true))
		readUntil(stream, "Early")
		cancel()
		stream.Close()
		<-left
		if call := <-b.ended; call.Status != 0 || call.Failure != nil {
			t.Errorf("%s: call = %+v", name, call)
		}
	}
}

func TestTheKeyNeverFollowsARedirect(t *testing.T) {
	elsewhere := &standin.Provider{Steps: []standin.Step{{Text: "got it"}}}
	server := httptest.NewServer(elsewhere)
	defer server.Close()
	b := liveBrainAt(t, LiveOptions{Provider: "anthropic"}, http.RedirectHandler(server.URL+"/v1/messages?k="+key, http.StatusTemporaryRedirect))
	got := b.post(messagesURL, withTools)
	wantAll(t, got.body, "never follows a redirect", server.URL, "k=[redacted]")
	if len(elsewhere.Requests()) > 0 || got.header.Get("Location") != "" {
		t.Errorf("the redirect was followed or passed on: %+v", got)
	}
}

func TestOnlyThePlaceholderIsSwapped(t *testing.T) {
	b, provider := newLiveBrain(t, LiveOptions{Provider: "anthropic"}, standin.Step{Text: "hello"})
	b.key = "another"
	if got := b.post(messagesURL, withTools); got.status != http.StatusUnauthorized || len(provider.Requests()) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestToolsThatTheRelayCannotCarryAreNamed(t *testing.T) {
	b, _ := newLiveBrain(t, LiveOptions{Provider: "openai-compatible"}, standin.Step{Text: "hello"})
	wantAll(t, b.post(responsesURL, requestTo(responsesURL, false, `"tools":[{"type":"web_search"}]`)).body, "hello")
	wantAll(t, b.warned(), "web_search")
	wantAll(t, b.post(responsesURL, requestTo(responsesURL, false, `"tools":[{"type":"tool_search"}]`)).body, "hides its tools")
}

func TestTheRelayTakesWhatLooserServersSend(t *testing.T) {
	for name, body := range map[string]string{
		"no stream": `{"choices":[{"message":{"content":"Whole"},"finish_reason":"stop"}]}`,
		"no [DONE]": `data:{"choices":[{"delta":{"content":"Whole"},"finish_reason":"stop"}]}`,
	} {
		b, _ := newLiveBrain(t, LiveOptions{Provider: "openai-compatible"}, standin.Step{Status: 200, Body: body})
		wantAll(t, b.post(responsesURL, requestTo(responsesURL, true)).body, `"delta":"Whole"`, "event: response.completed")
		if call := b.call(); call.Failure != nil || call.Usage.Reported {
			t.Errorf("%s: call = %+v", name, call)
		}
	}
}

func TestAutoSendsTheRequestAsItIs(t *testing.T) {
	const body = `{ "thinking": {"type": "enabled", "budget_tokens": 1024}, "model": "m", "max_tokens": 2048, "messages": [{"role": "user", "content": "Hi"}] }`
	b, provider := newLiveBrain(t, LiveOptions{Provider: "anthropic"}, standin.Step{Text: "hello"})
	b.post(messagesURL, body)
	if sent := provider.Requests()[0]; sent.Body != body || sent.URI != "/v1/messages?beta=true" || sent.Header.Get("Anthropic-Version") == "" {
		t.Errorf("sent %+v", sent)
	}
}

func TestTheCallersProxyIsHonoured(t *testing.T) {
	asked := make(chan string, 1)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- fmt.Sprint(r.Method, " ", r.Host, " ", r.Header)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer proxy.Close()
	live := must(NewLive(LiveOptions{Model: "anthropic/m", URL: "https://provider.invalid", Effort: project.EffortAuto, Environ: []string{"ANTHROPIC_API_KEY=" + key}}))
	b := newBrain(t, Options{Live: live, Environ: []string{"https_proxy=" + proxy.URL}})
	wantAll(t, b.post(messagesURL, withTools).body, "cannot reach anthropic at provider.invalid")
	if got := <-asked; !strings.HasPrefix(got, "CONNECT provider.invalid:443") || strings.Contains(got, key) {
		t.Errorf("the proxy was asked %s", got)
	}
}
