package trace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator/stamp"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

// MaxReadBytes is the limit for Reader.Turn, where the caller has none of its own.
const MaxReadBytes = 256 << 20

// Prompt returns what the model had before it. A request may leave earlier conversation with the provider, and name
// it by an id, so that part is put back from the trace. What cannot be found there stays a wire.KindReference.
func (r *Reader) Prompt(turn *Turn, call *ModelCall) (wire.Prompt, error) {
	past := &past{reader: r, turn: turn.Number, calls: turn.Model}
	request, err := r.Request(call.Record)
	if err != nil {
		return wire.Prompt{}, err
	}
	prompt := request.Prompt()
	for before := call.Seq; request.Previous != ""; {
		earlier, err := past.find(func(c *ModelCall) bool { return c.Reply.ID == request.Previous && c.Seq < before })
		if err != nil {
			return prompt, err
		} else if earlier == nil {
			prompt.History = slices.Insert(prompt.History, 0, wire.Entry{Kind: wire.KindReference, Text: request.Previous})
			break
		}
		if request, err = r.Request(earlier.Record); err != nil {
			return prompt, err
		}
		before = earlier.Seq
		prompt.Continue(request, earlier.Reply.Entries())
	}
	err = past.resolveItems(&prompt)
	return prompt, err
}

// PromptOf is Prompt for a request's record alone.
func (r *Reader) PromptOf(record Record) (wire.Prompt, error) {
	turn, err := r.Turn(record.Turn, MaxReadBytes)
	if err != nil {
		return wire.Prompt{}, err
	}
	return r.Prompt(cmp.Or(turn, &Turn{}), &ModelCall{Record: record})
}

// past is a session's model calls, read from the end for as far as is needed.
type past struct {
	reader *Reader
	// turn is the earliest in calls.
	turn  int
	calls []*ModelCall
}

func (p *past) find(wanted func(*ModelCall) bool) (*ModelCall, error) {
	for unseen := p.calls; ; p.turn-- {
		if i := slices.IndexFunc(unseen, wanted); i >= 0 {
			return unseen[i], nil
		}
		if p.turn <= 1 {
			return nil, nil
		}
		turn, err := p.reader.Turn(p.turn-1, MaxReadBytes)
		if turn == nil {
			return nil, err
		}
		unseen, p.calls = turn.Model, append(slices.Clip(p.calls), turn.Model...)
	}
}

// resolveItems puts each item of a scripted reply in the place of its reference. A client may refer to some, and send or drop the rest.
func (p *past) resolveItems(prompt *wire.Prompt) error {
	for i, entry := range prompt.History {
		item, issued := stamp.Read(entry.Text)
		if !issued || entry.Kind != wire.KindReference {
			continue
		}
		source, err := p.find(func(c *ModelCall) bool {
			reply, _ := stamp.Read(c.Reply.ID)
			return reply.Reply == item.Reply
		})
		if err != nil {
			return err
		} else if source == nil {
			continue
		}
		switch prefix, _, _ := strings.Cut(entry.Text, "_"); {
		case prefix == "rs":
			prompt.History[i] = wire.Entry{Kind: wire.KindThinking, Text: source.Reply.Thinking}
		case prefix == "msg":
			prompt.History[i] = wire.Entry{Kind: wire.KindAssistant, Text: source.Reply.Text}
		case int(item.Index) < len(source.Reply.Calls):
			prompt.History[i] = wire.Entry{Kind: wire.KindCall, Text: source.Reply.Calls[item.Index].String()}
		}
	}
	return nil
}

// Entries are what the reply adds to a conversation.
func (r ModelReply) Entries() (entries []wire.Entry) {
	if r.Thinking != "" {
		entries = append(entries, wire.Entry{Kind: wire.KindThinking, Text: r.Thinking})
	}
	if r.Text != "" {
		entries = append(entries, wire.Entry{Kind: wire.KindAssistant, Text: r.Text})
	}
	for _, call := range r.Calls {
		entries = append(entries, wire.Entry{Kind: wire.KindCall, Text: call.String()})
	}
	return entries
}
