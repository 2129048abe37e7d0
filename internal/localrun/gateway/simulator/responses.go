package simulator

import (
	"net/http"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/scenario"
)

func (a *Answer) writeResponse(w http.ResponseWriter) {
	out := wire.NewResponseWriterWith(w, a.request, wire.ResponseManner{ID: a.ID(), Name: a.stamp.ID, Pieces: a.style.pieces})
	if a.style != Tidy {
		out.KeepAlive()
	}
	if a.style == Odd && a.request.Stream {
		// OpenAI's own client throws on an event that it does not know, so only these may come.
		out.Idle()
		wire.Send(w, []byte(comment))
	}
	if a.thinks() {
		out.Reasoning(a.reply.Thinking, a.seal(0, a.reply.Thinking))
	}
	if a.reply.Refusal {
		out.Refusal(a.refusalText())
	} else {
		out.Text(a.reply.Text)
	}
	for i, call := range a.calls {
		if !a.cutsCall(i) {
			out.Call(call)
			continue
		}
		call.Arguments = cutShort(call.Arguments)
		out.BeginCall(call)
	}
	switch a.reply.Cut {
	case scenario.CutMaxTokens:
		out.Cut("max_output_tokens", a.Usage)
	case scenario.CutError:
		out.BreakOff(a.Fault)
	case scenario.CutDrop:
		if !a.request.Stream {
			out.Complete(a.Usage) // the outlet sends only a part of it
		}
	default:
		out.Complete(a.Usage)
	}
}
