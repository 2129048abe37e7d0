package rules

import (
	"bytes"
	"slices"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

func isEmpty(content *wire.Node) bool {
	return len(content.List()) == 0 && (content.Kind() != '"' || len(content.Raw) == len(`""`))
}

func isBlank(text *wire.Node) bool {
	// Most texts show at their first letter that they are not, and need no decoding.
	if text.Kind() != '"' || text.Raw[1] > ' ' && text.Raw[1] <= '~' && text.Raw[1] != '\\' {
		return false
	}
	return len(bytes.TrimSpace(text.Bytes())) == 0
}

// textsOf returns the strings in content, which is a string or a list of blocks.
func textsOf(content *wire.Node) (texts []*wire.Node) {
	if content.Kind() == '"' {
		return []*wire.Node{content}
	}
	for _, node := range content.List() {
		if node.Get("type").Is("text") {
			texts = append(texts, node.Get("text"))
		}
	}
	return texts
}

func messagesContentRules() []Rule {
	const saveNoEmptyText = "Leave out a text that is empty or only white space, and then a message with nothing left in it."
	return []Rule{{
		ID: "system-first", Source: quoted,
		Says: "The system prompt is not the first of the `messages`.",
		Fix:  "Send it as the request's `system`.",
		check: func(r *request) *flaw {
			return first(r.messages()[:min(1, len(r.messages()))], func(message *wire.Node) *flaw {
				return when(!r.Continues && message.Get("role").Is("system") && len(textsOf(message.Get("content"))) > 0, message,
					"{path}: use the top-level 'system' parameter for the initial system prompt")
			})
		},
	}, {
		ID: "empty-message", Source: quoted,
		Says: "Each message has content, unless it is the assistant's and the last.",
		Fix:  "A model may reply with no content, or refuse with none. Do not save such a reply in the history.",
		check: func(r *request) *flaw {
			messages := r.messages()
			return first(messages, func(message *wire.Node) *flaw {
				role := message.Get("role")
				excused := role.Is("system") || role.Is("assistant") && message == messages[len(messages)-1]
				return when(!excused && isEmpty(message.Get("content")), message,
					"{path}: all messages must have non-empty content except for the optional final assistant message")
			})
		},
	}, {
		ID: "empty-text", Source: gitHub + "anthropics/claude-code/issues/59812",
		Says: "No text block is empty.", Fix: saveNoEmptyText,
		check: func(r *request) *flaw {
			check := func(node *wire.Node) *flaw {
				if !node.Get("type").Is("text") || !isEmpty(node.Get("text")) {
					return nil
				}
				return at(node, "%v: text content blocks must be non-empty", node.Path()[0])
			}
			if found := first(r.JSON.Get("system").List(), check); found != nil {
				return found
			}
			return first(r.blocks, func(b block) *flaw { return check(b.Node) })
		},
	}, {
		ID: "blank-text", Source: gitHub + "home-assistant/core/issues/175637",
		Says: "A message's text is more than white space.", Fix: saveNoEmptyText,
		check: func(r *request) *flaw {
			return first(r.messages(), func(message *wire.Node) *flaw {
				texts := textsOf(message.Get("content"))
				if len(texts) == 0 || slices.ContainsFunc(texts, func(text *wire.Node) bool { return isEmpty(text) || !isBlank(text) }) {
					return nil
				}
				return at(texts[0], "{path}: text content blocks must contain non-whitespace text")
			})
		},
	}, {
		ID: "empty-error", Source: quoted,
		Says: "A `tool_result` with `is_error` has content.",
		Fix:  "Give a failed call a text, if only \"the tool failed\".",
		check: func(r *request) *flaw {
			return first(r.blocks, func(b block) *flaw {
				return when(b.kind == "tool_result" && b.Get("is_error").True() && isEmpty(b.Get("content")), b.Node,
					"{path}.tool_result: content cannot be empty if `is_error` is true")
			})
		},
	}}
}
