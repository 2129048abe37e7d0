package route

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
)

// fitting is a request's fields, less its model, before and after the route, and a part of the warning if there is one.
type fitting struct {
	provider, model     string
	api                 wire.API
	effort              project.Effort
	body, want, warning string
}

func (f fitting) check(t *testing.T) {
	t.Helper()
	var warnings []string
	_, _, body := sent(t, Options{Provider: f.provider, URL: "https://host.invalid", Effort: f.effort}, Outgoing{
		API: f.api, Model: f.model, Main: true, Body: []byte("{" + f.body + "}"), Warn: func(message string) { warnings = append(warnings, message) },
	})
	var got, want map[string]any
	if json.Unmarshal([]byte(body), &got) != nil || json.Unmarshal([]byte("{"+f.want+"}"), &want) != nil {
		t.Fatalf("%+v: sent %s", f, body)
	}
	delete(got, "model")
	delete(got, "session_id")
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%+v:\n%s", f, diff)
	}
	if warned := strings.Join(warnings, "\n"); (warned == "") != (f.warning == "") || !strings.Contains(warned, f.warning) {
		t.Errorf("%+v: warned %q", f, warned)
	}
}

func TestClaudeGetsTheThinkingThatItHas(t *testing.T) {
	const (
		haiku    = "claude-haiku-4-5"
		roomy    = `"max_tokens":32000,`
		budget   = `"thinking":{"type":"enabled","budget_tokens":`
		disabled = `,"thinking":{"type":"disabled"}`
		low      = `"thinking":{"type":"adaptive"},"output_config":{"effort":"low"}`
		forced   = `"tool_choice":{"type":"any"}`
		prefill  = `"messages":[{"role":"assistant"}]`
	)
	for _, f := range []fitting{
		{model: haiku, effort: "low", body: roomy + `"output_config":{"effort":"max"}`, want: roomy + budget + `2048}`},
		{model: haiku, effort: "high", body: roomy + `"temperature":1`, want: roomy + `"temperature":1,` + budget + `16000}`},
		{model: haiku, effort: "max", body: `"max_tokens":32000`, want: roomy + budget + `24000}`},
		{model: haiku, effort: "high", body: `"max_tokens":1366`, want: `"max_tokens":1366,` + budget + `1024}`, warning: "in place of 16000"},
		{model: haiku, effort: "high", body: `"max_tokens":1365,"top_k":1`, want: `"max_tokens":1365,"top_k":1` + disabled, warning: "no room"},
		{model: haiku, effort: "low", body: roomy + forced, want: roomy + forced + disabled, warning: "forces a tool"},
		{model: haiku, effort: "low", body: roomy + prefill, want: roomy + prefill + disabled, warning: "begins its answer"},
		{model: "claude-opus-4-8", effort: "low", body: forced, want: forced + "," + low},
		{model: "claude-sonnet-4-6", effort: "low", body: `"temperature":0,"top_k":1`, want: low, warning: "takes no temperature"},
		{model: "claude-opus-5-5", effort: "off", want: low, warning: "cannot turn its reasoning off"},
	} {
		f.provider, f.api = Anthropic, wire.Messages
		f.check(t)
	}
}

func TestGPTGetsTheEffortThatItHas(t *testing.T) {
	const tools = `"tools":[{}]`
	word := func(effort string) string { return `"reasoning":{"effort":"` + effort + `"}` }
	for _, f := range []fitting{
		{OpenAI, "gpt-5.1", wire.Responses, "max", "", word("high"), ""},
		{OpenAI, "gpt-5.5", wire.Responses, "max", "", word("xhigh"), ""},
		{OpenAI, "gpt-5.6-sol", wire.Responses, "max", tools, tools + "," + word("max"), ""},
		{OpenAI, "gpt-5.6-sol", wire.Responses, "off", `"top_p":0.5`, `"top_p":0.5,` + word("none"), ""},
		{OpenAI, "gpt-5.6-sol", wire.Responses, "low", `"top_p":0.5`, word("low"), "takes no top_p"},
		{OpenAI, "gpt-6.1-sol", wire.Responses, "off", "", word("low"), "gets the effort low"},
		{OpenAI, "gpt-5.5-pro", wire.Responses, "off", "", word("high"), "gets the effort high"},
		{OpenAI, "gpt-4.1", wire.Responses, "off", "", "", ""},
		{OpenAI, "gpt-4o", wire.Chat, "high", "", "", "does not reason"},
		{OpenAI, "gpt-5.6-sol", wire.Chat, "max", "", `"reasoning_effort":"xhigh"`, ""},
		{OpenAI, "gpt-5.2", wire.Chat, "high", tools, tools + `,"reasoning_effort":"high"`, ""},
		{OpenAI, "gpt-5.4", wire.Chat, "off", tools, tools + `,"reasoning_effort":"none"`, ""},
		{Compatible, "gpt-5.4", wire.Chat, "high", tools, tools + `,"reasoning_effort":"none"`, "beside tools"},
		{OpenAI, "gpt-6-astra", wire.Chat, "high", tools, tools, "is ignored"},
		{OpenRouter, "openai/gpt-5.4", wire.Chat, "high", tools, tools + "," + word("high"), ""},
	} {
		f.check(t)
	}
}

func TestAnEffortThatTheModelLacksFailsEarlyAtItsMaker(t *testing.T) {
	for _, test := range []struct {
		model           string
		effort, nearest project.Effort
	}{{"anthropic/claude-fable-5-1", "off", "low"}, {"openai/gpt-5.5-pro", "low", "high"}, {"openai/gpt-4.1", "max", "off"}} {
		options := Options{Model: test.model, Effort: test.effort, Environ: allKeys()}
		if _, err := New(options); err == nil || !strings.Contains(problem.HintOf(err), "set it to "+string(test.nearest)) {
			t.Errorf("%+v: got %v", test, err)
		}
		options.Provider = OpenRouter
		if _, err := New(options); err != nil {
			t.Errorf("%+v: %v", test, err)
		}
	}
}
