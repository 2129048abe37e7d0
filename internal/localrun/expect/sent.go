package expect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/scenario"
)

func (j *judge) checkSent() {
	sent, steps := j.script.Expect.Sent, j.turn.Trace.Steps()
	if len(steps) == 0 { // a retry may find the work done
		steps = slices.DeleteFunc(slices.Clone(j.turn.Trace.Model), func(call *trace.ModelCall) bool { return call.Side })
	}
	if sent == nil {
		return
	} else if len(steps) == 0 {
		j.miss(j.at("sent"), "a request to the model", "the turn made none")
		return
	}
	prompt, err := j.Trace.Prompt(j.turn.Trace, steps[len(steps)-1])
	if j.err = cmp.Or(j.err, err); err != nil {
		return
	}
	system := prompt.System
	for _, entry := range prompt.History {
		if entry.Kind == wire.KindSystem {
			system = append(system, entry.Text)
		}
	}
	for i, match := range sent.System {
		if text := strings.Join(system, "\n"); !match.Holds(text) {
			j.miss(j.at("sent", "system", i), "the system prompt "+toVerb("hold", match), "it has %s", j.nearest(text, match))
		}
	}
	for i, match := range sent.Once {
		if count := match.Count(userText(prompt.History)); count > 1 {
			miss := j.miss(j.at("sent", "once", i), "the user's messages "+toVerb("hold", match)+" only once", "they hold it %d times", count)
			miss.Topic, miss.Match = Repeated, match
		}
	}
	j.checkHistory(slices.DeleteFunc(prompt.History, func(e wire.Entry) bool { return e.Kind == wire.KindSystem }))
	for i, match := range sent.Model {
		if !match.Holds(prompt.Model) {
			j.miss(j.at("sent", "model", i), "the model's name "+toVerb("hold", match), "it is %.200q", prompt.Model)
		}
	}
	names := prompt.ToolNames()
	for i, match := range sent.Tools {
		if !offers(names, match) {
			j.miss(j.at("sent", "tools", i), "the model "+toVerb("be offered", match), "it was offered %.600s", cmp.Or(strings.Join(names, ", "), "no tool"))
		}
	}
}

func (j *judge) checkHistory(history []wire.Entry) {
	var texts, lines, messages []string
	for _, entry := range history {
		if texts, lines = append(texts, entry.Text), append(lines, entry.String()); entry.Kind == wire.KindUser {
			messages = append(messages, strings.TrimSpace(entry.Text))
		}
	}
	for i, match := range j.script.Expect.Sent.History {
		if match.Holds(strings.Join(texts, "\n")) {
			continue
		}
		miss := j.miss(j.at("sent", "history", i), "the history "+toVerb("hold", match), "the model was sent %s from the user, and the nearest is %s",
			english.Plural(len(messages), "text", ""), j.nearest(strings.Join(lines, "\n"), match))
		miss.Topic, miss.Match = History, match
		if slices.ContainsFunc(history, func(e wire.Entry) bool { return e.Kind == wire.KindReference }) {
			miss.Got += "; the rest is with the provider, and not in the trace"
		} else if j.Number > 1 && match.Not == nil && slices.Equal(messages, []string{strings.TrimSpace(j.script.Input)}) {
			miss.Got = "the model was sent this turn's message, and none of the earlier ones"
		}
	}
}

// offers takes a text for a whole name, so that read is not found in read_file.
func offers(names []string, match scenario.Match) bool {
	switch {
	case match.Not != nil:
		return !slices.ContainsFunc(match.Not, func(other scenario.Match) bool { return offers(names, other) })
	case match.Regex != "":
		return slices.ContainsFunc(names, match.Holds)
	}
	_, found := simulator.OfferedAs(names, wire.Bare(match.Text))
	return found
}
