package localrun

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/expect"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/scenario"
)

// These are Judge's hints, or the start of one, when it knows no better.
const (
	FixEither = "fix the brain, or change what the scenario expects"
	LookAtLog = "look at the brain's log"
)

// Unmet is how a turn differs from what its script expects.
type Unmet []expect.Miss

func (u Unmet) Error() string {
	var sentences []string
	for _, miss := range u {
		sentences = append(sentences, miss.String())
	}
	return strings.Join(sentences, ";\n  ")
}

// Judge returns nil if the last turn came to what its script expects, and a Runtime problem that wraps
// Unmet if it did not. With no yield reason spelt out, a turn is expected to succeed, or to be
// cancelled by its own fault. Any other error means that the turn could not be judged.
func (s *Session) Judge(ctx context.Context, script scenario.Turn, outcome Outcome) error {
	script, err := s.unmasked(script)
	if err != nil {
		return err
	}
	wanted := script.Expect.YieldReason
	staged := script.Fault.Cancels() && outcome.YieldReason == contract.YieldCanceled
	if wanted == "" && !outcome.YieldReason.Succeeded() && !staged {
		ended := "the turn ended with " + outcome.describe()
		return problem.New(problem.Runtime, "%w", Unmet{{Place: script.Source.At(), Expected: "the turn to succeed", Got: ended, Sentence: ended, Topic: expect.Ending}}).Hint("%s", s.hintFor(outcome))
	}

	var unmet Unmet
	if wanted != "" && wanted != outcome.YieldReason {
		unmet = append(unmet, expect.Miss{
			Place: script.Source.At("expect", "yield_reason"), Expected: "yield_reason " + string(wanted), Got: outcome.describe(),
			Sentence: fmt.Sprintf("expected yield_reason %s, got %s", wanted, outcome.describe()), Topic: expect.Ending,
		})
	}
	unmet = slices.Concat(unmet, judgeFault(script, outcome), s.judgeProcesses(ctx, script))
	misses, err := s.judgeTrace(ctx, script, outcome)
	if unmet = append(unmet, misses...); err != nil || len(unmet) == 0 {
		return err
	}
	hint := FixEither
	for i, miss := range unmet {
		unmet[i].Expected, unmet[i].Got = s.mask(miss.Expected), s.mask(miss.Got)
		if miss.Fix != "" && !strings.HasSuffix(hint, miss.Fix) {
			hint += "; " + miss.Fix
		}
	}
	if !outcome.YieldReason.Succeeded() && (!staged || script.Fault.At == "") {
		hint = s.hintFor(outcome)
	}
	return problem.New(problem.Runtime, "%w", unmet).Hint("%s", hint)
}

func judgeFault(script scenario.Turn, outcome Outcome) []expect.Miss {
	at, atPoint := script.Source.At("fault"), script.Fault != nil && script.Fault.At != ""
	switch {
	case outcome.FaultMissed:
		due := script.Fault.Strikes()[len(outcome.Staged)]
		early := "the turn ended before " + cmp.Or(string(due.At), fmt.Sprint("tool call ", script.Fault.AfterTool))
		return []expect.Miss{{
			Place: at, Expected: fmt.Sprintf("the %s fault to happen", due.Kind), Got: early,
			Sentence: fmt.Sprintf("the %s fault never happened: %s", due.Kind, early), Topic: expect.Unstaged,
		}}
	case outcome.stumble != nil && outcome.YieldReason.Succeeded() && (atPoint || outcome.afterPoint && script.Fault == nil):
		failed := fmt.Sprintf("an attempt failed (%s), and only a further one succeeded: %s", outcome.stumble.Code, outcome.stumble.Message)
		return []expect.Miss{{Place: at, Expected: "the first attempt after the fault to succeed", Got: failed, Topic: expect.Ending}}
	case outcome.unstopped != "" && script.Fault.Cancels() && atPoint:
		return []expect.Miss{{Place: at, Expected: fmt.Sprintf("the brain to be idle within %s of the cancel", contract.CancelGrace), Got: outcome.unstopped, Topic: expect.Busy}}
	}
	return nil
}

func (s *Session) judgeProcesses(ctx context.Context, script scenario.Turn) []expect.Miss {
	most, running := script.Expect.MaxProcesses, s.Rig().Brain()
	if most == nil || running == nil {
		return nil
	}
	extra, _ := running.ExtraProcesses(ctx, *most) // where they cannot be seen, there are none
	if extra <= *most {
		return nil
	}
	return []expect.Miss{{
		Place: script.Source.At("expect", "max_processes"), Topic: expect.Processes,
		Expected: fmt.Sprintf("at most %s beyond those that the brain started with", english.Plural(*most, "process", "processes")),
		Got:      fmt.Sprintf("it had %d, %s after the turn", extra, contract.CancelGrace),
	}}
}

func (s *Session) judgeTrace(ctx context.Context, script scenario.Turn, outcome Outcome) ([]expect.Miss, error) {
	if len(script.Model) == 0 && !outcome.afterPoint && reflect.DeepEqual(script.Expect, scenario.Expect{YieldReason: script.Expect.YieldReason}) {
		return nil, nil
	}
	reader, err := s.ReadTrace()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return expect.Misses(ctx, script, expect.Evidence{
		Session: s.Stored(), Trace: reader, Number: outcome.Number, AfterPoint: outcome.afterPoint,
		Scripted: s.options.Live == nil, ReadFile: s.Rig().Hands.Read, Mask: s.mask,
	})
}

// ReadTrace opens the session's trace, with the values of this run's variables put back. The caller must Close it.
func (s *Session) ReadTrace() (*trace.Reader, error) {
	reader, err := trace.Read(s.log.Dir)
	if err == nil {
		reader.Reveal = s.secrets()
	}
	return reader, err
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
	return LookAtLog + ", with `oc runtime sessions log " + s.ID() + "`"
}
