package validate

import (
	"cmp"
	"fmt"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/scenario"
	"github.com/oc-runtime/oc/internal/validate/explore"
)

// SlowCommand is how long the command of deep.slow-tool takes.
const SlowCommand = 65 * time.Second

// slowTool only waits, so it takes no brain's place.
func slowTool(c *checkRun) *finding {
	known, takes := traitsFrom(c.trials.first), cmp.Or(c.slowCommand, SlowCommand)
	switch {
	case !c.mayCall(known, contract.ToolBash):
		return skip("the model is not offered bash").inapplicable()
	case c.Config.Agent.MaxTurns < 2 || c.Config.Agent.TurnDeadline() <= takes+contract.CancelGrace:
		return skip("agent.turn_seconds or agent.max_turns leaves no room for a command of %.0f s", takes.Seconds()).inapplicable()
	}
	seconds := int(takes.Seconds())
	command := scenario.Reply{Call: contract.ToolBash, Args: object{"command": fmt.Sprintf("sleep %d; echo SLEPT WELL | tr A-Z a-z", seconds), "timeout": 2 * seconds}}
	script := scenario.Scenario{Turns: []scenario.Turn{{
		Input: "Run the slow command.", Model: append(known.preamble(), command, scenario.Reply{Text: "It has finished."}),
		Expect: scenario.Expect{Sent: &scenario.Sent{History: scenario.Contains("slept well")}},
	}}}
	if c.SlowCommandBegan != nil {
		c.SlowCommandBegan()
	}
	return c.playScenario(&script, 0).with(func(f *finding) {
		f.sent, f.expected = fmt.Sprintf("a turn in which the model runs a command of %d s", seconds), "the command's output in the model's next request"
		f.got, f.misses = f.misses[0].Got, nil
		f.failures = []*explore.Failure{{Where: []string{f.sent}, Expected: f.expected, Got: f.got, Script: script}}
	})
}
