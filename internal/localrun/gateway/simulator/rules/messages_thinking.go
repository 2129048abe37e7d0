package rules

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator/stamp"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

const (
	thinkingTroubles = anthropicDocs + "build-with-claude/thinking-troubleshooting"
	keepThinking     = "Save a reply's `content` as it came, with every `thinking` and `redacted_thinking` block. In a stream, the signature comes as a `signature_delta`."
)

func thinkingRules() []Rule {
	const leastBudget = 1024
	return []Rule{{
		ID: "thinking-type", Source: anthropicErrors,
		Says: "`thinking.type` is not `enabled` from Claude 4.7, `adaptive` up to 4.5, or `disabled` on Fable, Mythos, Opus 5.5 and Sonnet 5.5.",
		Fix:  "Use `adaptive` from Claude 4.6, and `enabled` with `budget_tokens` before that; or leave `thinking` out.",
		check: func(r *request) *flaw {
			kind := r.JSON.Get("thinking", "type")
			return when(r.model.RefusesThinking(kind.Text()), kind, `"thinking.type.%s" is not supported for this model.`, kind.Text())
		},
	}, {
		ID: "thinking-budget", Source: anthropicTypes,
		Says: "`budget_tokens` is at least 1,024, and less than `max_tokens` unless thinking is interleaved.",
		Fix:  "Give a budget of 1,024 or more, and raise `max_tokens` above it.",
		check: func(r *request) *flaw {
			thinking := r.JSON.Get("thinking")
			switch budget := thinking.Get("budget_tokens").Number(); {
			case !thinking.Get("type").Is("enabled"):
			case budget < leastBudget:
				return at(thinking, "thinking.enabled.budget_tokens: Input should be greater than or equal to %d", leastBudget)
			case budget >= r.JSON.Get("max_tokens").Number() && !r.hasBeta("interleaved-thinking"):
				return at(thinking, "`max_tokens` must be greater than `thinking.budget_tokens`.")
			}
			return nil
		},
	}, {
		ID: "signature", Source: thinkingTroubles,
		Says: "A thinking block has the signature that came with it, whole.", Fix: keepThinking,
		check: func(r *request) *flaw {
			return first(r.thoughts(), func(b block) *flaw {
				signature := signatureOf(b.Node)
				_, intact := stamp.Open(signature.Text())
				unknown := r.Foreign && signature.Text() != "" && !stamp.LooksSealed(signature.Text())
				if intact || unknown || signature == nil {
					return nil
				}
				return at(b.Node, "{path}: Invalid `%s` in `%s` block", signature.Name(), b.kind)
			})
		},
	}, {
		ID: "thinking-changed", Source: anthropicErrors,
		Says: "The thinking of the assistant's last turn is neither edited nor reordered, and no block is left out ahead of one that stays.", Fix: keepThinking,
		check: (*request).changedThinking,
	}, {
		ID: "thinking-context", Source: thinkingTroubles,
		Says:  "On Fable 5.1, Opus 5.5 and Sonnet 5.5, thinking goes back only after the `system`, `tools` and messages that it followed.",
		Fix:   "Only add to a conversation. Keep what changes, such as the date, out of `system`; after an edit, leave out the thinking that follows it.",
		check: (*request).movedThinking,
	}}
}

func signatureOf(thought *wire.Node) *wire.Node {
	return cmp.Or(thought.Get("signature"), thought.Get("data"))
}

func (b block) isThought() bool { return b.kind == "thinking" || b.kind == "redacted_thinking" }

func (r *request) thoughts() (thoughts []block) {
	for _, b := range r.blocks {
		if b.isThought() {
			thoughts = append(thoughts, b)
		}
	}
	return thoughts
}

func (r *request) changedThinking() *flaw {
	lastTurn := map[*wire.Node]bool{}
	for _, message := range slices.Backward(r.messages()) {
		if message.Get("role").Is("assistant") {
			lastTurn[message] = true
		} else if len(lastTurn) > 0 {
			break
		}
	}
	due := map[[6]byte]uint16{}
	return first(r.thoughts(), func(b block) *flaw {
		if !lastTurn[b.message] {
			return nil
		}
		seal, intact := stamp.Open(signatureOf(b.Node).Text())
		text := b.Get("thinking").Bytes()
		changed := seal.Index != due[seal.Reply] || len(text) > 0 && stamp.Sum(0, text) != seal.Text
		due[seal.Reply]++
		return when(intact && changed, b.Node, "{path}: `thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified. "+
			"These blocks must remain as they were in the original response.")
	})
}

func (r *request) movedThinking() *flaw {
	compacted := slices.ContainsFunc(r.blocks, func(b block) bool { return b.kind == "compaction" })
	if !r.model.BindsThinking() || r.Continues || compacted || r.JSON.Get("thinking", "block_binding", "prefix_mismatch_behavior").Is("drop_block") {
		return nil
	}
	before := map[*wire.Node]uint32{}
	sumContext(r.Request, func(node *wire.Node, sum uint32) { before[node] = sum })
	return first(r.thoughts(), func(b block) *flaw {
		seal, intact := stamp.Open(signatureOf(b.Node).Text())
		return when(intact && seal.Context != 0 && seal.Context != before[b.Node], b.Node,
			"{path}: Invalid `signature` in `thinking` block. The block is bound to a different conversation.")
	})
}

// ThinkingContext is the stamp.Seal.Context of a reply to r.
func ThinkingContext(r wire.Request) uint32 {
	if r.API != wire.Messages || r.Continues {
		return 0
	}
	return sumContext(r, func(*wire.Node, uint32) {})
}

// sumContext adds up what the model reads, and tells visit the sum before each block. It goes by
// words and ids alone, since clients move cache marks, and write one text now as a string and now as a list.
func sumContext(r wire.Request, visit func(node *wire.Node, before uint32)) (sum uint32) {
	var add func(content *wire.Node)
	add = func(content *wire.Node) {
		sum = stamp.Sum(sum, content.Bytes())
		for _, node := range content.List() {
			visit(node, sum)
			// Claude's SDK starts its system prompt with a block that changes, and that the model does not get.
			if text := node.Get("text").Bytes(); !bytes.HasPrefix(text, []byte("x-anthropic-billing-header:")) {
				sum = stamp.Sum(stamp.Sum(sum, text), node.Get("id").Bytes())
			}
			add(node.Get("content"))
		}
	}
	add(r.JSON.Get("system"))
	for _, tool := range r.JSON.Get("tools").List() {
		if !tool.Get("defer_loading").True() {
			sum = stamp.Sum(stamp.Sum(sum, tool.Get("name").Bytes()), tool.Get("description").Bytes())
		}
	}
	for _, message := range r.JSON.Get("messages").List() {
		if !message.Get("role").Is("system") {
			add(message.Get("content"))
		}
	}
	return sum
}
