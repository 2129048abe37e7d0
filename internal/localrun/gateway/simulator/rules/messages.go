package rules

import (
	"net/http"
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

func messagesTable() Table {
	return newTable("messages", "Anthropic Messages", bodyRules(anthropicErrors), messagesHeaderRules(), messagesShapeRules(),
		messagesSettingRules(), messagesToolRules(), messagesContentRules(), messagesCallRules(), thinkingRules())
}

// block is a content block of a message.
type block struct {
	*wire.Node
	kind    string
	message *wire.Node
}

func (r *request) messages() []*wire.Node { return r.JSON.Get("messages").List() }

func (r *request) tools() []*wire.Node { return r.JSON.Get("tools").List() }

func (r *request) readMessages() {
	for _, message := range r.messages() {
		for _, node := range message.Get("content").List() {
			r.blocks = append(r.blocks, block{node, node.Get("type").Text(), message})
		}
	}
	r.shapeMessages()
	r.pairMessages()
}

// hasBeta reports whether the name of some beta that the request asks for starts with prefix.
func (r *request) hasBeta(prefix string) bool {
	for beta := range strings.SplitSeq(strings.Join(r.Header.Values("Anthropic-Beta"), ","), ",") {
		if beta = strings.TrimSpace(beta); beta != "" && strings.HasPrefix(beta, prefix) {
			return true
		}
	}
	return false
}

func messagesHeaderRules() []Rule {
	return []Rule{{
		ID: "key", Status: http.StatusUnauthorized, Source: anthropicErrors,
		Says: "The request carries the key.",
		Fix:  "Send the value of `ANTHROPIC_API_KEY` in the header `x-api-key`.",
		check: func(r *request) *flaw {
			return when(r.Key != "" && !HoldsKey(r.Header, r.Key), nil, "invalid x-api-key")
		},
	}, {
		ID: "version", Source: anthropicDocs + "api/versioning",
		Says: "The request has the header `anthropic-version`.",
		Fix:  "Send the header `anthropic-version: 2023-06-01`.",
		check: func(r *request) *flaw {
			return when(r.Header.Get("Anthropic-Version") == "", nil, "anthropic-version: header is required")
		},
	}}
}

func messagesSettingRules() []Rule {
	const mostMessages, mostCacheMarks = 100_000, 4
	return []Rule{{
		ID: "sampling", Source: anthropicDocs + "api/versioning",
		Says: "Under the version `2026-10-21`, there is no `temperature`, `top_p` or `top_k`.",
		Fix:  "Leave those fields out.",
		check: func(r *request) *flaw {
			return first([]string{"temperature", "top_p", "top_k"}, func(name string) *flaw {
				setting := r.JSON.Get(name)
				return when(setting.Set() && r.Header.Get("Anthropic-Version") == "2026-10-21", setting, "%s", extraInputs)
			})
		},
	}, {
		ID: "message-count", Source: anthropicTypes,
		Says: "There are from 1 to 100,000 messages.",
		Fix:  "Add the turn's input before calling the model, and drop the oldest turns of a long conversation.",
		check: func(r *request) *flaw {
			if len(r.messages()) == 0 {
				return at(r.JSON.Get("messages"), "{path}: at least one message is required")
			}
			return when(len(r.messages()) > mostMessages, r.JSON.Get("messages"), "{path}: List should have at most %d items", mostMessages)
		},
	}, {
		ID: "window", Source: anthropicDocs + "build-with-claude/context-windows",
		Says: "The input fits the window: 200,000 tokens up to Claude 4.5 without the beta `context-1m`, and else a million.",
		Fix:  shortenHistory,
		check: func(r *request) *flaw {
			window, tokens := int64(1_000_000), InputTokens(r.Request)
			if r.model.ClaudeUpTo45() && !r.hasBeta("context-1m") {
				window = 200_000
			}
			return when(tokens > window, nil, "prompt is too long: %d tokens > %d maximum", tokens, window)
		},
	}, {
		ID: "cache-marks", Source: gitHub + "continuedev/continue/pull/6937",
		Says: "At most 4 of the tools, system blocks and message blocks have `cache_control`.",
		Fix:  "Put the mark on a copy of the last message, so that it does not stay in the saved history.",
		check: func(r *request) *flaw {
			var marks []*wire.Node
			count := func(node *wire.Node) {
				if mark := node.Get("cache_control"); mark.Set() {
					marks = append(marks, mark)
				}
			}
			for _, group := range [][]*wire.Node{r.tools(), r.JSON.Get("system").List()} {
				for _, node := range group {
					count(node)
				}
			}
			for _, b := range r.blocks {
				count(b.Node)
			}
			if len(marks) <= mostCacheMarks {
				return nil
			}
			return at(marks[mostCacheMarks], "A maximum of %d blocks with cache_control may be provided. Found %d.", mostCacheMarks, len(marks))
		},
	}}
}
