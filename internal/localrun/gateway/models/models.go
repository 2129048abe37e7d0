// Package models says what the providers document of a model, by its name. Of
// a name that they do not speak of, it claims nothing.
package models

import (
	"regexp"
	"strconv"
	"strings"
)

// Model is a name, taken apart.
type Model struct {
	// family is opus, sonnet, haiku, fable, mythos or gpt, and version is 408 for 4.8.
	family  string
	version int
	name    string
}

var (
	claudeName    = regexp.MustCompile(`^claude-(opus|sonnet|haiku|fable|mythos)-(\d{1,2})(?:[-.](\d{1,2}))?(?:$|\D)`)
	oldClaudeName = regexp.MustCompile(`^claude-(\d)(?:[-.](\d))?-(opus|sonnet|haiku)`)
	oSeriesName   = regexp.MustCompile(`^o[134](?:$|-)`)
	gptName       = regexp.MustCompile(`^(gpt)-(\d{1,2})(?:\.(\d{1,2}))?(?:$|-)`)
)

// Named ignores prefixes such as anthropic/.
func Named(name string) Model {
	m := Model{name: name[strings.LastIndex(name, "/")+1:]}
	var major, minor string
	if parts := claudeName.FindStringSubmatch(m.name); parts != nil {
		m.family, major, minor = parts[1], parts[2], parts[3]
	} else if parts := oldClaudeName.FindStringSubmatch(m.name); parts != nil {
		m.family, major, minor = parts[3], parts[1], parts[2]
	} else if parts := gptName.FindStringSubmatch(m.name); parts != nil {
		m.family, major, minor = parts[1], parts[2], parts[3]
	}
	m.version = 100*number(major) + number(minor)
	return m
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // a part that is left out is 0
	return n
}

func (m Model) claudeFrom(version int) bool {
	return m.family != "" && m.family != "gpt" && m.version >= version
}

// ClaudeUpTo45 is Claude 4.5 or earlier, which has no adaptive thinking.
func (m Model) ClaudeUpTo45() bool { return m.Claude() && m.version <= 405 }

// RefusesPrefill is Claude 4.6 or later.
func (m Model) RefusesPrefill() bool { return m.claudeFrom(406) }

// RefusesThinking reports whether Claude refuses this thinking.type.
func (m Model) RefusesThinking(kind string) bool {
	switch kind {
	case "enabled":
		return m.claudeFrom(407)
	case "adaptive":
		return m.ClaudeUpTo45()
	case "disabled":
		return strings.HasPrefix(m.name, "claude-fable") || strings.HasPrefix(m.name, "claude-mythos") || m.opusOrSonnet55()
	}
	return false
}

// RefusesForcedTool is Fable 5.1 or later, Opus 5.5 and Sonnet 5.5.
func (m Model) RefusesForcedTool() bool {
	return m.family == "fable" && m.version >= 501 || m.opusOrSonnet55()
}

// BindsThinking reports whether thinking is valid only after the conversation that it came in.
func (m Model) BindsThinking() bool {
	return m.family == "fable" && m.version == 501 || m.opusOrSonnet55()
}

func (m Model) opusOrSonnet55() bool {
	return (m.family == "opus" || m.family == "sonnet") && m.version == 505
}

// RefusesEffortWithChatTools is GPT-5.4.
func (m Model) RefusesEffortWithChatTools() bool { return m.family == "gpt" && m.version == 504 }

// RefusesMaxTokens is the o series and GPT-5 up to 5.6, which take max_completion_tokens in Chat Completions.
func (m Model) RefusesMaxTokens() bool {
	return m.family == "gpt" && m.version >= 500 && m.version <= 506 || oSeriesName.MatchString(m.name)
}

// Retired reports whether OpenAI no longer serves the model.
func (m Model) Retired() bool { return m.name == "gpt-5-codex" }

// DeepSeek reports whether the name is one of DeepSeek's API. One with a tag is Ollama's.
func (m Model) DeepSeek() bool {
	return strings.HasPrefix(m.name, "deepseek-") && !strings.Contains(m.name, ":")
}
