package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/scenario"
)

// awkward has what JSON escapes, and characters of two, three and four bytes.
const awkward = `"é" \ 世界 🙂`

// piecesTrial streams a text and a call, a call with no arguments, and a last text.
type piecesTrial struct {
	traits
	// Each is nil if that much arrived. The turn and the calls must work in any brain, and the rest shows only in some.
	finished, call, bareCall, savedText, shownText, usage *finding
}

func (t *piecesTrial) flaws() []*finding {
	return []*finding{t.finished, t.call, t.bareCall, t.savedText, t.shownText, t.usage}
}

func stagePieces(style simulator.Style) func(*piecesTrial, *harness) {
	return func(t *piecesTrial, h *harness) {
		if t.traits = h.traits; !h.streams {
			return
		}
		h.manner.Style = style
		sample, last := h.newSampleCall(), "It is "+awkward+" "+newMarker()+"."
		if sample.Text = "Look: " + awkward + "."; sample.Call == contract.ToolBash {
			sample.subject += " # " + awkward
			sample.Args = object{"command": sample.subject}
		}
		replies := []simulator.Responder{reply(sample.Reply)}
		if h.offers(contract.ToolLs) {
			replies = append(replies, reply(scenario.Reply{Call: contract.ToolLs}))
		}
		played := h.run(turnSpec{
			sent:  "in which the model's replies come in pieces, with pings and unknown events between them",
			model: h.play(append(replies, reply(scenario.Reply{Text: last}))...),
		})

		t.finished, t.call = played.unfinished(), toolTurn{played, sample}.broken()
		if _, called := played.toolCall(contract.ToolLs); h.offers(contract.ToolLs) && !called {
			t.bareCall = breach(played.sent, "a call of ls, which had no arguments", "it did not run; %s", describeResults(played.calls))
		}
		saved := func(r gateway.Request) bool {
			return r.Continues || strings.Contains(strings.Join(r.Texts(), "\n"), sample.Text)
		}
		if !slices.ContainsFunc(played.requests, saved) {
			t.savedText = breach(played.sent, fmt.Sprintf("the model's %q in its next request", sample.Text), "the text was not there, or not whole")
		}
		if h.Config.SDK != contract.SDKCustom && !slices.ContainsFunc(played.texts, func(text string) bool { return strings.Contains(text, last) }) {
			t.shownText = breach(played.sent, fmt.Sprintf("the model's %q, whole, in one step", last), "the steps have the texts %q", played.texts)
		}
		if usage := played.translator.Result().Usage; usage.Reported && usage.Tokens() == usage.Output {
			t.usage = breach(played.sent, "the model's input tokens in the turn's usage", "it has 0").mild().
				fixedBy("In Messages, keep the counts of `message_start` that `message_delta` leaves out. In Chat Completions, set `include_usage` and read on past `finish_reason`.")
		}
	}
}

// wholeStream blames the pieces only for what goes right when the same replies come whole.
func wholeStream(trials trials) judge {
	return func(c *checkRun) *finding {
		return on(trials.pieces, func(odd *piecesTrial) *finding {
			switch {
			case !odd.callsModel:
				return odd.withoutModel().inapplicable()
			case !odd.streams:
				return skip("the brain does not ask its model for a stream").inapplicable()
			case cmp.Or(odd.flaws()...) == nil:
				return nil
			}
			return on(trials.whole, func(tidy *piecesTrial) *finding {
				for i, flaw := range odd.flaws() {
					if flaw != nil && tidy.flaws()[i] == nil {
						return flaw
					}
				}
				if cmp.Or(tidy.finished, tidy.call) != nil {
					return skip("a turn with a tool call fails even when each reply comes whole")
				}
				return nil
			})(c)
		})(c)
	}
}
