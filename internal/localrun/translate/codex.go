package translate

import "github.com/oc-runtime/oc/internal/contract"

type codex struct {
	totals *Totals
	result Result
	// counted means that turn.completed has come. The platform reads the first alone.
	counted bool
}

type codexEvent struct {
	ThreadID string   `json:"thread_id"`
	Item     block    `json:"item"`
	Usage    rawUsage `json:"usage"`
	Error    struct {
		Message string `json:"message"`
	} `json:"error"`
}

func (c *codex) Step(step contract.Step) []contract.Text {
	native := decode[codexEvent](step.Msg)
	switch step.Type {
	case "thread.started":
		c.totals.enter(native.ThreadID)
	case "item.completed":
		if native.Item.Type == "agent_message" && native.Item.hasText() {
			return []contract.Text{native.Item.Text}
		}
	case "turn.completed":
		if !c.counted {
			c.result, c.counted = Result{Usage: c.turnUsage(native.Usage)}, true
		}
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
