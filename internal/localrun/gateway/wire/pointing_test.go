package wire

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/testkit"
)

func TestSinceAccountsForEveryPart(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		parts := rapid.SliceOf(rapid.IntRange(0, 4))
		earlier, now := parts.Draw(t, "earlier"), parts.Draw(t, "now")
		added, gone := Since(earlier, now)
		rebuilt := slices.Clone(gone)
		for i, part := range now {
			if !added[i] {
				rebuilt = append(rebuilt, part)
			} else if slices.Contains(gone, part) {
				t.Fatalf("%d is both new and gone", part)
			}
		}
		if !slices.Equal(slices.Sorted(slices.Values(rebuilt)), slices.Sorted(slices.Values(earlier))) {
			t.Fatalf("kept and gone are %v", rebuilt)
		}
	})
}

func TestARefusalLeadsToItsEntries(t *testing.T) {
	for _, c := range []struct {
		api               API
		body, named, want string
	}{
		{Messages, `{"messages":[{"role":"user","content":"a"},{"role":"user","content":[{"type":"text","text":"b"},{"type":"text","text":"c"}]}]}`, "messages.1.content.0", "bc"},
		{Responses, `{"input":[{"role":"developer","content":"s"},{"role":"user","content":"a"},{"role":"user","content":"b"}]}`, "Invalid 'input[1].content'", "a"},
		// The results are put in the order of their calls.
		{Chat, `{"messages":[{"role":"assistant","tool_calls":[{"id":"x","type":"function"},{"id":"y","type":"function"}]},
			{"role":"tool","tool_call_id":"y","content":"second"},{"role":"tool","tool_call_id":"x","content":"first"}]}`, "messages[1]", "second"},
		{Chat, `{"messages":[{"role":"user","content":"a"}]}`, "messages[1]", ""},
		{Responses, `{"input":[{"role":"user","content":"a"}]}`, "messages[0]", ""},
	} {
		request, err := Parse(c.api, []byte(c.body))
		if err != nil {
			t.Fatal(err)
		}
		prompt, got := request.Prompt(), ""
		prompt.History = slices.Insert(prompt.History, 0, Entry{Text: "held by the provider"})
		index, message := request.MessageNamed(c.named)
		for i, entry := range prompt.History {
			if message != nil && prompt.MessageOf(i) == index {
				got += entry.Text
			}
		}
		if got != c.want {
			t.Errorf("%s leads to %q, want %q", c.named, got, c.want)
		}
	}
}
