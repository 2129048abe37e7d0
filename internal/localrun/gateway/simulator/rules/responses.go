package rules

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator/stamp"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

func responsesTable() Table {
	return newTable("responses", "OpenAI Responses", openAIRules(), storageRules(), responsesCallRules(), reasoningRules())
}

// item is an element of input. A reference has the kind of what it refers to, where its id tells that.
type item struct {
	*wire.Node
	kind, id, callID string
	reference        bool
	// stamp is what the id says, if the scripted model issued it.
	stamp  stamp.Stamp
	issued bool
}

func newItem(node *wire.Node) item {
	it := item{Node: node, kind: wire.ItemType(node), id: node.Get("id").Text(), callID: node.Get("call_id").Text()}
	it.stamp, it.issued = stamp.Read(it.id)
	if it.reference = it.kind == "item_reference"; !it.reference || !it.issued {
		return it
	}
	prefix, _, _ := strings.Cut(it.id, "_")
	it.kind = map[string]string{"rs": "reasoning", "msg": "message", "fc": "function_call", "ctc": "custom_tool_call"}[prefix]
	it.callID = it.stamp.ID("call_", int(it.stamp.Index))
	return it
}

func (it item) isCall() bool { return it.kind == "function_call" || it.kind == "custom_tool_call" }

func (it item) isOutput() bool {
	return it.kind == "function_call_output" || it.kind == "custom_tool_call_output"
}

func (r *request) readResponses() {
	for _, node := range r.JSON.Get("input").List() {
		r.items = append(r.items, newItem(node))
	}
	r.shapeResponses()

	// Unlike the other APIs, this one lets anything come between a call and its output.
	p, x := &r.pairing, newExchange()
	stored, known := r.storedCalls("call_")
	for _, id := range stored {
		x.add(id, r.JSON.Get("previous_response_id"))
	}
	for _, it := range r.items {
		switch {
		case it.kind == "item_reference":
			known = false
		case it.isCall():
			x.add(it.callID, it.Node)
		case it.isOutput():
			x.answered[it.callID] = true
			if x.calls[it.callID] == nil && known && it.callID != "" && !r.isBroughtAlong(it.callID) {
				p.note(&p.strayResult, at(it.Node, "No tool call found for function call output with call_id %s.", it.callID).in("input"))
			}
		}
	}
	if open, call := x.close(); call != nil {
		p.note(&p.unanswered, at(call, "No tool output found for function call %s.", open).in("input"))
	}
}

// isBroughtAlong reports whether an id is from the previous response, or one before that.
func (r *request) isBroughtAlong(id string) bool {
	previous, continues := stamp.Read(r.Previous)
	s, issued := stamp.Read(id)
	return continues && issued && (s.Reply == previous.Reply || s.Chain == previous.Chain && s.Depth < previous.Depth)
}

func storageRules() []Rule {
	return []Rule{{
		ID: "two-histories", Code: "mutually_exclusive_parameters", Source: openAITypes,
		Says: "`previous_response_id` and `conversation` do not come together.",
		Fix:  "Use one of the two.",
		check: func(r *request) *flaw {
			return when(r.Previous != "" && r.JSON.Get("conversation").Set(), r.JSON.Get("conversation"),
				"Mutually exclusive parameters. Ensure you are only providing one of: 'previous_response_id' or 'conversation'.")
		},
	}, {
		ID: "previous-response", Code: "previous_response_not_found", Source: gitHub + "bigduu/Bamboo-agent/pull/513",
		Says: "`previous_response_id` names a response that was stored.",
		Fix:  "Send the `id` of the last response, and leave `store` on. With `store: false`, send the whole history instead.",
		check: func(r *request) *flaw {
			stored := r.isStored(r.Previous) && (r.Foreign || strings.HasPrefix(r.Previous, "resp_"))
			return when(r.Previous != "" && !stored, r.JSON.Get("previous_response_id"), "Previous response with id '%s' not found.", r.Previous)
		},
	}, {
		ID: "item-twice", Source: gitHub + "vercel/ai/issues/13307",
		Says: "No item comes twice, counting those that `previous_response_id` brings.",
		Fix:  "Add each item to the history once. With `previous_response_id`, send only what is new.",
		check: func(r *request) *flaw {
			seen := map[string]bool{}
			return first(r.items, func(it item) *flaw {
				twice := seen[it.id] || it.issued && r.Previous != "" && r.isBroughtAlong(it.id)
				if seen[it.id] = it.id != ""; !twice {
					return nil
				}
				return at(it.Node, "Duplicate item found with id %s. Remove duplicate items from your input and try again.", it.id).in("input")
			})
		},
	}, {
		ID: "item-not-stored", Status: http.StatusNotFound, Source: gitHub + "openai/openai-agents-python/issues/919",
		Says: "A reference, or a reasoning item with an id and no `encrypted_content`, names an item that was stored, and needs `store` on.",
		Fix:  "With `store: false`, save and send back each item whole, and reasoning with its `encrypted_content`.",
		check: func(r *request) *flaw {
			return first(r.items, func(it item) *flaw {
				bare := it.kind == "reasoning" && it.id != "" && isEmpty(it.Get("encrypted_content"))
				if bare && r.Foreign && !it.issued {
					return nil // DeepSeek's reasoning is plain text
				}
				if !bare && !it.reference || r.isStored(it.id) && (it.reference || !r.JSON.Get("store").False()) {
					return nil
				}
				return at(it.Node, "Item with id '%s' not found. Items are not persisted when `store` is set to false. "+
					"Try again with `store` set to true, or remove this item from your input.", it.id).in("input")
			})
		},
	}}
}

