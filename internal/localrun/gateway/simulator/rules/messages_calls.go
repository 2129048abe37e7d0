package rules

import (
	"net/http"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator/stamp"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

// answerEveryCall is the fix for the commonest failure of all, given what a result is called in the API.
func answerEveryCall(result string) string {
	return "Give every call a " + result + " before the model is asked again, even if the call was cancelled, cut short or came after `ask`: " +
		"add one that says so. Or save a reply only together with all of its results. One call left open fails every later request of the session."
}

const keepCallsWithResults = "Put the model's whole reply in the history before its results, under the id that the model gave. When you trim, drop a call and its result together."

func messagesCallRules() []Rule {
	return []Rule{{
		ID: "thread", Status: http.StatusNotFound, Code: "thread_not_found", Source: anthropicTypes + ", and pi's handling of the error",
		Says: "A thread goes on from a reply that was given in one.",
		Fix:  "Start with `thread: {\"type\":\"create\"}`, and save the id of each reply.",
		check: func(r *request) *flaw {
			return when(r.Continues && !r.isStored(r.Previous), r.JSON.Get("thread"), "{path}: no thread was found for this previous_message_id")
		},
	}, {
		ID: "call-id", Source: quoted,
		Says: "A call's id is made of letters, digits, `_` and `-`.",
		Fix:  "Keep the id that the model gave.",
		check: func(r *request) *flaw {
			return first(r.blocks, func(b block) *flaw {
				return when(b.kind == "tool_use" && !isName(b.Get("id")), b.Node, "{path}.tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'")
			})
		},
	}, {
		ID: "call-twice", Source: gitHub + "anthropics/claude-code/issues/21317",
		Says:  "No two `tool_use` blocks have one id.",
		Fix:   "Add each reply to the history once, also when a turn is retried, and keep the ids that the model gave.",
		check: func(r *request) *flaw { return r.pairing.reusedID },
	}, {
		ID: "result-twice", Source: quoted,
		Says:  "No call has two results.",
		Fix:   "Run each call once, and add one `tool_result` for it.",
		check: func(r *request) *flaw { return r.pairing.secondResult },
	}, {
		ID: "stray-result", Source: gitHub + "anthropics/claude-code/issues/18947",
		Says: "Each `tool_result` answers a `tool_use` of the assistant's turn just before it.", Fix: keepCallsWithResults,
		check: func(r *request) *flaw { return r.pairing.strayResult },
	}, {
		ID: "unanswered-call", Source: toolTroubles,
		Says:  "Each `tool_use` has its `tool_result` in the user's next turn, ahead of any text there.",
		Fix:   answerEveryCall("`tool_result`") + " In their message, the results come first.",
		check: func(r *request) *flaw { return r.pairing.unanswered },
	}, {
		ID: "prefill", Source: anthropicErrors,
		Says: "From Claude 4.6, the last message is not the assistant's.",
		Fix:  "End with the user's input or with tool results. To ask again after a broken reply, leave that reply out.",
		check: func(r *request) *flaw {
			if len(r.messages()) == 0 {
				return nil
			}
			last := r.messages()[len(r.messages())-1]
			paused := slices.ContainsFunc(last.Get("content").List(), func(node *wire.Node) bool {
				return node.Get("type").Is("server_tool_use", "mcp_tool_use", "compaction")
			})
			return when(r.model.RefusesPrefill() && last.Get("role").Is("assistant") && !paused, last,
				"This model does not support assistant message prefill. The conversation must end with a user message.")
		},
	}}
}

// isStored reports whether a request may refer to this id.
func (r *request) isStored(id string) bool {
	s, issued := stamp.Read(id)
	return s.Flags&stamp.Stored != 0 || !issued && r.Foreign
}

// storedCalls are those of the reply that the request continues. They are unknown if another issued that.
func (r *request) storedCalls(prefix string) (ids []string, known bool) {
	s, issued := stamp.Read(r.Previous)
	for i := range int(s.Index) {
		ids = append(ids, s.ID(prefix, i))
	}
	return ids, issued || r.Previous == "" && !r.JSON.Get("conversation").Set()
}

// exchange is the calls of one reply, and the results that follow them.
type exchange struct {
	ids []string
	// calls has the message that made each call, or whatever stands for a stored one.
	calls    map[string]*wire.Node
	answered map[string]bool
}

func newExchange() *exchange {
	return &exchange{calls: map[string]*wire.Node{}, answered: map[string]bool{}}
}

func (x *exchange) add(id string, message *wire.Node) {
	x.ids, x.calls[id] = append(x.ids, id), message
}

// close returns the calls with no result, and the message of the first. It leaves x empty.
func (x *exchange) close() (open string, message *wire.Node) {
	if len(x.ids) == 0 && len(x.answered) == 0 {
		return "", nil
	}
	ids := slices.DeleteFunc(x.ids, func(id string) bool { return x.answered[id] })
	if len(ids) > 0 {
		open, message = strings.Join(ids, ", "), x.calls[ids[0]]
	}
	*x = *newExchange()
	return open, message
}

// pairMessages takes messages of one role in a row as one turn, as the API does.
func (r *request) pairMessages() {
	p, x := &r.pairing, newExchange()
	stored, known := r.storedCalls("toolu_")
	for _, id := range stored {
		x.add(id, r.JSON.Get("thread"))
	}
	closeExchange := func() {
		if open, message := x.close(); message != nil {
			p.note(&p.unanswered, at(message, "{path}: `tool_use` ids were found without `tool_result` blocks immediately after: %s. "+
				"Each `tool_use` block must have a corresponding `tool_result` block in the next message.", open))
		}
	}
	// A call whose result says "running" takes more results in any later turn.
	used, running := map[string]bool{}, map[string]bool{}
	var userSpoke, afterText bool
	for _, message := range r.messages() {
		role, content := message.Get("role"), message.Get("content")
		if role.Is("assistant") && userSpoke {
			closeExchange()
			userSpoke, afterText, known = false, false, true
		} else if role.Is("user") {
			userSpoke, afterText = true, afterText || content.Kind() == '"'
		}
		for _, node := range content.List() {
			switch kind := node.Get("type"); {
			case kind.Is("tool_use"):
				id := node.Get("id").Text()
				if used[id] {
					p.note(&p.reusedID, at(node, "{path}: `tool_use` ids must be unique"))
				}
				used[id] = true
				x.add(id, message)
			case kind.Is("tool_result"):
				id := node.Get("tool_use_id").Text()
				switch {
				case running[id], !known:
				case x.answered[id]:
					p.note(&p.secondResult, at(node, "{path}: each tool_use must have a single result. Found multiple `tool_result` blocks with id: %s", id))
				case x.calls[id] == nil || !role.Is("user"):
					p.note(&p.strayResult, at(node, "{path}: unexpected `tool_use_id` found in `tool_result` blocks: %s. "+
						"Each `tool_result` block must have a corresponding `tool_use` block in the previous message.", id))
				case !afterText:
					x.answered[id] = true
				}
				running[id] = running[id] || node.Get("status").Is("running")
			case role.Is("user"):
				afterText = true
			}
		}
	}
	closeExchange()
}
