package cli

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/validate"
	"github.com/oc-runtime/oc/internal/validate/explore"
)

// deepFlags are those of validate and push.
type deepFlags struct {
	deep   bool
	budget time.Duration
	seed   uint64
}

func (d *deepFlags) registerDeep(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&d.deep, "deep", false, "also stage faults at every point of a turn, a slow tool and a long session")
	flags.DurationVar(&d.budget, "budget", validate.DefaultBudget, "how long --deep may stage faults; running out is not a pass")
	flags.Uint64Var(&d.seed, "seed", validate.DefaultSeed, "with --deep, pick the sample of second faults by `N`")
}

func (d deepFlags) checkDeep(cmd *cobra.Command, only []string) error {
	switch {
	case d.budget <= 0:
		return problem.New(problem.Local, "--budget must be more than zero").Hint("give a duration such as 10m")
	case !d.deep && !validate.NamesDeep(only) && (cmd.Flags().Changed("budget") || cmd.Flags().Changed("seed")):
		return problem.New(problem.Local, "--budget and --seed are for the deep checks").Hint("add --deep")
	}
	return nil
}

// deepProgress tells how far the long checks are.
type deepProgress struct {
	checks *checkProgress

	mu   sync.Mutex
	last explore.Progress
	// searchBegan is zero until the points are known.
	searchBegan, slowBegan time.Time
}

func (p *deepProgress) searched(progress explore.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.last = progress; p.searchBegan.IsZero() {
		p.searchBegan = time.Now()
	}
}

func (p *deepProgress) slowCommandBegan() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.slowBegan = time.Now()
}

func (p *deepProgress) String() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	text, left := "deep checks are running", time.Duration(0)
	if !p.searchBegan.IsZero() {
		text = p.last.String()
	}
	if p.last.Failed > 0 && p.last.Done == p.last.Total {
		text += "; looking for the shortest scenarios"
	} else if p.last.Done > 0 {
		left = time.Since(p.searchBegan) * time.Duration(p.last.Total-p.last.Done) / time.Duration(p.last.Done)
	}
	_, slowIsDecided := p.checks.results.Load(validate.SlowToolCheck)
	if slow := validate.SlowCommand - time.Since(p.slowBegan); slow > left && !slowIsDecided {
		text, left = text+"; waiting for the slow command", slow
	}
	if left < time.Second {
		return text
	}
	return fmt.Sprintf("%s; about %s left", text, left.Round(time.Second))
}

func showGrid(found *explore.Result, style ui.Palette, width int, printLine func(string)) {
	if found == nil || found.Points == 0 {
		return
	}
	paint := func(cell explore.Cell) string {
		switch {
		case cell == explore.Passed:
			return style.Good(cell.Symbol())
		case cell == explore.Left || cell == explore.Unreached:
			return style.Faint(cell.Symbol())
		case slices.ContainsFunc(found.Failures, func(f *explore.Failure) bool { return f.Mark == cell && f.Kind == "" }):
			return style.Warn(cell.Symbol())
		}
		return style.Bad(cell.Symbol())
	}
	for _, line := range found.Grid(width, paint, phrase.Safe) {
		printLine(line)
	}
	printLine(ui.WrapWords(style.Faint(found.Legend()), width) + "\n")
}
