package translate

import (
	"cmp"

	"github.com/oc-runtime/oc/internal/contract"
)

// pi has no closing event. Its brain makes one up, and the platform reads the usage from that alone.
type pi struct {
	result  Result
	counted bool
	// spent sums the messages, which alone know their cost.
	spent contract.Usage
}

type piEvent struct {
	Message struct {
		Role         string   `json:"role"`
		Model        string   `json:"model"`
		Content      texts    `json:"content"`
		Usage        rawUsage `json:"usage"`
		StopReason   string   `json:"stopReason"`
		ErrorMessage string   `json:"errorMessage"`
	} `json:"message"`
	Usage   rawUsage `json:"usage"`
	IsError bool     `json:"is_error"`
}

func (p *pi) Step(step contract.Step) []contract.Text {
	switch {
	case step.Type == "message_end":
		return p.message(decode[piEvent](step.Msg))
	case step.Type == "result" && !p.counted:
		native := decode[piEvent](step.Msg)
		p.result.Usage = countNames{"input", "output", "cacheWrite", "cacheRead"}.read(native.Usage.value)
		if p.result.Failed, p.counted = p.result.Failed || native.IsError, true; p.result.Usage.Reported {
			p.result.Usage.CostUSD = p.spent.CostUSD
		}
	}
	return nil
}

func (p *pi) message(native piEvent) []contract.Text {
	message := native.Message
	if message.Role != "assistant" {
		return nil
	}
	spent := contract.Usage{Reported: true}
	fields, _ := message.Usage.value.(map[string]any)
	costs, _ := fields["cost"].(map[string]any)
	if cost, ok := amount(costs["total"]); ok {
		spent.CostUSD = &cost
	}
	p.spent = p.spent.Plus(spent)
	// Only the last message decides: pi retries after an error.
	p.result.Model, p.result.Failed, p.result.Message = cmp.Or(message.Model, p.result.Model), message.StopReason == "error", message.ErrorMessage
	return message.Content
}

func (p *pi) Result() Result { return p.result }
