package route

import (
	"testing"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

func TestDeepSeekIsRelayedOnlyWhatItsResponsesWouldLose(t *testing.T) {
	r := Route{options: Options{Provider: DeepSeek}}
	r.provider, _ = providerNamed(DeepSeek)
	for body, want := range map[string]wire.API{
		`{"tools":[{"type":"namespace","name":"n","tools":[{"type":"function","name":"f"}]},{"type":"custom","name":"apply_patch"}]}`: wire.Responses,

		`{"input":[{"type":"reasoning","encrypted_content":"another's"}]}`:                             wire.Responses,
		`{"input":[{"type":"reasoning","encrypted_content":"oc-relay.1.e30"}]}`:                        wire.Chat,
		`{"input":[{"type":"additional_tools","tools":[{"type":"function","name":"f"}]}]}`:             wire.Chat,
		`{"tools":[{"type":"namespace","name":"n","tools":[{"type":"custom","name":"apply_patch"}]}]}`: wire.Chat,
		`{"tools":[{"type":"custom","name":"exec"}]}`:                                                  wire.Chat,
		`{"tools":[{"type":"web_search"}]}`:                                                            wire.Chat,
		`{"previous_response_id":"resp_1"}`:                                                            wire.Chat,
	} {
		request, err := wire.Parse(wire.Responses, []byte(body))
		if got, _ := r.Upstream(request); got != want || err != nil {
			t.Errorf("%s: got %s, %v", body, got, err)
		}
	}
}

func TestDeepSeekGetsNothingThatItRefuses(t *testing.T) {
	const (
		flash    = "deepseek-flash"
		forced   = `"tool_choice":"required"`
		disabled = `,"thinking":{"type":"disabled"}`
		schema   = `"response_format":{"type":"json_schema","json_schema":{"name":"n","schema":{}}}`
		asked    = `"response_format":{"type":"json_object"},"messages":[{"role":"system","content":"`
		shown    = `Answer with JSON that matches this schema: {}"}`
		replies  = `"tools":[{}],"messages":[{"role":"user"},{"role":"assistant","reasoning_content":"Hm"},{"role":"assistant"`
	)
	for _, f := range []fitting{
		{DeepSeek, flash, wire.Chat, "high", forced, forced + disabled, "forces a tool"},
		{DeepSeek, flash, wire.Chat, "off", forced, forced + disabled, ""},
		{DeepSeek, flash, wire.Responses, "auto", forced, forced + `,"reasoning":{"effort":"none"}`, "forces a tool"},
		{DeepSeek, flash, wire.Messages, "max", `"tool_choice":{"type":"tool"}`, `"tool_choice":{"type":"tool"}` + disabled, "forces a tool"},
		{DeepSeek, flash, wire.Messages, "auto", `"tool_choice":{"type":"any"}`, `"tool_choice":{"type":"any"}`, ""},
		{DeepSeek, flash, wire.Chat, "auto", `"tool_choice":"auto"`, `"tool_choice":"auto"`, ""},
		{Compatible, flash, wire.Chat, "auto", forced, forced + disabled + `,"reasoning_effort":"none"`, "forces a tool"},
		{DeepSeek, flash, wire.Chat, "auto", schema + `,"messages":[{"role":"user"}]`, asked + shown + `,{"role":"user"}]`, "not enforced"},
		{Compatible, flash, wire.Chat, "auto", schema + `,"messages":[{"role":"system","content":"Hi"}]`, asked + `Hi\n\n` + shown + `]`, "not enforced"},
		{Compatible, "deepseek-r1:8b", wire.Chat, "auto", schema, schema, ""},
		{DeepSeek, flash, wire.Chat, "auto", replies + `}]`, replies + `,"reasoning_content":""}]`, ""},
	} {
		f.check(t)
	}
}
