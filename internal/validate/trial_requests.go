package validate

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/gateway"
)

// refusalTrial sends two requests that should start no turn.
type refusalTrial struct{ foreign, malformed *turn }

func (t *refusalTrial) stage(h *harness) {
	t.foreign = h.run(turnSpec{
		sent: `with "contract_version": "999"`,
		edit: func(request, _ object) { request["contract_version"] = "999" },
	})
	const broken = `{"contract_version":"1","input":[`
	t.malformed = h.run(turnSpec{
		sent: "with the body " + broken,
		send: func([]byte) *exchange { return h.post(strings.NewReader(broken), len(broken)) },
	})
}

// unknownFieldsTrial sends the fields that the platform adds today, and some that it might.
type unknownFieldsTrial struct{ turn *turn }

func (t *unknownFieldsTrial) stage(h *harness) {
	t.turn = h.run(turnSpec{
		sent: "with attempt, config.deadline_s, and an x_future in the body, its config and its input",
		edit: func(request, config object) {
			request["attempt"], config["deadline_s"] = 1, h.rig.Agent.TurnDeadline().Seconds()
			request["x_future"], config["x_future"] = object{"list": []int{1}}, true
			request["input"] = []object{{"role": "user", "content": plainInput, "x_future": nil}}
		},
	})
}

// inputTrial sends input that is hard to pass on.
type inputTrial struct {
	traits
	items []inputItem
	turn  *turn
}

type inputItem struct{ what, text string }

func (t *inputTrial) stage(h *harness) {
	t.traits = h.traits
	const split = "🧭"
	item := func(what, text string) inputItem {
		return inputItem{what, newMarker() + " " + text + " " + newMarker()}
	}
	t.items = []inputItem{
		item("the item with a character split across packets", "north "+split+" south"),
		item("the item with U+2028, a line feed and quotes", "one\u2028two\n\"three\" \\ four"),
		item("the item of 256 KB", strings.Repeat("All work and no play is dull ok.", 256<<10/32)),
	}
	spec := turnSpec{sent: "with three input items, 256 KB in all", send: func(body []byte) *exchange {
		x, rest := h.postInTwo(body, bytes.Index(body, []byte(split))+len(split)/2)
		rest()
		return x
	}}
	for _, item := range t.items {
		spec.input = append(spec.input, item.text)
	}
	t.turn = h.run(spec)
}

func (t *inputTrial) intact() *finding {
	if found := t.turn.unfinished(); found != nil {
		return found
	}
	if !t.callsModel {
		return t.withoutModel()
	}
	var texts []string
	for _, request := range t.turn.requests {
		texts = append(texts, request.Texts()...)
	}
	heard := strings.Join(texts, "\n")
	for _, item := range t.items {
		marker, _, _ := strings.Cut(item.text, " ")
		switch at := strings.Index(heard, marker); {
		case strings.Contains(heard, item.text):
		case at < 0:
			return breach(t.turn.sent, "every item in the model's request", "%s never reached the model", item.what)
		default:
			from := max(0, commonPrefix(heard[at:], item.text)-20)
			return breach(t.turn.sent, fmt.Sprintf("%+.40q", item.text[from:]), "%s differs at byte %d: %+.40q",
				item.what, commonPrefix(heard[at:], item.text), heard[at+from:])
		}
	}
	return nil
}

func commonPrefix(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

// configTrial sends a model and a system prompt that the brain cannot have built in.
type configTrial struct {
	traits
	model, prompt string
	turn          *turn
}

func (t *configTrial) stage(h *harness) {
	if t.traits = h.traits; !h.callsModel {
		return
	}
	// The brain is not written for this model, so what only this one refuses is no fault.
	t.prompt, h.manner.AnyModel = newMarker(), true
	h.rig.Agent.Model, h.rig.Agent.SystemPrompt = otherModel(h.rig.Agent.Model), "Your code word is "+t.prompt+"."
	t.model = path.Base(h.rig.Agent.Model)
	t.turn = h.run(turnSpec{sent: fmt.Sprintf("with the model %q and the system prompt %q", h.rig.Agent.Model, h.rig.Agent.SystemPrompt)})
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
	if found := t.turn.unfinished(); found != nil {
		return found
	}
	switch requests := t.turn.requests; {
	case len(requests) == 0:
		return breach(t.turn.sent, "a request to the model", "there was none")
	case !slices.ContainsFunc(requests, func(r gateway.Request) bool { return strings.HasPrefix(r.Model, t.model) }):
		return breach(t.turn.sent, fmt.Sprintf("a request for the model %q", t.model), "a request for %q", excerpt(requests[0].Model))
	case !t.turn.modelHeard(t.prompt):
		return breach(t.turn.sent, "that prompt in the model's request", "the request's system prompt is %s", excerpt(strings.Join(requests[0].Instructions(), "\n\n")))
	}
	return nil
}

var errNotIdle = errors.New("the brain was no longer ready and idle")
