package simulator

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/scenario"
)

func TestImprovise(t *testing.T) {
	done := scenario.Reply{Text: ClosingText}
	ran := func(output string) wire.Request {
		r, _ := wire.Parse(wire.Chat, wire.Encode(wire.Object{
			"tools":    []wire.Object{{"function": wire.Object{"name": "bash"}}},
			"messages": []wire.Object{{"role": "tool", "content": "old"}, {"role": "tool", "content": output}},
		}))
		return r
	}
	for _, test := range []struct {
		input   string
		request wire.Request
		want    []scenario.Reply
	}{
		{"hello", wire.Request{}, []scenario.Reply{{Text: "hello"}, {Text: "hello"}}},
		{"?", ran(""), []scenario.Reply{{Text: "?"}}},
		{"? Which one", ran(""), []scenario.Reply{callWith("ask", "text", "Which one"), done}},
		{"!ls", ran("exit 0\na\nb\n"), []scenario.Reply{callWith("bash", "command", "ls"), callWith("say", "text", "a\nb"), done}},
		{"!ls", ran("Wall time: 0.03 seconds\nOutput:\nexit 0\na"), []scenario.Reply{callWith("bash", "command", "ls"), callWith("say", "text", "a")}},
		{"!true", ran("exit 0\n"), []scenario.Reply{callWith("bash", "command", "true"), callWith("say", "text", "(no output)")}},
		{"!false", ran("exit 1\n"), []scenario.Reply{callWith("bash", "command", "false"), callWith("say", "text", "exit 1")}},
		{"!ls", wire.Request{}, []scenario.Reply{{Text: "The brain offered no tools, so this was only said back: !ls"}}},
	} {
		respond := Improvise(test.input)
		for i, want := range test.want {
			if diff := cmp.Diff(want, respond(t.Context(), test.request)); diff != "" {
				t.Errorf("%q, reply %d: %s", test.input, i, diff)
			}
		}
	}
}
