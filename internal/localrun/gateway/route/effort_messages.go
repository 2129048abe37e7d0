package route

import (
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/project"
)

// Thinking budgets, in tokens, for the models that have no effort.
const (
	leastBudget = 1024
	lowBudget   = 2048
	highBudget  = 16000
)

// messagesThinking is for Messages, given the thinking.type that turns thinking on.
func messagesThinking(on string) effortSetter {
	return func(d draft, effort project.Effort) {
		switch {
		case effort == project.EffortOff:
			stopThinking(d)
		case d.model.ClaudeUpTo45():
			budgetThinking(d, effort)
		default:
			d.set(on, "thinking", "type")
			d.remove("thinking", "budget_tokens")
			d.set(effort, "output_config", "effort")
		}
		if d.model.Claude() && !d.reasoningIsOff() {
			d.dropSampling("temperature", "top_p", "top_k")
		}
	}
}

func budgetThinking(d draft, effort project.Effort) {
	maxTokens, _ := valueAt[int](d.fields, "max_tokens")
	// Thinking counts towards max_tokens, so a quarter is kept for the answer.
	room := maxTokens - (maxTokens+3)/4
	budget := map[project.Effort]int{project.EffortLow: lowBudget, project.EffortHigh: highBudget, project.EffortMax: room}[effort]
	switch {
	case room < leastBudget:
		d.warnf("has no room to think within the brain's max_tokens of %d, so its thinking is turned off; raise max_tokens", maxTokens)
		stopThinking(d)
		return
	case endsWithAssistant(d):
		d.warnf("cannot think in a request that begins its answer, so its thinking is turned off there")
		stopThinking(d)
		return
	case budget > room:
		d.warnf("gets %d tokens to think in place of %d, to fit the brain's max_tokens of %d", room, budget, maxTokens)
	}
	d.set("enabled", "thinking", "type")
	d.set(min(budget, room), "thinking", "budget_tokens")
	d.remove("output_config", "effort")
}

func endsWithAssistant(d draft) bool {
	messages, _ := valueAt[[]struct{ Role string }](d.fields, "messages")
	return len(messages) > 0 && messages[len(messages)-1].Role == "assistant"
}

func stopThinking(d draft) {
	d.set(map[string]string{"type": "disabled"}, "thinking")
	d.remove("output_config", "effort")
	// Claude asks for these edits by default, and Anthropic refuses them without thinking.
	edits, found := valueAt[[]fields](d.fields, "context_management", "edits")
	edits = slices.DeleteFunc(edits, func(edit fields) bool { return strings.HasPrefix(edit.text("type"), "clear_thinking") })
	if len(edits) > 0 {
		d.set(edits, "context_management", "edits")
	} else if found {
		d.remove("context_management", "edits")
	}
}
