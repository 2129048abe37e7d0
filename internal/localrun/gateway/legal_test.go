package gateway

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/testkit/standin"
)

// demandingRequests have, for each API, the fields that an effort or a provider can clash with.
func demandingRequests() map[API][]string {
	const (
		schema        = `{"type":"object","properties":{},"additionalProperties":false}`
		messagesTools = `"messages":[{"role":"user","content":"Hi"}],"tools":[{"name":"ls","input_schema":` + schema + `}]`
		responseTools = `"input":"Hi","tools":[{"type":"function","name":"ls","parameters":` + schema + `}]`
		chatTools     = `"messages":[{"role":"user","content":"Hi"}],"tools":[{"type":"function","function":{"name":"ls"}}]`
		format        = `,"text":{"format":{"type":"json_schema","name":"n","schema":` + schema + `}}`
	)
	return map[API][]string{
		APIMessages: {
			messagesTools + `,"max_tokens":32000`, messagesTools + `,"max_tokens":1024`, messagesTools + `,"max_tokens":2048`,
			messagesTools + `,"max_tokens":32000,"tool_choice":{"type":"any"}`,
			messagesTools + `,"max_tokens":32000,"thinking":{"type":"enabled","budget_tokens":31999}`,
		},
		APIResponses: {
			responseTools + `,"max_output_tokens":100`, responseTools + `,"tool_choice":{"type":"function","name":"ls"}`, responseTools + format,
			`"input":"Hi","tools":[{"type":"custom","name":"exec"}],"tool_choice":"required"` + format,
		},
		APIChat: {chatTools, chatTools + `,"tool_choice":"required","reasoning_effort":"none"`},
	}
}

func realModels() map[string][]string {
	return map[string][]string{
		"anthropic":         {"claude-haiku-4-5", "claude-sonnet-4-6", "claude-opus-4-8", "claude-opus-5-5", "claude-fable-5-1"},
		"openai":            {"gpt-4.1", "gpt-5.4", "gpt-5.6-sol", "gpt-6.1-sol"},
		"deepseek":          {"deepseek-flash"},
		"openrouter":        {"anthropic/claude-haiku-4.5", "anthropic/claude-sonnet-5.5", "openai/gpt-5.4"},
		"openai-compatible": {"qwen3:8b", "gpt-5.4", "gpt-5.6-sol", "deepseek-v4-pro"},
	}
}

func TestNoRouteMakesALegalRequestIllegal(t *testing.T) {
	for provider, names := range realModels() {
		for _, effort := range []project.Effort{"auto", "off", "low", "high", "max"} {
			t.Run(fmt.Sprint(provider, " ", effort), func(t *testing.T) {
				b, server := newLiveBrain(t, LiveOptions{Provider: provider, Effort: effort}, standin.Step{Text: "hello"})
				for api, requests := range demandingRequests() {
					if _, err := b.options.Live.route.Upstream(Request{API: api}); err == nil {
						b.postLegal(api, names, requests)
					}
				}
				if len(server.Requests()) < 2*len(names) {
					t.Errorf("only %d requests were legal to begin with", len(server.Requests()))
				}
			})
		}
	}
}

// postLegal sends each of the requests to each of the models that would take it as it is.
func (b *brain) postLegal(api API, names, requests []string) {
	for _, model := range names {
		for _, fields := range requests {
			body := fmt.Sprintf(`{"model":%q,"stream":true,%s}`, model, fields)
			if standin.Check(api, http.Header{"Anthropic-Version": {"2023-06-01"}}, []byte(body)) != nil {
				continue
			}
			got := b.post(apiURLs()[api], body)
			if <-b.began; b.call().Reply.Text != "hello" {
				b.t.Errorf("%s: %+v", body, got)
			}
		}
	}
}
