package translate

import "github.com/oc-runtime/oc/internal/contract"

type codex struct {
	totals *Totals
	result Result
}

type codexEvent struct {
	ThreadID string `json:"thread_id"`
	Item     block
	Usage    rawUsage
	Error    struct{ Message string }
}

func (c *codex) Step(step contract.Step) []contract.Text {
	native := decode[codexEvent](step.Msg)
	switch step.Kind {
	case "thread.started":
		c.totals.enter(native.ThreadID)
	case "item.completed":
		if native.Item.Type == "agent_message" && len(native.Item.Text) > 0 {
			return []contract.Text{native.Item.Text}
		}
	case "turn.completed":
		c.result = Result{Usage: c.result.Usage.Plus(c.turnUsage(native.Usage))}
	case "turn.failed":
		c.result.Failed, c.result.Message = true, native.Error.Message
	}
	return nil
}

func (c *codex) Result() Result { return c.result }

// turnUsage takes the turn's share of counts that cover the whole thread.
func (c *codex) turnUsage(observation rawUsage) contract.Usage {
	total := countNames{"input_tokens", "output_tokens", "cache_write_input_tokens", "cached_input_tokens"}.read(observation.value)
	// Codex counts cached tokens as input too; the platform's counts are disjoint.
	total.Input -= total.CacheRead + total.CacheCreation
	if !total.Reported || total.Input < 0 {
		return contract.Usage{}
	}
	before := c.totals.Usage
	c.totals.Usage = total
	share := contract.Usage{
		Reported:      true,
		Input:         total.Input - before.Input,
		Output:        total.Output - before.Output,
		CacheCreation: total.CacheCreation - before.CacheCreation,
		CacheRead:     total.CacheRead - before.CacheRead,
	}
	if min(share.Input, share.Output, share.CacheCreation, share.CacheRead) < 0 {
		return contract.Usage{}
	}
	return share
}
