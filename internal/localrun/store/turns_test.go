package store

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/localrun/tools"
	"github.com/oc-runtime/oc/internal/redact"
	"github.com/oc-runtime/oc/internal/testkit"
)

func TestTurnsAreFoundByTheirEnds(t *testing.T) {
	w, _, _ := newSession(t)
	input, end := Draft{Type: contract.EventUserMessage}, Draft{Type: contract.EventTurnCompleted}
	wantTurn := func(number int, wantAfter, wantLast int64) {
		t.Helper()
		if after, last, found, err := w.TurnEvents(t.Context(), number); err != nil || after != wantAfter && found || found != (wantLast > 0) || found && last != wantLast {
			t.Errorf("turn %d is after %d and up to %d: %t, %v", number, after, last, found, err)
		}
	}
	wantTurn(1, 0, 0)
	must(w.Append(input, end, input, input, end))
	wantTurn(0, 0, 0)
	wantTurn(1, 0, 2)
	wantTurn(2, 2, 5)
	wantTurn(3, 0, 0)
	must(w.Append(input))
	wantTurn(3, 5, math.MaxInt64)
	wantTurn(4, 0, 0)
}

func TestATurnHasItsInputItsFailureAndWhatWasSaid(t *testing.T) {
	w, _, _ := newSession(t)
	added, from := must(w.Trace(trace.Options{})), must(trace.Read(w.Dir))
	defer added.Close()
	defer from.Close()
	from.Reveal = redact.Set{}.WithVariable("TOKEN", `the "value"`)
	retried, fatal := contract.Failure{Code: "retried", Retriable: true}, contract.Failure{Code: "fatal"}
	for i, c := range []struct {
		reason   contract.YieldReason
		failures []contract.Failure
		// calls has the outcome of each say in the last attempt.
		calls []contract.ToolOutcome
		want  string
	}{
		{contract.YieldCompleted, []contract.Failure{retried}, nil, `<nil> [the "value"]`},
		{contract.YieldCompleted, nil, []contract.ToolOutcome{contract.ToolOK, contract.ToolRefused, contract.ToolOK}, "<nil> [0 2]"},
		{contract.YieldError, []contract.Failure{retried, fatal, {Code: "later"}}, nil, "&{fatal  false} []"},
	} {
		added.BeginTurn(i+1, "turn")
		added.FollowTool(tools.Call{Tool: contract.ToolSay, Args: []byte(`{"text":"first attempt"}`)})(tools.Call{Outcome: contract.ToolOK})
		added.BeginAttempt(2)
		added.TurnRequest([]byte("{}"))
		for n, outcome := range c.calls {
			added.FollowTool(tools.Call{Tool: contract.ToolSay, Args: fmt.Appendf(nil, `{"text":"%d"}`, n)})(tools.Call{Outcome: outcome})
		}
		drafts := []Draft{
			{Type: contract.EventUserMessage, Body: contract.Message{Text: fmt.Sprint("input ", i)}},
			{Type: contract.EventAgentMessage, Body: contract.Message{Text: "[env:TOKEN]"}},
		}
		for _, failure := range c.failures {
			drafts = append(drafts, Draft{Type: contract.EventRuntimeError, Body: failure})
		}
		result := must(w.Append(drafts...))[1].ID
		must(w.Append(Draft{Type: contract.EventTurnCompleted, Body: contract.TurnCompleted{YieldReason: c.reason, ResultEventID: result}}))

		turn := must(w.Turn(t.Context(), i+1, from, trace.MaxReadBytes))
		if got := fmt.Sprint(turn.Failure, must(w.Said(t.Context(), turn, from))); got != c.want || turn.Input != fmt.Sprint("input ", i) || turn.YieldReason != c.reason {
			t.Errorf("turn %d is %+v, with %s, want %s", i+1, turn, got, c.want)
		}
	}
}

func TestTheLogGoesOnFromItsOlderFile(t *testing.T) {
	r := &Reader{Dir: t.TempDir()}
	wantLog := func(want ...string) {
		t.Helper()
		var got []string
		for line, err := range r.Log() {
			got = append(got, must(line, err))
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	wantLog()
	testkit.WriteFiles(t, r.Dir, map[string]string{LogName: "o\n\nthree"})
	wantLog("o", "", "three")
	testkit.WriteFiles(t, r.Dir, map[string]string{OlderLogName: "one\r\ntw"})
	wantLog("one", "two", "", "three")
}
