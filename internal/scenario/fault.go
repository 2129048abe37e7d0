package scenario

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/oc-runtime/oc/internal/yamlfile"
)

// FaultKind is a production failure that a dry run can stage.
type FaultKind string

// A crash keeps the box; losing the box keeps only the last checkpoint.
const (
	FaultCrash   FaultKind = "crash"
	FaultLoseBox FaultKind = "lose-box"
	FaultCancel  FaultKind = "cancel"
)

// FaultKinds lists them.
func FaultKinds() []FaultKind { return []FaultKind{FaultCrash, FaultLoseBox, FaultCancel} }

// Fault happens once in a turn.
type Fault struct {
	Kind FaultKind `yaml:"kind"`
	At   Point     `yaml:"at,omitempty"`
	// AfterTool applies without At, and counts tool calls from 1. At 0 the
	// fault comes as soon as the brain has begun the turn.
	AfterTool int `yaml:"after_tool,omitempty"`
	// Then follows in the retry.
	Then *Strike `yaml:"then,omitempty"`
}

// Strike is a fault at a point.
type Strike struct {
	Kind FaultKind `yaml:"kind" json:"kind"`
	At   Point     `yaml:"at" json:"at,omitempty"`
}

func (s Strike) String() string {
	if s.At == "" {
		return string(s.Kind)
	}
	return fmt.Sprintf("%s at %s", s.Kind, s.At)
}

// Retried reports whether the adapter sends the turn again.
func (s Strike) Retried() bool {
	return s.Kind == FaultLoseBox || s.Kind == FaultCrash && s.At != Done.Point(0)
}

// Strikes lists the fault and the one that follows it. A nil fault has none.
func (f *Fault) Strikes() []Strike {
	switch {
	case f == nil:
		return nil
	case f.Then == nil:
		return []Strike{{f.Kind, f.At}}
	}
	return []Strike{{f.Kind, f.At}, *f.Then}
}

// Cancels reports whether the fault, which may be nil, ends its turn.
func (f *Fault) Cancels() bool {
	return slices.ContainsFunc(f.Strikes(), func(s Strike) bool { return s.Kind == FaultCancel })
}

// Point is a moment of an attempt at which the brain can be held, such as "tool:1:running".
type Point string

// Stage is a kind of point.
type Stage string

// N stands for the number of a main model request, or of a tool call.
const (
	Start          Stage = "start"
	ModelAsked     Stage = "model:N:asked"
	ModelStreaming Stage = "model:N:streaming"
	ModelAnswered  Stage = "model:N:answered"
	ToolRunning    Stage = "tool:N:running"
	ToolFinished   Stage = "tool:N:finished"
	ToolAnswered   Stage = "tool:N:answered"
	Done           Stage = "done"
)

// Stages lists them in the order of a turn.
func Stages() []Stage {
	return []Stage{Start, ModelAsked, ModelStreaming, ModelAnswered, ToolRunning, ToolFinished, ToolAnswered, Done}
}

// Point puts a number in the place of N.
func (s Stage) Point(n int) Point { return Point(strings.Replace(string(s), "N", strconv.Itoa(n), 1)) }

// OfModel reports whether N counts model requests.
func (s Stage) OfModel() bool { return strings.HasPrefix(string(s), "model:") }

// OfTool reports whether N counts tool calls.
func (s Stage) OfTool() bool { return strings.HasPrefix(string(s), "tool:") }

// Split undoes Stage.Point. The stage is empty for a text that is no point.
func (p Point) Split() (stage Stage, n int) {
	if parts := strings.Split(string(p), ":"); len(parts) == 3 {
		n, _ = strconv.Atoi(parts[1]) // what is no number matches no stage below
	}
	for _, stage := range Stages() {
		if stage.Point(max(n, 1)) == p {
			return stage, n
		}
	}
	return "", 0
}

func (f *Fault) check(file *yamlfile.File, path string) error {
	if err := yamlfile.OneOf(file, path+".kind", &f.Kind, FaultKinds()...); err != nil {
		return err
	}
	switch {
	case f.AfterTool < 0:
		return file.Errorf(path+".after_tool", "after_tool cannot be negative").Hint("the turn's first tool call is 1")
	case f.At == "" && f.Then == nil && !file.Has(path+".at"):
		return nil
	case file.Has(path + ".after_tool"):
		return file.Errorf(path+".after_tool", "after_tool does not go with at or then").Hint(`say the same with at, as in "tool:1:finished"`)
	}
	if err := f.At.check(file, path+".at"); err != nil || f.Then == nil {
		return err
	}
	if first := f.Strikes()[0]; !first.Retried() {
		return file.Errorf(path+".then", "no retry follows a %s, so then would never happen", first).Hint("give the next turn a fault of its own")
	}
	if err := yamlfile.OneOf(file, path+".then.kind", &f.Then.Kind, FaultKinds()...); err != nil {
		return err
	}
	return f.Then.At.check(file, path+".then.at")
}

func (p Point) check(file *yamlfile.File, path string) error {
	if stage, _ := p.Split(); stage != "" {
		return nil
	}
	stages := strings.ReplaceAll(strings.Trim(fmt.Sprint(Stages()), "[]"), " ", ", ")
	flaw := fmt.Sprintf("%.80q is not a fault point", p)
	if p == "" {
		flaw = "this fault has no point"
	}
	return file.Errorf(path, "%s", flaw).Hint("give at one of %s, where N counts from 1", stages)
}
