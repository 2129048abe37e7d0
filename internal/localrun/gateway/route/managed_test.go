package route

import "testing"

func TestAManagedModelHasOpenRoutersName(t *testing.T) {
	for model, want := range map[string]string{
		"anthropic/claude-opus-4-8":            "anthropic/claude-opus-4.8",
		"anthropic/claude-haiku-4-5-20251001":  "anthropic/claude-haiku-4.5",
		"anthropic/claude-sonnet-4-20250514":   "anthropic/claude-sonnet-4",
		"claude-3-5-haiku-latest":              "anthropic/claude-3.5-haiku",
		"openrouter/anthropic/claude-opus-4.8": "anthropic/claude-opus-4.8",
		"openrouter/auto":                      "openrouter/auto",
		"gpt-5.6-sol":                          "openai/gpt-5.6-sol",
		"deepseek/deepseek-v4-pro":             "deepseek/deepseek-v4-pro",
	} {
		if got := ManagedModel(model); got != want || ManagedModel(got) != got {
			t.Errorf("%s: got %s, want %s", model, got, want)
		}
	}
}
