package simulator

import (
	"cmp"
	"context"
	"strings"
	"sync/atomic"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/scenario"
)

// ClosingText is what the scripted model says when it has nothing left to do.
const ClosingText = "Done."

// Responder plays the model for each main request. It may block to stall the
// brain; ctx ends when the brain gives up. The reply's Delay, Hang and Error
// are applied afterwards.
type Responder func(ctx context.Context, r wire.Request) scenario.Reply

// Play gives one reply to each request, and after the last, ClosingText.
func Play(replies []scenario.Reply) Responder {
	var asked atomic.Int64
	return func(context.Context, wire.Request) scenario.Reply {
		if i := int(asked.Add(1)) - 1; i < len(replies) {
			return replies[i]
		}
		return scenario.Reply{Text: ClosingText}
	}
}

// Improvise is driven by the user's message: !COMMAND calls bash and then says
// the output, ?QUESTION calls ask, and anything else is said back.
func Improvise(input string) Responder {
	var asked atomic.Int64
	message := strings.TrimSpace(input)
	command, runs := strings.CutPrefix(message, "!")
	question, asks := strings.CutPrefix(message, "?")
	return func(_ context.Context, r wire.Request) scenario.Reply {
		step := asked.Add(1)
		switch {
		case !runs && !asks, len(message) == 1:
			return scenario.Reply{Text: input}
		case r.API != wire.Responses && len(r.Tools) == 0 && !r.Continues:
			return scenario.Reply{Text: "The brain offered no tools, so this was only said back: " + input}
		case step == 1 && asks:
			return callWith(contract.ToolAsk, "text", strings.TrimSpace(question))
		case step == 1:
			return callWith(contract.ToolBash, "command", strings.TrimSpace(command))
		case step == 2 && runs:
			if results := r.ToolResults(); len(results) > 0 {
				return callWith(contract.ToolSay, "text", commandOutput(results[len(results)-1].Text))
			}
		}
		return scenario.Reply{Text: ClosingText}
	}
}

func callWith(tool, key, value string) scenario.Reply {
	return scenario.Reply{Call: tool, Args: map[string]any{key: value}}
}

// commandOutput is a bash result without Codex's preamble and the line that reports success.
func commandOutput(result string) string {
	if _, rest, ok := strings.Cut(result, "\nOutput:\n"); ok && strings.HasPrefix(result, "Wall time:") {
		result = rest
	}
	if first, rest, _ := strings.Cut(result, "\n"); first == "exit 0" {
		result = rest
	}
	return cmp.Or(strings.TrimRight(result, "\n"), "(no output)")
}
