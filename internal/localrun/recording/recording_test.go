package recording

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/scenario"
)

func ended(tool, args string, outcome contract.ToolOutcome) *trace.ToolCall {
	return &trace.ToolCall{ToolRequest: trace.ToolRequest{Tool: tool, Args: []byte(args)}, ToolResult: trace.ToolResult{Outcome: outcome}}
}

func TestTurn(t *testing.T) {
	step := func(reply trace.ModelReply, made ...*trace.ToolCall) *trace.ModelCall {
		return &trace.ModelCall{Reply: reply, Made: made}
	}
	var (
		listing   = trace.ModelReply{Status: 200, Calls: []trace.ToolRequest{{Tool: "ls"}}}
		lists     = step(listing, ended("ls", "", contract.ToolOK))
		cutShort  = step(listing, ended("ls", "", contract.ToolAbandoned))
		answers   = step(trace.ModelReply{Status: 200, Text: "Fine."})
		searches  = step(trace.ModelReply{Status: 200})
		fails     = step(trace.ModelReply{Status: 500, Error: &contract.Failure{}})
		busy      = step(trace.ModelReply{Status: 529, Error: &contract.Failure{Retriable: true}})
		breaks    = step(trace.ModelReply{Status: 502, Text: "Fi", Cut: scenario.CutDrop, Error: busy.Reply.Error})
		empty     = step(trace.ModelReply{Status: 200, Empty: true})
		refused   = step(trace.ModelReply{Status: 400, Error: busy.Reply.Error, Refused: true})
		abandoned = step(trace.ModelReply{})
		early     = &scenario.Fault{Kind: scenario.FaultCrash, AfterTool: 1}
		late      = &scenario.Fault{Kind: scenario.FaultCrash, AfterTool: 2}
		ls, fine  = scenario.Reply{Call: "ls"}, scenario.Reply{Text: "Fine."}
		completed = scenario.Expect{YieldReason: contract.YieldCompleted}
		canceled  = scenario.Turn{
			Model:  []scenario.Reply{ls, {Text: "The turn was canceled before this reply.", Delay: 10 * time.Second}},
			Fault:  &scenario.Fault{Kind: scenario.FaultCancel, AfterTool: 1},
			Expect: scenario.Expect{YieldReason: contract.YieldCanceled},
		}
	)
	type steps = []*trace.ModelCall
	for name, test := range map[string]struct {
		steps  steps
		fault  *scenario.Fault
		reason contract.YieldReason
		want   scenario.Turn
	}{
		"detours are left out": {
			steps{searches, fails, lists, abandoned, answers}, early, contract.YieldCompleted,
			scenario.Turn{Model: []scenario.Reply{ls, fine}, Fault: early, Expect: completed},
		},
		"failures that the client got over are played again": {
			steps{busy, breaks, empty, refused, answers}, nil, contract.YieldCompleted,
			scenario.Turn{Model: []scenario.Reply{{Error: 529, RetryAfter: new(time.Duration)}, {Text: "Fi", Cut: scenario.CutDrop}, {Empty: true}, fine}, Expect: completed},
		},
		"a fault that a replay would miss is left out": {
			steps{lists, answers}, late, contract.YieldCompleted, scenario.Turn{Model: []scenario.Reply{ls, fine}, Expect: completed},
		},
		"a call that was not run need not run again": {
			steps{step(listing, nil), step(listing, ended("ls", "", contract.ToolBadArguments)), answers}, nil, contract.YieldCompleted,
			scenario.Turn{Model: []scenario.Reply{{Call: "ls", Optional: true}, {Call: "ls", Optional: true}, fine}, Expect: completed},
		},
		"the errors that ended the turn stay": {
			steps{fails, lists, fails, fails}, nil, contract.YieldError,
			scenario.Turn{Model: []scenario.Reply{ls, {Error: 500}, {Error: 500}}, Expect: scenario.Expect{YieldReason: contract.YieldError}},
		},
		"a cancel during a request":                {steps{lists, abandoned}, nil, contract.YieldCanceled, canceled},
		"a cancel that the gateway has yet to see": {steps{lists}, nil, contract.YieldCanceled, canceled},
		"a cancel during a tool":                   {steps{lists, cutShort}, nil, contract.YieldCanceled, canceled},
		"a cancel after the last reply":            {steps{lists, answers}, nil, contract.YieldCanceled, canceled},
		"a deadline is not waited for": {
			steps{lists, cutShort}, nil, contract.YieldDeadlineExceeded, scenario.Turn{Model: []scenario.Reply{ls, {Text: "The turn ran out of time here."}}},
		},
	} {
		if diff := cmp.Diff(test.want, replayOf(test.steps, test.reason, test.fault), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestOnlyFilesThatMustStillBeThereAreExpected(t *testing.T) {
	long := strings.Repeat("é", maxExcerpt)
	got := writtenFiles([]*trace.ToolCall{
		ended("write", `{"path":"maybe-gone","content":"a"}`, contract.ToolOK),
		ended("bash", `{"command":"make"}`, contract.ToolOK),
		ended("write", `{"path":"./twice","content":"old"}`, contract.ToolOK),
		ended("write", `{"path":"/workspace/twice","content":"\n`+long+` and more"}`, contract.ToolOK),
		ended("write", `{"path":"private","content":"key=[env:KEY]"}`, contract.ToolOK),
		ended("write", `{"path":"/etc/denied","content":"a"}`, contract.ToolError),
	}, nil)
	if diff := cmp.Diff(map[string]scenario.Matches{"/workspace/twice": scenario.Contains(long), "private": scenario.Contains("key=")}, got); diff != "" {
		t.Error(diff)
	}
}
