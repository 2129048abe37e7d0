package route

import (
	"cmp"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/project"
)

// effortField is for APIs that take the effort as one word, with "none" for off.
// strongest is the word for max, unless the model is known to have another.
func effortField(strongest string, path ...string) effortSetter {
	return func(d draft, effort project.Effort) {
		d.remove("reasoning_effort") // OpenRouter refuses it beside a reasoning.effort that differs
		switch {
		case d.model.CannotReason():
			d.remove(path...)
		case effort == project.EffortOff:
			d.set("none", path...)
		case effort == project.EffortMax:
			d.set(cmp.Or(strongestOfGPT(d), strongest), path...)
		default:
			d.set(effort, path...)
		}
		if effort != project.EffortOff && d.model.ReasoningGPT() {
			d.dropSampling("temperature", "top_p")
		}
	}
}

func strongestOfGPT(d draft) string {
	strongest := d.model.StrongestEffort()
	if strongest == "max" && d.api == wire.Chat {
		return "xhigh" // only Responses has max
	}
	return strongest
}

// chatEffort is for Chat Completions as OpenAI serves it.
func chatEffort(strongest string) effortSetter {
	set := effortField(strongest, "reasoning_effort")
	return func(d draft, effort project.Effort) {
		if !d.model.ReasonsWithToolsOnlyInResponses() || !d.hasTools() {
			set(d, effort)
			return
		}
		const fix = "use the Responses API, with the provider openai or openrouter"
		if d.model.CannotStopReasoning() {
			d.warnf("takes no effort beside tools in Chat Completions, so agent.reasoning_effort is ignored; %s", fix)
			return
		}
		if effort != project.EffortOff {
			d.warnf("cannot reason beside tools in Chat Completions, so its reasoning is turned off; %s", fix)
		}
		set(d, project.EffortOff)
	}
}
