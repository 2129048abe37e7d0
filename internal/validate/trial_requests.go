package validate

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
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
		send: func([]byte) *exchange { return h.post([]byte(broken)) },
	})
}

// unknownFieldsTrial sends the fields that the platform adds today, and some that it might. Then it sends none of them.
type unknownFieldsTrial struct{ turn, bare *turn }

func (t *unknownFieldsTrial) stage(h *harness) {
	t.turn = h.run(turnSpec{
		sent: "with attempt, config.deadline_s, and an x_future in the body, its config and its input",
		edit: func(request, config object) {
			request["attempt"], config["deadline_s"] = 1, h.rig.Agent.TurnDeadline().Seconds()
			request["x_future"], config["x_future"] = object{"list": []int{1}}, true
			request["input"] = []object{{"role": "user", "content": plainInput, "x_future": nil}}
		},
	})
	t.bare = h.run(turnSpec{sent: "with only the contract's fields, and so no attempt or config.deadline_s", edit: keepToContract})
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
		if !strings.Contains(heard, item.text) {
			return cmp.Or(altered(t.turn.sent, item.what, item.text, heard),
				breach(t.turn.sent, "every item in the model's request", "%s never reached the model", item.what))
		}
	}
	return nil
}

// altered shows where a text that starts with a marker differs in what was heard. It is nil if the marker is not there.
func altered(sent, what, text, heard string) *finding {
	marker, _, _ := strings.Cut(text, " ")
	at := strings.Index(heard, marker)
	if at < 0 {
		return nil
	}
	same := commonPrefix(heard[at:], text)
	from := max(0, same-20)
	return breach(sent, fmt.Sprintf("%+.40q", text[from:]), "%s differs at byte %d: %+.40q", what, same, heard[at+from:])
}

func commonPrefix(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

var errNotIdle = errors.New("the brain was no longer ready and idle")
