package translate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/contract"
)

type claude struct {
	totals *Totals
	result Result
	// counted means that a result has come. The platform reads the usage of the first alone.
	counted bool
}

type claudeAssistant struct {
	Message struct {
		Model   string `json:"model"`
		Content texts  `json:"content"`
	} `json:"message"`
	// The SDK words an API error as if the assistant had said it.
	IsAPIError bool `json:"is_api_error_message"`
}

type claudeResult struct {
	Subtype    string     `json:"subtype"`
	IsError    bool       `json:"is_error"`
	Result     string     `json:"result"`
	Errors     [16]string `json:"errors"`
	SessionID  string     `json:"session_id"`
	Usage      rawUsage   `json:"usage"`
	Cost       rawUsage   `json:"total_cost_usd"`
	ModelUsage rawUsage   `json:"modelUsage"`
}

func (c *claude) Step(step contract.Step) []contract.Text {
	switch step.Type {
	case "assistant":
		if native := decode[claudeAssistant](step.Msg); !native.IsAPIError {
			c.result.Model = cmp.Or(native.Message.Model, c.result.Model)
			return native.Message.Content
		}
	case "result":
		c.finish(decode[claudeResult](step.Msg))
	}
	return nil
}

func (c *claude) Result() Result { return c.result }

func (c *claude) finish(native claudeResult) {
	usage := countNames{"input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"}.read(native.Usage.value)
	if cost := c.turnCost(native, usage); usage.Reported {
		usage.CostUSD = cost
	}
	if !c.counted {
		c.result.Usage, c.counted = usage, true
	}
	c.result.Failed, c.result.Message = native.IsError && native.Subtype != "error_max_turns", ""
	if c.result.Failed {
		c.result.Message = cmp.Or(native.Result, strings.Join(slices.DeleteFunc(native.Errors[:], func(e string) bool { return e == "" }), "; "))
	}
}

// turnCost takes the turn's share of a cost that, like modelUsage and unlike
// usage, covers the whole conversation.
func (c *claude) turnCost(native claudeResult, usage contract.Usage) *float64 {
	total, ok := amount(native.Cost.value)
	if !ok {
		return nil
	}
	var conversation contract.Usage
	models, _ := native.ModelUsage.value.(map[string]any)
	for _, counts := range models {
		conversation = conversation.Plus(
			countNames{"inputTokens", "outputTokens", "cacheCreationInputTokens", "cacheReadInputTokens"}.read(counts))
	}
	c.totals.enter(native.SessionID)
	before := c.totals.CostUSD
	c.totals.CostUSD = total
	switch {
	case conversation.Reported && conversation.Tokens() == usage.Tokens():
		return &total // the SDK began counting in this turn
	case total >= before:
		return new(total - before)
	}
	return nil
}
