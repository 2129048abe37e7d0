package gateway

import (
	"strings"

	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/scenario"
)

var (
	styles = rapid.SampledFrom([]simulator.Style{simulator.Real, simulator.Tidy, simulator.Odd})

	awkwardPieces = []string{`"`, `\`, `\n`, `\u00`, "\n", "\r\n", "\n\ndata: ", "\t", " ", "\u2028", "\x00", "é", "語", "🙂", "👩‍🔬", "<&>", "{", "}", "[DONE]", "word"}
	awkwardTexts  = rapid.Map(rapid.SliceOfN(rapid.SampledFrom(awkwardPieces), 0, 24), func(pieces []string) string {
		return strings.Join(pieces, "")
	})
	// Anthropic does not take back a text of only white space.
	spokenTexts = awkwardTexts.Filter(func(text string) bool { return text == "" || strings.TrimSpace(text) != "" })

	scriptedCalls = rapid.Custom(func(t *rapid.T) scenario.Call {
		return scenario.Call{
			Tool: rapid.SampledFrom(contract.Tools()).Draw(t, "tool"),
			Args: rapid.OneOf(jsonObjects(2), rapid.Just[map[string]any](nil)).Draw(t, "args"),
		}
	})
	wholeReplies = rapid.Custom(func(t *rapid.T) scenario.Reply {
		switch rapid.IntRange(0, 9).Draw(t, "kind") {
		case 8:
			return scenario.Reply{Empty: true}
		case 9:
			return scenario.Reply{Refusal: true, Text: "No. " + awkwardTexts.Draw(t, "text")}
		}
		return repliesWithContent.Draw(t, "content")
	})
	cutReplies = rapid.Custom(func(t *rapid.T) scenario.Reply {
		reply := repliesWithContent.Draw(t, "content")
		reply.Cut = rapid.SampledFrom([]scenario.Cut{scenario.CutError, scenario.CutDrop, scenario.CutMaxTokens}).Draw(t, "cut")
		return reply
	})
	repliesWithContent = rapid.Custom(func(t *rapid.T) scenario.Reply {
		return scenario.Reply{
			Thinking:       awkwardTexts.Draw(t, "thinking"),
			HiddenThinking: rapid.Bool().Draw(t, "hidden"),
			Text:           spokenTexts.Draw(t, "text"),
			Calls:          rapid.SliceOfN(scriptedCalls, 0, 4).Draw(t, "calls"),
		}
	}).Filter(func(reply scenario.Reply) bool {
		return reply.Text != "" || len(reply.Calls) > 0 || reply.Thinking != "" || reply.HiddenThinking
	})
)

func jsonObjects(depth int) *rapid.Generator[map[string]any] {
	values := rapid.OneOf(awkwardTexts.AsAny(), rapid.SampledFrom([]any{nil, true, false, 0, -17, 2.5, 1e21}))
	if depth > 0 {
		inner := jsonObjects(depth - 1).AsAny()
		values = rapid.OneOf(values, inner, rapid.SliceOfN(rapid.OneOf(values, inner), 0, 3).AsAny())
	}
	return rapid.MapOfN(awkwardTexts, values, 0, 3)
}
