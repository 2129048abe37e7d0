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
	// FailOnBoth names the scenarios whose expectations neither build meets.
	FailOnBoth []string `json:"fail_on_both"`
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

	trials := make([]*trial, len(scenarios))
	for i, script := range scenarios {
		trials[i] = &trial{script: script}
	}
	for open := slices.Clone(trials); len(open) > 0; open = slices.DeleteFunc(open, (*trial).settled) {
		if err := playRound(ctx, builds, open, parallel); err != nil {
			return err
		}
	}
	for _, t := range trials {
		r.Scenarios, r.Behaviour = append(r.Scenarios, t.script.Name()), append(r.Behaviour, t.differences()...)
		if t.failsOnBoth() {
			r.FailOnBoth = append(r.FailOnBoth, t.script.Name())
		}
	}
	r.SameBehaviour = new(len(r.Behaviour) == 0)
	return nil
}

// playRound plays each trial's scenario once more on each build.
func playRound(ctx context.Context, builds [2]Build, trials []*trial, parallel int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for _, t := range trials {
		for side, build := range builds {
			group.Go(func() error {
				turns, err := observe(ctx, build, t.script)
				t.runs[side] = append(t.runs[side], turns)
				return err
			})
		}
	}
	return group.Wait()
}
