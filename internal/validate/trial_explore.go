package validate

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/play"
	"github.com/oc-runtime/oc/internal/scenario"
	"github.com/oc-runtime/oc/internal/validate/explore"
)

// DefaultBudget is how long the search for faults may take, and DefaultSeed picks its second faults.
const (
	DefaultBudget = 30 * time.Minute
	DefaultSeed   = 1
)

// explored waits for the one search that the checks of faults share.
func (c *checkRun) explored() *explore.Result {
	defer func(began time.Time) { c.took = time.Since(began) }(time.Now())
	c.searching.Do(func() { c.search = explore.Run(c.ctx, c.searchOptions()) })
	return c.search
}

func (s *suite) searchOptions() explore.Options {
	known := traitsFrom(s.trials.first)
	options := explore.Options{
		Play: s.ownSessions(), Replies: s.builtInTurn(known), Preamble: known.preamble(), Seed: s.Seed, Budget: s.Budget, Parallel: s.Parallel,
		Occupy: func(alone bool, work func() error) {
			if alone {
				s.occupy(s.Parallel, 0, work)
			} else {
				s.occupy(s.slotsFor(known), 0, work)
			}
		},
		Refused:  func(refusal *gateway.Refusal, sent string) { s.refusals.add(refused{Refusal: refusal, sent: sent}) },
		Ran:      s.noteRoom,
		Progress: s.Searched,
	}
	for _, kind := range scenario.FaultKinds() {
		wanted := s.plan.selects(faultCheck(kind)) || s.plan.selects(requestCheck) || s.plan.selects(inputOnceCheck) && kind != scenario.FaultCancel
		if wanted && s.obstacle(kind) == "" {
			options.Kinds = append(options.Kinds, kind)
		}
	}
	for i, script := range s.plan.scripts {
		if s.passes(s.plan.scenarios[i].ID) {
			options.Scenarios = append(options.Scenarios, script)
		}
	}
	return options
}

func (s *suite) passes(id string) bool { return s.verdicts[id]().Status == Pass }

// ownSessions are for turns that the project has not budgeted tokens for.
func (s *suite) ownSessions() play.Options {
	options := play.Options{Origin: s.Origin, Home: s.Home, Dir: filepath.Join(s.Dir, DeepGroup), Timeout: s.Timeout}
	options.SessionOptions = localrun.SessionOptions{Runtime: s.Runtime, Setting: s.Setting}
	options.Config.Agent.TokenLimit = 0
	return options
}

// builtInTurn has all that the brain has shown it can do: thinking, text and a command; two calls at once; and ask.
func (s *suite) builtInTurn(known traits) (replies []scenario.Reply) {
	if first, ok := s.harmlessCall(known, 1); ok && s.passes("tools.roundtrip") {
		replies = append(replies, scenario.Reply{Text: "I will look first.", Call: first.Tool, Args: first.Args})
		if s.passes("model.thinking") {
			replies[0].Thinking = "A command will tell."
		}
		if s.passes("model.parallel") {
			second, _ := s.harmlessCall(known, 2)
			third, _ := s.harmlessCall(known, 3)
			replies = append(replies, scenario.Reply{Calls: []scenario.Call{second, third}})
		}
	}
	last := scenario.Reply{Text: "The otter is found."}
	if s.mayCall(known, contract.ToolAsk) && s.passes("tools.ask") {
		last.Call, last.Args = contract.ToolAsk, object{"text": "Shall I close the ticket?"}
	}
	return append(replies[:min(len(replies), s.Config.Agent.MaxTurns-1)], last)
}

// harmlessCall needs no file, and differs from those with another number.
func (s *suite) harmlessCall(known traits, number int) (scenario.Call, bool) {
	for _, call := range []scenario.Call{
		{Tool: contract.ToolBash, Args: object{"command": fmt.Sprintf("echo %d >> steps.txt", number)}},
		{Tool: contract.ToolSay, Args: object{"text": fmt.Sprintf("This is step %d.", number)}},
		{Tool: contract.ToolRead, Args: object{"path": fmt.Sprintf("step-%d.txt", number)}},
	} {
		if s.mayCall(known, call.Tool) {
			return call, true
		}
	}
	return scenario.Call{}, false
}

// mayCall goes by agent.tools too, as a scenario's session does.
func (s *suite) mayCall(known traits, tool string) bool {
	return known.callsModel && known.callsMCP && known.offers(tool) && slices.Contains(s.Config.Agent.Tools, tool)
}

// preamble answers the requests that come ahead of the agent's loop, since a scenario gives those a reply too.
func (t traits) preamble() []scenario.Reply {
	return slices.Repeat([]scenario.Reply{{Text: "I have a plan."}}, t.aheadOfLoop)
}
