package explore

import (
	"slices"
	"sync"

	"github.com/oc-runtime/oc/internal/scenario"
)

// Result is what a search has found.
type Result struct {
	Seed uint64 `json:"seed"`
	// Points counts those of all turns, and Runs the sessions that were broken at them.
	Points int `json:"points"`
	Runs   int `json:"runs"`
	// Left counts the cells that were not tried.
	Left  int                  `json:"left"`
	Kinds []scenario.FaultKind `json:"kinds"`
	Turns []Turn               `json:"turns"`
	Pairs []Pair               `json:"pairs"`
	// Failures are for their checks to report.
	Failures []*Failure `json:"-"`
	// CountedInput means that a retry was held to showing the model its input once.
	CountedInput bool `json:"-"`
}

// Turn is one that was explored, or Unfit says how it fails with no fault.
type Turn struct {
	Name   string `json:"name"`
	Unfit  string `json:"unfit,omitempty"`
	Points []Row  `json:"points"`
}

// Row has a cell for each kind of fault.
type Row struct {
	At    scenario.Point              `json:"at"`
	Cells map[scenario.FaultKind]Cell `json:"cells"`
}

// Pair is a fault in the built-in turn, and another in the recovery from it.
type Pair struct {
	Kind   scenario.FaultKind `json:"kind"`
	Faults string             `json:"faults"`
	Cell   Cell               `json:"cell"`
}

// Cell is one of these, or a failure's mark.
type Cell string

// Unreached means that the brain came to the point with no fault, and not when one was due.
const (
	Passed    Cell = "pass"
	Left      Cell = "left"
	Unreached Cell = "unreached"
)

// Failure is all the cells of one kind of fault that fail for one cause.
type Failure struct {
	// Mark is a letter, which stands for the cause.
	Mark Cell `json:"mark,omitempty"`
	// Kind is empty for an input that the model saw twice.
	Kind scenario.FaultKind `json:"-"`
	// Where names each cell.
	Where    []string `json:"where"`
	Expected string   `json:"expected"`
	Got      string   `json:"got"`
	Fix      string   `json:"fix"`
	// Unsteady means that the scenario did not show the failure again.
	Unsteady bool `json:"unsteady,omitempty"`
	// Script is the shortest scenario that shows it. Path is where it is saved, and Replay the command that plays it.
	Script scenario.Scenario `json:"-"`
	Path   string            `json:"scenario,omitempty"`
	Replay string            `json:"replay,omitempty"`
	// Session is the folder of a session that shows it in its last turn.
	Session string `json:"-"`

	cases []failed
}

// failed is a cell, and how.
type failed struct {
	*cell
	seen *symptom
}

// Count is how many cells of a kind of fault are like this.
func (r *Result) Count(kind scenario.FaultKind, like Cell) (points, pairs int) {
	for _, turn := range r.Turns {
		for _, row := range turn.Points {
			if row.Cells[kind] == like {
				points++
			}
		}
	}
	for _, pair := range r.Pairs {
		if pair.Kind == kind && pair.Cell == like {
			pairs++
		}
	}
	return points, pairs
}

func (e *explorer) result() *Result {
	r := &Result{Seed: e.Seed, Runs: e.runs, Kinds: e.Kinds, Pairs: []Pair{}}
	marks := map[string]Cell{}
	for _, s := range e.subjects {
		turn := Turn{Name: s.name, Unfit: s.unfit, Points: []Row{}}
		for _, point := range s.points {
			turn.Points = append(turn.Points, Row{At: point, Cells: map[scenario.FaultKind]Cell{}})
		}
		r.Turns, r.Points = append(r.Turns, turn), r.Points+len(s.points)
	}
	for _, c := range e.cells {
		if mark := r.note(c, marks); len(c.strikes) > 1 {
			r.Pairs = append(r.Pairs, Pair{Kind: c.kind(), Faults: c.faults(), Cell: mark})
		} else {
			r.Turns[slices.Index(e.subjects, c.subject)].Points[slices.Index(c.subject.points, c.strikes[0].At)].Cells[c.kind()] = mark
		}
	}
	var shrinking sync.WaitGroup
	for _, failure := range r.Failures {
		shrinking.Go(func() { e.reproduce(failure) })
	}
	shrinking.Wait()
	return r
}

// note counts a cell, and adds it to its failures.
func (r *Result) note(c *cell, marks map[string]Cell) Cell {
	switch {
	case c.verdict == nil:
		r.Left++
		return Left
	case c.verdict.unreached:
		return Unreached
	}
	r.CountedInput = r.CountedInput || c.strikes[0].Retried() && c.sent(c.turn.Input, nil) != nil
	mark := Passed
	add := func(kind scenario.FaultKind, seen *symptom) {
		if marks[seen.cause] == "" {
			marks[seen.cause] = Cell(rune('A' + min(len(marks), 'Z'-'A')))
		}
		mark = marks[seen.cause]
		i := slices.IndexFunc(r.Failures, func(f *Failure) bool { return f.Kind == kind && f.Mark == mark })
		if i < 0 {
			i, r.Failures = len(r.Failures), append(r.Failures, &Failure{Mark: mark, Kind: kind})
		}
		f := r.Failures[i]
		f.Where, f.cases = append(f.Where, c.faults()+" in "+c.subject.name), append(f.cases, failed{c, seen})
	}
	if c.verdict.repeat != nil {
		add("", c.verdict.repeat)
	}
	if c.verdict.failure != nil {
		add(c.kind(), c.verdict.failure)
	}
	return mark
}
