package inspector

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator/rules"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
)

// shownEntries is how many items of each list a model call shows.
const shownEntries = 200

func capped[T any](items []T) []T { return items[:min(len(items), shownEntries)] }

// modelView is what a model was sent, set against the main request before, and what came of it.
type modelView struct {
	*trace.ModelCall
	Prompt wire.Prompt
	Size   int64
	// Continues means that the provider holds a part of the Prompt, which has been put back from earlier calls.
	Continues bool
	// Unsent is the turn's config.system_prompt, if the request does not have it.
	Unsent string
	// Compared is false for a first request and a side request, in which nothing is marked.
	Compared bool
	System   marks[string]
	Tools    marks[wire.Tool]
	Settings marks[string]
	// Unchanged are the entries ahead of the first that is marked. LeftOut counts the parts that no list has.
	Unchanged, Entries []entry
	LeftOut            int
	// These were in the request before, and are not in this one.
	GoneSystem, GoneTools []string
	GoneEntries           []wire.Entry
	// Said is the reply's thinking and text.
	Said []wire.Entry
	// Rule is the one that the request broke, and Offender the JSON of the message that its refusal names.
	Rule     *rules.Rule
	Offender string
}

// marked is New if the request before did not have it.
type marked[T any] struct {
	Value T
	New   bool
}

type marks[T any] []marked[T]

// Changed reports whether any is New.
func (m marks[T]) Changed() bool {
	return slices.ContainsFunc(m, func(item marked[T]) bool { return item.New })
}

type entry struct {
	wire.Entry
	// Message is its index in the request, or -1.
	Message      int
	New, Offends bool
}

// mark compares two lists by a key of each item, and returns the keys that are gone too.
func mark[T any](earlier, now []T, key func(T) string) (items marks[T], gone []string) {
	keys := func(items []T) (keys []string) {
		for _, item := range items {
			keys = append(keys, key(item))
		}
		return keys
	}
	added, gone := wire.Since(keys(earlier), keys(now))
	for i, item := range now {
		items = append(items, marked[T]{item, added[i]})
	}
	return items, gone
}

func (v *visit) modelCall(turn *trace.Turn, index int) (*modelView, error) {
	call := turn.Model[index]
	request, err := v.trace.Request(call.Record)
	if err != nil {
		return nil, err
	}
	view := &modelView{ModelCall: call, Size: int64(len(request.Body)), Continues: request.Continues}
	if view.Prompt, err = v.trace.Prompt(turn, call); err != nil {
		return nil, err
	}
	earlier := view.Prompt
	if before, found := v.requestBefore(turn, index); found && !call.Side {
		if earlier, err = v.trace.PromptOf(before); err != nil {
			return nil, err
		}
		view.Compared = true
	}
	if configured := v.configuredPrompt(turn); !call.Side && !view.has(configured) {
		view.Unsent = configured
	}
	view.compareSetup(earlier)
	view.compareHistory(earlier.History, view.findOffender(request))
	if call.Reply.Error == nil || call.Reply.Cut != "" { // or else the text is the error's
		view.Said = slices.DeleteFunc(call.Reply.Entries(), func(e wire.Entry) bool { return e.Kind == wire.KindCall })
	}
	return view, nil
}

func (v *visit) requestBefore(turn *trace.Turn, index int) (trace.Record, bool) {
	for _, call := range slices.Backward(turn.Model[:index]) {
		if !call.Side {
			return call.Record, true
		}
	}
	span, _ := v.trace.Span(turn.Number)
	return v.trace.RequestBefore(span)
}

// configuredPrompt is empty if the turn's request cannot be read.
func (v *visit) configuredPrompt(turn *trace.Turn) string {
	var request struct{ Config contract.TurnConfig }
	span, _ := v.trace.Span(turn.Number)
	for record, err := range v.trace.Records(span) {
		if err == nil && record.Type == trace.TypeTurnRequest && v.trace.Decode(record, &request) == nil {
			break
		}
	}
	return strings.TrimSpace(request.Config.SystemPrompt)
}