func responsesCallRules() []Rule {
	return []Rule{{
		ID: "stray-result", Source: gitHub + "agentscope-ai/AgentTeams/issues/299",
		Says: "Each `function_call_output` answers a call, in `input` or in the previous response.",
		Fix: "Send the response's `output` back ahead of the results, or its id as `previous_response_id`. A result takes the call's `call_id`, not its `id`. " +
			"When you trim, drop a call and its output together.",
		check: func(r *request) *flaw { return r.pairing.strayResult },
	}, {
		ID: "unanswered-call", Source: gitHub + "lace-ai/gai/pull/49",
		Says:  "Each `function_call`, in `input` or in the previous response, has its output.",
		Fix:   answerEveryCall("`function_call_output`"),
		check: func(r *request) *flaw { return r.pairing.unanswered },
	}}
}

func reasoningRules() []Rule {
	const keepOutput = "Save all of a response's `output`, in order and unchanged, or none of it."
	return []Rule{{
		ID: "lone-reasoning", Source: gitHub + "continuedev/continue/issues/8933",
		Says: "A reasoning item with an id is followed by the item that followed it in its response.", Fix: keepOutput,
		check: func(r *request) *flaw {
			for i, it := range r.items {
				if it.kind != "reasoning" || it.id == "" || it.issued && it.stamp.Flags&stamp.Followed == 0 || !it.issued && r.Foreign {
					continue
				}
				if i+1 == len(r.items) || !r.items[i+1].mayFollow(it) {
					return at(it.Node, "Item '%s' of type 'reasoning' was provided without its required following item.", it.id).in("input")
				}
			}
			return nil
		},
	}, {
		ID: "lost-reasoning", Source: gitHub + "continuedev/continue/issues/10018",
		Says: "A call with its `id` comes after the reasoning item of its response.", Fix: keepOutput,
		check: func(r *request) *flaw {
			reasoned := map[[6]byte]bool{}
			return first(r.items, func(it item) *flaw {
				if it.kind == "reasoning" {
					seal, _ := stamp.Open(it.Get("encrypted_content").Text())
					reasoned[cmp.Or(it.stamp.Reply, seal.Reply)] = true
				}
				if !it.isCall() || it.stamp.Flags&stamp.Reasoned == 0 || reasoned[it.stamp.Reply] {
					return nil
				}
				return at(it.Node, "Item '%s' of type '%s' was provided without its required 'reasoning' item: '%s'.", it.id, it.kind, it.stamp.ID("rs_", 0)).in("input")
			})
		},
	}, {
		ID: "encrypted-content", Code: "invalid_encrypted_content", Source: gitHub + "openai/codex/issues/8145",
		Says: "A reasoning item's `encrypted_content` is as it came.",
		Fix:  "Save the item from `response.output_item.done` or from the finished response, and change nothing in it.",
		check: func(r *request) *flaw {
			return first(r.items, func(it item) *flaw {
				content := it.Get("encrypted_content").Text()
				if content == "" || !it.issued && !stamp.LooksSealed(content) {
					return nil
				}
				_, intact := stamp.Open(content)
				return when(!intact, it.Node, "The encrypted content %.8s... could not be verified.", content)
			})
		},
	}}
}

// mayFollow reports whether an item can be the one that the model gave after its reasoning.
func (it item) mayFollow(reasoning item) bool {
	if it.issued && reasoning.issued {
		return it.stamp.Reply == reasoning.stamp.Reply
	}
	return !it.isOutput() && (it.kind != "message" || it.reference || it.Get("role").Is("assistant"))
}
