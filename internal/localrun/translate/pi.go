package translate

import (
	"cmp"

	"github.com/oc-runtime/oc/internal/contract"
)

// pi has no result event: a turn is the sum of its assistant messages.
type pi struct {
	result Result
	// usageGap means that the sum would be too low, so it is not reported.
	usageGap bool
}

type piMessageEnd struct {
	Message struct {
		Role, Model              string
		Content                  texts
		Usage                    rawUsage
		StopReason, ErrorMessage string
	}
}

func (p *pi) Step(step contract.Step) []contract.Text {
	if step.Kind != "message_end" {
		return nil
	}
	message := decode[piMessageEnd](step.Msg).Message
	if message.Role != "assistant" {
		return nil
	}
	usage := countNames{"input", "output", "cacheWrite", "cacheRead"}.read(message.Usage.value)
	fields, _ := message.Usage.value.(map[string]any)
	costs, _ := fields["cost"].(map[string]any)
	if cost, ok := amount(costs["total"]); ok {
		usage.CostUSD = &cost
	}
	p.usageGap = p.usageGap || !usage.Reported
	// Only the last message decides: pi retries after an error.
	p.result = Result{
		Model:   cmp.Or(message.Model, p.result.Model),
		Usage:   p.result.Usage.Plus(usage),
		Failed:  message.StopReason == "error",
		Message: message.ErrorMessage,
	}
	return message.Content
}

func (p *pi) Result() Result {
	result := p.result
	if p.usageGap {
		result.Usage = contract.Usage{}
	}
	return result
}
