package models

import "strings"

// CannotStopReasoning reports whether the model refuses to have its reasoning turned off.
func (m Model) CannotStopReasoning() bool {
	if !m.ReasoningGPT() {
		return m.RefusesThinking("disabled")
	}
	return m.version == 500 || m.variant("pro") || m.variant("astra") || m.variant("cyber") || m.variant("sol") && m.version >= 601
}

// CannotReason is GPT-4 and earlier, which refuse any effort.
func (m Model) CannotReason() bool {
	return strings.HasPrefix(m.name, "gpt-4") || strings.HasPrefix(m.name, "gpt-3")
}

// LacksLowEffort is OpenAI's pro models.
func (m Model) LacksLowEffort() bool { return m.ReasoningGPT() && m.variant("pro") }

// StrongestEffort is OpenAI's word for the most that a GPT can reason, and empty for other models.
func (m Model) StrongestEffort() string {
	switch {
	case !m.ReasoningGPT():
		return ""
	case m.version >= 506:
		return "max"
	case m.version >= 502:
		return "xhigh"
	}
	return "high"
}

// ReasoningGPT is GPT-5 or later. It takes no sampling settings while it reasons.
func (m Model) ReasoningGPT() bool { return m.family == "gpt" && m.version >= 500 }

// ReasonsWithToolsOnlyInResponses is GPT-5.4 or later.
func (m Model) ReasonsWithToolsOnlyInResponses() bool { return m.ReasoningGPT() && m.version >= 504 }

// Claude is any of Anthropic's models.
func (m Model) Claude() bool { return m.claudeFrom(0) }

func (m Model) variant(name string) bool { return strings.Contains(m.name+"-", "-"+name+"-") }
