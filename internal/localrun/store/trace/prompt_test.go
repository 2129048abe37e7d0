package trace

import (
	"fmt"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator/stamp"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/scenario"
)

func TestAPromptHasWhatItsRequestLeftWithTheProvider(t *testing.T) {
	first := stamp.New("")
	refer := func(id string) string { return fmt.Sprintf(`{"type":"item_reference","id":%q}`, id) }
	rs, msg, fc := refer(first.ID("rs_", 0)), refer(first.ID("msg_", 0)), refer(first.ID("fc_", 1))
	const reply = "thinking: Hm.|assistant: So.|call: ls {}|call: read {}"
	unknown := stamp.New("").ID("msg_", 0)
	for _, c := range []struct {
		name string
		api  wire.API
		// requests has one for each turn. $1 is the id of the first reply, and "second" that of the others.
		requests []string
		want     string
	}{
		{"a chain of responses", wire.Responses, []string{
			`{"instructions":"Old.","input":"one"}`, `{"previous_response_id":"$1","input":"two"}`,
			`{"previous_response_id":"second","instructions":"New.","input":"three"}`,
		}, "New.|user: one|" + reply + "|user: two|assistant: Yes.|user: three"},
		{"a branch", wire.Responses, []string{
			`{"input":"one"}`, `{"previous_response_id":"$1","input":"two"}`, `{"previous_response_id":"$1","input":"three"}`,
		}, "user: one|" + reply + "|user: three"},
		{"a thread", wire.Messages, []string{
			`{"system":"Old.","thread":{"type":"create"},"messages":[{"role":"user","content":"one"}]}`,
			`{"thread":{"type":"continue","previous_message_id":"$1"},"messages":[{"role":"user","content":"two"}]}`,
		}, "Old.|user: one|" + reply + "|user: two"},
		{"its own reply", wire.Responses, []string{`{"previous_response_id":"$1","input":"one"}`}, "reference: $1|user: one"},
		{"items", wire.Responses, []string{`{}`, `{}`, `{"input":[` + rs + "," + msg + "," + fc + "," + refer(unknown) + `]}`},
			"thinking: Hm.|assistant: So.|call: read {}|reference: " + unknown},
		{"an item beside one that is sent", wire.Responses, []string{`{}`, `{"input":[` + rs + `,{"type":"function_call","name":"ls","arguments":"{}"}]}`},
			"thinking: Hm.|call: ls {}"},
		{"an item after an unknown response", wire.Responses, []string{`{}`, `{"previous_response_id":"gone","input":[` + msg + `]}`},
			"reference: gone|assistant: So."},
	} {
		w, r := begin(t, Options{})
		withID := strings.NewReplacer("$1", first.ID("resp_", 2)).Replace
		call := gateway.Call{ReplyID: withID("$1"), Reply: scenario.Reply{Thinking: "Hm.", Text: "So.", Calls: []scenario.Call{{Tool: "ls"}, {Tool: "read"}}}}
		for i, body := range c.requests {
			w.BeginTurn(i+1, "turn")
			ask(w, c.api, withID(body))(call)
			call = gateway.Call{ReplyID: "second", Reply: scenario.Reply{Text: "Yes."}}
		}
		prompt := must(r.PromptOf(must(r.Turn(len(c.requests), MaxReadBytes)).Model[0].Record))
		got := prompt.System
		for _, entry := range prompt.History {
			got = append(got, entry.String())
		}
		if got := strings.Join(got, "|"); got != withID(c.want) {
			t.Errorf("%s:\ngot  %s\nwant %s", c.name, got, c.want)
		}
	}
}
