package validate

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/gateway"
)

// configTrial sends a model and a system prompt that the brain cannot have built in: in
// a turn with a tool call, in a later one, and after a lost box.
type configTrial struct {
	traits
	model, prompt   string
	first           toolTurn
	later, restored *turn
}

func (t *configTrial) stage(h *harness) {
	if t.traits = h.traits; !h.callsModel {
		return
	}
	// The brain is not written for this model, so what only this one refuses is no fault.
	h.manner.AnyModel = true
	agent := &h.rig.Agent
	agent.Model = otherModel(agent.Model)
	agent.SystemPrompt = newMarker() + " is your code word.\n\nKeep {braces}, $& and é 世界 as they are. The last word is " + newMarker() + "."
	t.model, t.prompt = path.Base(agent.Model), oneLine(agent.SystemPrompt)

	with := fmt.Sprintf(" with the model %q and the system prompt %q", agent.Model, agent.SystemPrompt)
	t.first.sample = h.newSampleCall()
	t.first.turn = h.run(turnSpec{sent: "a first turn" + with, model: h.play(reply(t.first.sample.Reply))})
	t.later = h.run(turnSpec{sent: "a second turn" + with})
	t.restored = h.runAfterLoss(turnSpec{sent: "to a new process that has only state_dir," + with})
}

// otherModel names a real model, since some SDKs refuse those that they do not know.
func otherModel(model string) string {
	provider, _, _ := strings.Cut(model, "/")
	for _, other := range []string{"anthropic/claude-haiku-4-5", "anthropic/claude-sonnet-4-6", "openai/gpt-5.6-luna", "openai/gpt-5.6-terra"} {
		if strings.HasPrefix(other, provider+"/") && other != model {
			return other
		}
	}
	return model
}

func (t *configTrial) honoured() *finding {
	if !t.callsModel {
		return t.withoutModel()
	}
	if i := slices.IndexFunc(t.first.requests, func(r gateway.Request) bool { return gateway.WrongProvider(r) != "" }); i >= 0 {
		return breach(t.first.sent, "a request to that model's provider", "%s", gateway.WrongProvider(t.first.requests[i])).fixedBy("Either " + gateway.WrongProviderFix + ".")
	}
	// good is the last request that had the prompt. kept means that a provider has stored it with the conversation.
	var good *gateway.Request
	kept := false
	judge := func(sent string, requests []gateway.Request) *finding {
		if found := otherModelAsked(sent, requests, t.model); found != nil {
			return found
		}
		for i, r := range requests {
			if strings.Contains(oneLine(allText(requests[i:i+1])), t.prompt) {
				good, kept = &r, kept || !strings.Contains(oneLine(r.JSON.Get("instructions").Text()), t.prompt)
				return nil
			} else if kept && r.Continues {
				return nil
			}
		}
		return t.promptFlaw(sent, requests, good)
	}
	for _, played := range []*turn{t.first.turn, t.later, t.restored} {
		if found := played.unfinished(); found != nil {
			return found.unless("tools.roundtrip", "turn.warm", "state.restore")
		}
		found := judge(played.sent, played.requests)
		if withResult := requestsWith(played.requests, t.first.sample.result); found == nil && played == t.first.turn && len(withResult) > 0 {
			found = judge(played.sent+"; the request that gives the model a tool's result", withResult)
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// notBuiltIn catches a brain whose own choice is the very model that configTrial sends.
func (t *warmTrial) notBuiltIn(configured string) *finding {
	probe := path.Base(otherModel(configured))
	for _, played := range []*turn{t.first, t.second, t.restored} {
		if played != nil && len(played.requests) > 0 && !strings.Contains(configured, probe) &&
			!slices.ContainsFunc(played.requests, func(r gateway.Request) bool { return !strings.HasPrefix(r.Model, probe) }) {
			return otherModelAsked(played.sent, played.requests, path.Base(configured))
		}
	}
	return nil
}

// otherModelAsked lets a brain use other models too.
func otherModelAsked(sent string, requests []gateway.Request, model string) *finding {
	switch {
	case len(requests) == 0:
		return breach(sent, "a request to the model", "there was none")
	case !slices.ContainsFunc(requests, func(r gateway.Request) bool { return strings.HasPrefix(r.Model, model) }):
		return breach(sent, fmt.Sprintf("a request for the model %q", model), "a request for %q", excerpt(requests[0].Model))
	}
	return nil
}

// promptFlaw shows where the prompt differs: from what was sent or, if none of it is left, from a request that had it.
func (t *configTrial) promptFlaw(sent string, requests []gateway.Request, good *gateway.Request) *finding {
	for _, request := range requests {
		for _, text := range request.JSON.Strings() {
			if found := altered(sent, "the system prompt", t.prompt, oneLine(text)); found != nil {
				return found
			}
		}
	}
	const expected = "that prompt in the model's request"
	last := requests[len(requests)-1]
	instructions := oneLine(strings.Join(last.Instructions(), " "))
	switch {
	case good != nil && last.Continues && last.API == gateway.APIResponses && instructions == "":
		return breach(sent, expected, "it has no instructions").fixedBy("Send `instructions` with every request: `previous_response_id` does not carry them over.")
	case good != nil:
		before := oneLine(strings.Join(good.Instructions(), " "))
		marker, _, _ := strings.Cut(t.prompt, " ")
		lead, _, _ := strings.Cut(before, marker)
		if rest, same := strings.CutPrefix(instructions, lead); same && lead != "" {
			return breach(sent, expected, "where an earlier request had it, after %q, this one has %s", tail(lead), excerpt(rest))
		}
	}
	// An SDK's own long prompt comes first, and what the brain adds to it last.
	if end := tail(instructions); len(instructions) > 300 {
		return breach(sent, expected, "the request's system prompt is %s%s", excerpt(instructions), end)
	}
	return breach(sent, expected, "the request's system prompt is %s", excerpt(instructions))
}

func tail(text string) string { return strings.ToValidUTF8(text[max(0, len(text)-80):], "") }

// oneLine hides how a brain has wrapped or indented a text.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
