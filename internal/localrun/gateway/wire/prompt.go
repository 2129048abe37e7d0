package wire

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/contract"
)

// Prompt is a request in the same terms for every API, and without its ids.
type Prompt struct {
	Model string
	// System is the instructions that come ahead of the conversation.
	System  []string
	Tools   []Tool
	History []Entry
	// Settings are the request's other members, as JSON.
	Settings map[string]string
	// Cached means that some part asks for Anthropic's prompt cache.
	Cached bool

	// messages has, for each of the last entries of History, the index of the request's message that holds it.
	messages []int
}

// MCPNamespace is what Claude and Codex make of the MCP server's name.
const MCPNamespace = "mcp__oc"

// Bare is the name by which a scenario knows a tool on offer.
func Bare(offered string) string { return strings.TrimPrefix(offered, FlatName(MCPNamespace, "")) }

// ToolNames lists the tools on offer.
func (p Prompt) ToolNames() (names []string) {
	for _, tool := range p.Tools {
		names = append(names, tool.Name)
	}
	return names
}

// Entry is a part of a conversation.
type Entry struct {
	// Kind is a role, one of the kinds below, or the type of a part that has no text.
	Kind string
	Text string
	// Failed marks a result that the model is told is an error.
	Failed bool
	// callID pairs a call with its result, and message is where the entry came from. Both are cleared once the entries are in order.
	callID  string
	message int
}

// The text of a call is its tool's name and its arguments. That of a reference is the id of an earlier reply's item.
const (
	KindSystem    = "system"
	KindUser      = "user"
	KindAssistant = "assistant"
	KindThinking  = "thinking"
	KindCall      = "call"
	KindResult    = "result"
	KindReference = "reference"
)

// Label is the kind, or "error" for a result that failed.
func (e Entry) Label() string {
	if e.Failed {
		return "error"
	}
	return e.Kind
}

func (e Entry) String() string { return strings.TrimSuffix(e.Label()+": "+e.Text, ": ") }

// Prompt decodes all of the request's text.
func (r Request) Prompt() Prompt {
	p := Prompt{Model: r.Model, System: r.system(), Tools: r.tools(), Settings: map[string]string{}}
	p.Cached = r.JSON.Set() && bytes.Contains(r.JSON.Raw, []byte(`"cache_control"`)) // inside of a text, the quotes are escaped
	if input := r.JSON.Get("input"); input.Kind() == '"' {
		p.History = []Entry{{Kind: KindUser, Text: input.Text()}}
	}
	for i, item := range r.history() {
		for _, entry := range entriesOf(item) {
			entry.message = i
			p.History = append(p.History, entry)
		}
	}
	orderResults(p.History)
	for i, entry := range p.History {
		p.messages = append(p.messages, entry.message)
		p.History[i].callID, p.History[i].message = "", 0
	}
	for len(p.History) > 0 && p.History[0].Kind == KindSystem {
		p.System, p.History = append(p.System, p.History[0].Text), p.History[1:]
	}
	for _, member := range r.JSON.Members() {
		if !slices.Contains([]string{"model", "system", "instructions", "tools", "messages", "input", "previous_response_id"}, member.Name()) {
			p.Settings[member.Name()] = string(member.Raw)
		}
	}
	return p
}

// orderResults puts each run of results in the order of their calls, so that its place tells which call a result answers.
func orderResults(history []Entry) {
	places, start := map[string]int{}, 0
	for i, entry := range history {
		if entry.Kind != KindResult {
			places[entry.callID], start = i, i+1
		} else if i+1 == len(history) || history[i+1].Kind != KindResult {
			slices.SortStableFunc(history[start:i+1], func(a, b Entry) int { return places[a.callID] - places[b.callID] })
		}
	}
}

// Continue puts the request that p continues, and the reply to that, ahead of p's own conversation.
func (p *Prompt) Continue(earlier Request, reply []Entry) {
	before := earlier.Prompt()
	p.History = slices.Concat(before.History, reply, p.History)
	if earlier.API == Responses {
		// There, only the conversation carries over: its system messages do, but instructions and tools do not.
		p.System = append(p.System, before.System[len(textsIn(earlier.JSON.Get("instructions"))):]...)
		return
	}
	if len(p.System) == 0 {
		p.System = before.System
	}
	if len(p.Tools) == 0 {
		p.Tools = before.Tools
	}
}

// tools are those of Request.Tools, by their bare names.
func (r Request) tools() (tools []Tool) {
	for i, declared := range r.Declared {
		declared.Name = Bare(r.Tools[i])
		tools = append(tools, declared.Tool)
	}
	for _, node := range r.JSON.Get("tools").List() {
		node = cmp.Or(node.Get("function"), node)
		tool := Tool{Name: cmp.Or(node.Get("name"), node.Get("type")).Text(), Description: node.Get("description").Text()}
		if schema := cmp.Or(node.Get("input_schema"), node.Get("parameters")); schema != nil {
			tool.Parameters = schema.Raw
		}
		if r.API != Responses && slices.Contains(r.Tools, tool.Name) {
			tool.Name = Bare(tool.Name)
			tools = append(tools, tool)
		}
	}
	return tools
}

// entriesOf reads a message, or an item of Responses.
func entriesOf(item *Node) (entries []Entry) {
	role, content := item.Get("role").Text(), item.Get("content")
	switch role {
	case "":
		return []Entry{entryOf(item, "")}
	case "tool":
		return []Entry{{Kind: KindResult, Text: joinedText(content), callID: item.Get("tool_call_id").Text()}}
	case "developer":
		role = KindSystem
	}
	if thought := item.Get("reasoning_content").Text(); thought != "" {
		entries = append(entries, Entry{Kind: KindThinking, Text: thought})
	}
	if text := content.Text(); text != "" {
		entries = append(entries, Entry{Kind: role, Text: text})
	}
	for _, part := range slices.Concat(content.List(), item.Get("tool_calls").List()) {
		entries = append(entries, entryOf(part, role))
	}
	return entries
}

func entryOf(part *Node, role string) Entry {
	switch kind := ItemType(part); kind {
	case "tool_result", "function_call_output", "custom_tool_call_output":
		return Entry{
			Kind: KindResult, Text: joinedText(cmp.Or(part.Get("content"), part.Get("output"))),
			Failed: part.Get("is_error").True(), callID: cmp.Or(part.Get("tool_use_id"), part.Get("call_id")).Text(),
		}
	case "tool_use", "function", "function_call", "custom_tool_call":
		call := cmp.Or(part.Get("function"), part)
		arguments := cmp.Or(call.Get("arguments"), call.Get("input"))
		text := arguments.Text()
		if arguments.Kind() == '{' {
			text = string(arguments.Raw)
		}
		text = Bare(FlatName(call.Get("namespace").Text(), call.Get("name").Text())) + " " + string(contract.Canonical([]byte(text)))
		return Entry{Kind: KindCall, Text: text, callID: cmp.Or(part.Get("call_id"), part.Get("id")).Text()}
	case "thinking", "redacted_thinking", "reasoning":
		return Entry{Kind: KindThinking, Text: part.Get("thinking").Text() + joinedText(part.Get("summary")) + joinedText(part.Get("content"))}
	case "item_reference":
		return Entry{Kind: KindReference, Text: part.Get("id").Text()}
	default:
		if text := cmp.Or(part.Get("text"), part.Get("refusal")); text != nil && role != "" {
			return Entry{Kind: role, Text: text.Text()}
		}
		return Entry{Kind: kind}
	}
}

func joinedText(content *Node) string { return strings.Join(textsIn(content), "\n") }
