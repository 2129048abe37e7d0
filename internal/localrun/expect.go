package localrun

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/scenario"
)

// Judge returns nil if a turn came to what its script expects, and otherwise a
// Runtime problem that lists the differences. With no yield reason spelt out,
// a turn is expected to succeed, or to be cancelled by its own fault.
func (s *Session) Judge(ctx context.Context, script scenario.Turn, outcome Outcome) error {
	expect := script.Expect
	staged := script.Fault != nil && script.Fault.Kind == scenario.FaultCancel && outcome.YieldReason == contract.YieldCanceled
	if expect.YieldReason == "" && !outcome.YieldReason.Succeeded() && !staged {
		return problem.New(problem.Runtime, "the turn ended with %s", outcome.describe()).Hint("%s", s.hintFor(outcome))
	}

	var differences []string
	if expect.YieldReason != "" && expect.YieldReason != outcome.YieldReason {
		differences = append(differences, fmt.Sprintf("expected yield_reason %s, got %s", expect.YieldReason, outcome.describe()))
	}
	if outcome.FaultMissed {
		differences = append(differences, fmt.Sprintf("the %s fault never happened: the turn ended before tool call %d", script.Fault.Kind, script.Fault.AfterTool))
	}
	if expect.Says != "" && !outcome.said.found {
		differences = append(differences, fmt.Sprintf("expected the agent to say %.300q, but it said %.300q", expect.Says, outcome.said.start))
	}
	for _, path := range slices.Sorted(maps.Keys(expect.Files)) {
		content := &finder{wanted: []byte(expect.Files[path])}
		if err := s.Rig().Hands.Read(ctx, path, content); err != nil {
			differences = append(differences, fmt.Sprintf("expected the file %s, but: %v", path, err))
		} else if !content.found && len(content.wanted) > 0 {
			differences = append(differences, fmt.Sprintf("expected %s to hold %.300q, but it starts %.200q", path, content.wanted, content.start))
		}
	}
	if len(differences) == 0 {
		return nil
	}
	hint := "fix the brain, or change what the scenario expects"
	if !outcome.YieldReason.Succeeded() {
		hint = s.hintFor(outcome)
	}
	return problem.New(problem.Runtime, "%s", s.mask(strings.Join(differences, "; "))).Hint("%s", hint)
}

func (o Outcome) describe() string {
	switch {
	case o.Failure == nil:
		return string(o.YieldReason)
	case o.Attempts > 1:
		return fmt.Sprintf("%s (%s) after %d attempts: %s", o.YieldReason, o.Failure.Code, o.Attempts, o.Failure.Message)
	}
	return fmt.Sprintf("%s (%s): %s", o.YieldReason, o.Failure.Code, o.Failure.Message)
}

func (s *Session) hintFor(outcome Outcome) string {
	if outcome.Hint != "" {
		return outcome.Hint
	}
	return "look at the brain's log, " + s.Rig().Log
}

// finder is a writer that looks for a substring in bounded memory.
type finder struct {
	wanted, start, window []byte
	found                 bool
}

func (f *finder) Write(p []byte) (int, error) {
	f.add(p)
	return len(p), nil
}

func (f *finder) add(p []byte) {
	const shown = 300 * utf8.UTFMax
	f.start = append(f.start, p[:min(len(p), shown-len(f.start))]...)
	f.window = append(f.window[max(0, len(f.window)-len(f.wanted)):], p...)
	f.found = f.found || bytes.Contains(f.window, f.wanted)
}