func (m *modelView) has(text string) bool {
	return strings.Contains(strings.Join(m.Prompt.System, "\n"), text) ||
		slices.ContainsFunc(m.Prompt.History, func(e wire.Entry) bool { return strings.Contains(e.Text, text) })
}

func (m *modelView) compareSetup(earlier wire.Prompt) {
	itself := func(text string) string { return text }
	settings := func(p wire.Prompt) (lines []string) {
		for _, name := range slices.Sorted(maps.Keys(p.Settings)) {
			lines = append(lines, name+": "+p.Settings[name])
		}
		return lines
	}
	m.System, m.GoneSystem = mark(earlier.System, m.Prompt.System, itself)
	m.Settings, _ = mark(settings(earlier), settings(m.Prompt), itself)
	m.Tools, _ = mark(earlier.Tools, m.Prompt.Tools, func(t wire.Tool) string { return t.Name + t.Description + string(t.Parameters) })
	m.LeftOut = max(0, len(m.System)-shownEntries) + max(0, len(m.Tools)-shownEntries)
	m.System, m.Tools, m.GoneSystem = capped(m.System), capped(m.Tools), capped(m.GoneSystem)
	_, m.GoneTools = wire.Since(earlier.ToolNames(), m.Prompt.ToolNames())
}

// findOffender returns the index of the message that is refused, or -1. A live provider names it in its error alone.
func (m *modelView) findOffender(request wire.Request) int {
	named := m.Reply.Path
	if rule, found := rules.Named(m.Reply.Rule); found {
		m.Rule = &rule
	} else if m.Reply.Error != nil && m.Reply.Status == http.StatusBadRequest {
		named = m.Reply.Error.Message
	}
	index, message := request.MessageNamed(named)
	if message == nil {
		return -1
	}
	m.Offender = string(indented(message.Raw))
	return index
}

func (m *modelView) compareHistory(earlier []wire.Entry, offender int) {
	added, gone := wire.Since(earlier, m.Prompt.History)
	m.GoneEntries = capped(gone)
	var entries []entry
	for i, part := range m.Prompt.History {
		message := m.Prompt.MessageOf(i)
		entries = append(entries, entry{Entry: part, Message: message, New: added[i], Offends: offender >= 0 && message == offender})
	}
	// The end is shown, unless the offender is too far from it.
	first := max(0, len(entries)-shownEntries)
	if at := slices.IndexFunc(entries, func(e entry) bool { return e.Offends }); at >= 0 {
		first = min(first, max(0, at-shownEntries/2))
	}
	shown := capped(entries[first:])
	const context = 2
	unchanged := max(0, slices.IndexFunc(shown, func(e entry) bool { return e.New || e.Offends })-context)
	if unchanged <= context {
		unchanged = 0
	}
	m.Unchanged, m.Entries, m.LeftOut = shown[:unchanged], shown[unchanged:], m.LeftOut+len(entries)-len(shown)
}

// indented leaves alone what is large, or is no JSON.
func indented(value []byte) []byte {
	if len(value) >= contract.LargeBytes {
		return value
	}
	laidOut, _ := jsontext.AppendFormat(nil, value, jsontext.WithIndent("  "), jsontext.AllowDuplicateNames(true)) // see above
	return laidOut
}

type toolView struct {
	*trace.ToolCall
	// Fields are the arguments, the main one first. If they are many, or no object, they are one field.
	Fields []field
}

func newToolView(call *trace.ToolCall) *toolView {
	const mostFields = 8
	view, arguments := &toolView{ToolCall: call}, call.Arguments()
	if arguments == nil && len(call.Args) > 0 || len(arguments) > mostFields {
		view.Fields = []field{{Label: "arguments", Text: string(call.Args)}}
		return view
	}
	for _, name := range slices.Concat(contract.ToolArguments(call.Tool), slices.Sorted(maps.Keys(arguments))) {
		value, given := arguments[name]
		if !given {
			continue
		}
		text, isText := value.(string)
		if !isText {
			encoded, _ := contract.Encode(value) // it came from JSON
			text = string(encoded)
		}
		view.Fields = append(view.Fields, field{Label: name, Text: text})
		delete(arguments, name)
	}
	return view
}

type field struct{ Label, Text string }
