package recording

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/scenario"
)

func TestTurn(t *testing.T) {
	var (
		lists     = gateway.Call{Status: 200, Reply: scenario.Reply{Call: "ls"}}
		answers   = gateway.Call{Status: 200, Reply: scenario.Reply{Text: "Fine."}}
		searches  = gateway.Call{Status: 200}
		fails     = gateway.Call{Status: 500, Reply: scenario.Reply{Error: 500}, Failure: &contract.Failure{}}
		busy      = gateway.Call{Status: 529, Reply: scenario.Reply{Error: 529}, Failure: &contract.Failure{Retriable: true}}
		breaks    = gateway.Call{Status: 502, Reply: scenario.Reply{Text: "Fi", Cut: scenario.CutDrop}, Failure: busy.Failure}
		empty     = gateway.Call{Status: 200, Reply: scenario.Reply{Empty: true}}
		refused   = gateway.Call{Status: 400, Reply: scenario.Reply{Error: 400}, Failure: busy.Failure, Refused: true}
		abandoned = gateway.Call{}
		early     = &scenario.Fault{Kind: scenario.FaultCrash, AfterTool: 1}
		late      = &scenario.Fault{Kind: scenario.FaultCrash, AfterTool: 2}
		completed = scenario.Expect{YieldReason: contract.YieldCompleted, Says: strings.Repeat("é", maxExcerpt)}
		canceled  = scenario.Turn{
			Model:  []scenario.Reply{lists.Reply, {Text: "The turn was canceled before this reply.", Delay: 10 * time.Second}},
			Fault:  &scenario.Fault{Kind: scenario.FaultCancel, AfterTool: 1},
			Expect: scenario.Expect{YieldReason: contract.YieldCanceled},
		}
	)
	for name, test := range map[string]struct {
		calls  []gateway.Call
		fault  *scenario.Fault
		reason contract.YieldReason
		want   scenario.Turn
	}{
		"detours are left out": {
			[]gateway.Call{searches, fails, lists, abandoned, answers}, early, contract.YieldCompleted,
			scenario.Turn{Model: []scenario.Reply{lists.Reply, answers.Reply}, Fault: early, Expect: completed},
		},
		"failures that the client got over are played again": {
			[]gateway.Call{busy, breaks, empty, refused, answers}, nil, contract.YieldCompleted,
			scenario.Turn{Model: []scenario.Reply{{Error: 529, RetryAfter: new(time.Duration)}, breaks.Reply, empty.Reply, answers.Reply}, Expect: completed},
		},
		"a fault that a replay would miss is left out": {
			[]gateway.Call{lists, answers}, late, contract.YieldCompleted,
			scenario.Turn{Model: []scenario.Reply{lists.Reply, answers.Reply}, Expect: completed},
		},
		"the errors that ended the turn stay": {
			[]gateway.Call{fails, lists, fails, fails}, nil, contract.YieldError,
			scenario.Turn{Model: []scenario.Reply{lists.Reply, fails.Reply, fails.Reply}, Expect: scenario.Expect{YieldReason: contract.YieldError, Says: completed.Says}},
		},
		"a cancel during a request":                {[]gateway.Call{lists, abandoned}, nil, contract.YieldCanceled, canceled},
		"a cancel that the gateway has yet to see": {[]gateway.Call{lists}, nil, contract.YieldCanceled, canceled},
		"a cancel during a tool":                   {[]gateway.Call{lists, lists}, nil, contract.YieldCanceled, canceled},
		"a cancel after the last reply":            {[]gateway.Call{lists, answers}, nil, contract.YieldCanceled, canceled},
		"a deadline is not waited for": {
			[]gateway.Call{lists, lists}, nil, contract.YieldDeadlineExceeded,
			scenario.Turn{Model: []scenario.Reply{lists.Reply, {Text: "The turn ran out of time here."}}},
		},
	} {
		outcome := localrun.Outcome{ToolsFinished: 1, LastSaid: "\n" + completed.Says + " and more"}
		outcome.YieldReason = test.reason
		if diff := cmp.Diff(test.want, replayOf(t.Context(), nil, scenario.Turn{Fault: test.fault}, test.calls, outcome), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestEndlessCallsAreNotKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "endless.yaml")
	r, err := New(path, "", strings.TrimSpace, nil)
	if err != nil {
		t.Fatal(err)
	}
	for range maxCallBytes/callOverhead + 1 {
		r.ModelCall(gateway.Call{Request: gateway.Request{Main: true}, Status: 200})
	}
	if len(r.calls) > 0 {
		t.Errorf("it holds %d calls", len(r.calls))
	}
	if err := r.TurnEnded(nil, scenario.Turn{}, localrun.Outcome{}); err != nil || len(r.turns) > 0 {
		t.Errorf("the turn is recorded without its calls: %v", err)
	}
}
