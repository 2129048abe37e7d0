package validate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/scenario"
)

const scenarioGroup = "scenario"

// scenarioChecks makes a check of each file in a project's scenarios folder.
func scenarioChecks(dir string) ([]Check, error) {
	if dir == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(filepath.Join(dir, "scenarios"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var checks []Check
	for _, entry := range entries {
		extension := filepath.Ext(entry.Name())
		if extension != ".yaml" && extension != ".yml" || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path, id := filepath.Join("scenarios", entry.Name()), scenarioGroup+"."+strings.TrimSuffix(entry.Name(), extension)
		if slices.ContainsFunc(checks, func(c Check) bool { return c.ID == id }) {
			return nil, problem.New(problem.Local, "two scenarios would both be the check %s", id).Hint("rename %s", path)
		}
		script, err := scenario.Load(filepath.Join(dir, path))
		if err != nil {
			return nil, err
		}
		checks = append(checks, Check{
			ID: id, Level: Must, Needs: []string{"turn.completes"}, Managed: true,
			Rule:  fmt.Sprintf("Each turn of `%s` comes to what it expects.", path),
			Fix:   fmt.Sprintf("Watch it with `oc runtime dev --scenario %s`, and fix the brain or what the scenario expects.", path),
			judge: func(c *checkRun) *finding { return c.playScenario(path, script) },
		})
	}
	return checks, nil
}

// playScenario runs a session as dev does, in a store of its own.
func (c *checkRun) playScenario(path string, script *scenario.Scenario) (found *finding) {
	var wasRefused atomic.Bool
	c.occupy(c.slotsFor(traitsFrom(c.trials.first)), func() (err error) {
		defer func(began time.Time) { c.took = time.Since(began) }(time.Now())
		home, err := os.MkdirTemp(c.Dir, "")
		if err != nil {
			return err
		}
		log, err := store.New(home).Create(c.ctx, store.Origin{})
		if err != nil {
			return err
		}
		var playing atomic.Pointer[string]
		playing.Store(new(path))
		session, err := localrun.Open(c.ctx, log, localrun.SessionOptions{
			Runtime: c.Runtime, Setting: c.Setting,
			OnRefusal: func(refusal *gateway.Refusal, when string) {
				wasRefused.Store(!c.Manner.Lenient)
				c.refusals.add(refused{refusal, *playing.Load() + ";\nthe request came " + when})
			},
		})
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, session.Close()) }()
		defer c.noteRoom()
		defer context.AfterFunc(c.ctx, session.Crash)()
		for i, turn := range script.Turns {
			playing.Store(new(fmt.Sprintf("turn %d of %s: %s", i+1, path, excerpt(turn.Input))))
			difference, err := c.playTurn(session, turn)
			if err != nil || difference != "" {
				found = breach(*playing.Load(), "", "%s", difference)
				found.afterRefusal = wasRefused.Load()
				return err
			}
		}
		return nil
	})
	return found.unless("turn.unknown-fields", "turn.warm", "tools.roundtrip")
}

func (c *checkRun) playTurn(session *localrun.Session, turn scenario.Turn) (difference string, err error) {
	limit := contract.StartTimeout + c.Timeout
	for _, reply := range turn.Model {
		limit += localrun.MaxAttempts * reply.Delay
	}
	if turn.Expect.YieldReason == contract.YieldDeadlineExceeded {
		limit += c.Config.Agent.TurnDeadline()
	}
	ctx, cancel := context.WithTimeout(c.ctx, limit)
	defer cancel()
	outcome, err := session.Turn(ctx, turn)
	switch {
	case err != nil:
		return "", err
	case ctx.Err() != nil:
		return fmt.Sprintf("the turn was still running after %s; --timeout gives it longer", limit), nil
	}
	if err := session.Judge(c.ctx, turn, outcome); err != nil {
		return err.Error(), nil
	}
	return "", nil
}
