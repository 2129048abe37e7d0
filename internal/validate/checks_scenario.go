package validate

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/expect"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/play"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/scenario"
)

const scenarioGroup = "scenario"

// scenarioCheck makes a check of a scenario. Alone, it does without the built-in checks.
func scenarioCheck(script *scenario.Scenario, choice Choice) Check {
	watch := shellquote.Join(slices.Concat(choice.Arguments, []string{"--scenario", script.Path})...)
	check := Check{
		ID: scenarioGroup + "." + script.Name(), Level: Must, Managed: true,
		Rule:  fmt.Sprintf("Each turn of `%s` comes to what it expects.", script.Path),
		Fix:   fmt.Sprintf("Watch it with `oc runtime dev %s`, and fix the brain or what the scenario expects.", watch),
		judge: func(c *checkRun) *finding { return c.playScenario(script, 1) },
	}
	if !choice.ScenariosAlone {
		check.Needs, check.judge = []string{"turn.completes"}, func(c *checkRun) *finding {
			return c.playScenario(script, c.slotsFor(traitsFrom(c.trials.first))).unless("turn.unknown-fields", "turn.warm", "tools.roundtrip")
		}
	}
	return check
}

// playScenario runs a session as dev does, in a store of its own, up to the first turn that fails.
func (c *checkRun) playScenario(script *scenario.Scenario, slots int) (found *finding) {
	c.occupy(slots, len(script.Turns), func() (err error) {
		defer func(began time.Time) { c.took = time.Since(began) }(time.Now())
		options := play.Options{Origin: c.Origin, Home: c.Home, Timeout: c.Timeout}
		if options.Dir, err = os.MkdirTemp(c.Dir, ""); err != nil {
			return err
		}
		var playing atomic.Pointer[finding]
		var firstRefused atomic.Pointer[refused]
		playing.Store(&finding{sent: script.Path})
		options.SessionOptions = localrun.SessionOptions{Runtime: c.Runtime, Setting: c.Setting, OnRefusal: func(refusal *gateway.Refusal, when string) {
			r := refused{refusal, playing.Load().sent + ";\nthe request came " + when, playing.Load().evidence}
			if c.refusals.add(r); !c.Manner.Lenient {
				firstRefused.CompareAndSwap(nil, &r)
			}
		}}
		run, err := play.Open(c.ctx, script, options)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, run.Close()) }()
		defer c.noteRoom()
		for i, turn := range script.Turns {
			now := finding{sent: fmt.Sprintf("turn %d of %s: %s", i+1, script.Path, excerpt(turn.Input)), evidence: evidence{run.Stored().Dir, i + 1}}
			playing.Store(&now)
			_, err := run.Play(c.ctx, turn)
			unmet, failed := errors.AsType[localrun.Unmet](err)
			switch r := firstRefused.Load(); {
			case err != nil && !failed:
				return err
			case r != nil && c.plan.scenariosAlone: // with no model.request to object, a brain that gets over a refusal would pass
				found = r.finding()
				found.misses = []expect.Miss{{Place: turn.Source.At(), Expected: found.expected, Got: found.got}}
				return nil
			case failed:
				found = now.with(func(f *finding) { f.got, f.misses, f.fix, f.afterRefusal = unmet.Error(), unmet, fixFor(err), r != nil })
				return nil
			}
		}
		return nil
	})
	return found
}

// fixFor is empty where the check's own fix says as much.
func fixFor(err error) string {
	hint := problem.HintOf(err)
	if hint == localrun.FixEither || strings.HasPrefix(hint, localrun.LookAtLog) {
		return ""
	}
	return hint
}
