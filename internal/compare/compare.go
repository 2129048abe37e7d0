// Package compare plays the same scenarios on two builds, and tells what they do differently.
package compare

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/oc-runtime/oc/internal/compare/content"
	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun/play"
	"github.com/oc-runtime/oc/internal/scenario"
)

// Aspect is what a difference is about.
type Aspect string

// In the order of a report.
const (
	SystemPrompt Aspect = "system_prompt"
	Tools        Aspect = "tools"
	Model        Aspect = "model"
	Settings     Aspect = "settings"
	History      Aspect = "history"
	Calls        Aspect = "calls"
	Outcome      Aspect = "outcome"
	Tokens       Aspect = "tokens"
)

// Difference has, a line for each, the parts of a turn that only one build has.
type Difference struct {
	Scenario string `json:"scenario"`
	Turn     int    `json:"turn"`
	What     Aspect `json:"what"`
	A        string `json:"a"`
	B        string `json:"b"`
}

// Report is the outcome of a comparison.
type Report struct {
	// A and B are as the user named them.
	A string `json:"a"`
	B string `json:"b"`
	// SameBehaviour is nil if no scenario was played.
	SameBehaviour *bool        `json:"same_behaviour"`
	Scenarios     []string     `json:"scenarios"`
	Behaviour     []Difference `json:"behaviour"`
	// Content is nil unless both are images.
	Content *content.Changes `json:"content"`
}

// Build is one of the two.
type Build struct {
	play.Options
	Name string
}

// Play fills in the report's behaviour, with at most parallel brains at once.
func (r *Report) Play(ctx context.Context, builds [2]Build, scenarios []*scenario.Scenario, parallel int) (err error) {
	scratch := filepath.Join(builds[0].Home, "tmp")
	if err := os.MkdirAll(scratch, 0o700); err != nil {
		return err
	}
	temp, err := fsutil.NewTemp(scratch, "diff-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, temp.Remove()) }()
	builds[0].Dir, builds[1].Dir = temp.Dir, temp.Dir

	first, err := observeAll(ctx, builds, scenarios, parallel)
	if err != nil {
		return err
	}
	// What differs may differ from run to run, as a command's output can. Only a second run shows that.
	again := slices.Clone(scenarios)
	for i, script := range scenarios {
		if len(differences(script.Name(), first[i])) == 0 {
			again[i] = nil
		}
	}
	second, err := observeAll(ctx, builds, again, parallel)
	if err != nil {
		return err
	}
	for i, script := range scenarios {
		if r.Scenarios = append(r.Scenarios, script.Name()); again[i] != nil {
			r.Behaviour = append(r.Behaviour, differences(script.Name(), [2][]turn{steady(first[i][0], second[i][0]), steady(first[i][1], second[i][1])})...)
		}
	}
	r.SameBehaviour = new(len(r.Behaviour) == 0)
	return nil
}

// observeAll passes over a scenario that is nil.
func observeAll(ctx context.Context, builds [2]Build, scenarios []*scenario.Scenario, parallel int) ([][2][]turn, error) {
	seen := make([][2][]turn, len(scenarios))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for i, script := range scenarios {
		for side, build := range builds {
			if script != nil {
				group.Go(func() (err error) {
					seen[i][side], err = observe(ctx, build, script)
					return err
				})
			}
		}
	}
	return seen, group.Wait()
}
