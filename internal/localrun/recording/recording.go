// Package recording turns what happened in a turn into a scenario's turn that
// makes it happen again, with no provider.
package recording

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/scenario"
)

// maxExcerpt bounds an expected text, in characters.
const maxExcerpt = 120

// replayOf returns the turn that repeats played, given the main model calls of its last attempt.
func replayOf(ctx context.Context, session *localrun.Session, played scenario.Turn, calls []gateway.Call, outcome localrun.Outcome) scenario.Turn {
	turn := scenario.Turn{Input: played.Input}
	switch outcome.YieldReason {
	case contract.YieldCanceled:
		turn.Model = carriedOut(calls, outcome)
		turn.Fault = &scenario.Fault{Kind: scenario.FaultCancel, AfterTool: toolCalls(turn.Model)}
		turn.Model = append(turn.Model, scenario.Reply{Text: "The turn was canceled before this reply.", Delay: 10 * time.Second})
		turn.Expect.YieldReason = outcome.YieldReason
		return turn
	case contract.YieldDeadlineExceeded:
		// A replay ends the turn early rather than wait for the deadline.
		turn.Model = append(carriedOut(calls, outcome), scenario.Reply{Text: "The turn ran out of time here."})
		return turn
	}
	turn.Model = script(calls, outcome.YieldReason == contract.YieldError)
	if fault := played.Fault; fault != nil && !outcome.FaultMissed && fault.AfterTool <= toolCalls(turn.Model) {
		turn.Fault = fault
	}
	turn.Expect = scenario.Expect{YieldReason: outcome.YieldReason, Files: writtenFiles(ctx, session, turn.Model, outcome)}
	turn.Expect.Says = excerpt(outcome.LastSaid)
	return turn
}

// carriedOut scripts an aborted turn, up to the last reply whose tools all finished. It goes by the
// tools, since the request that the brain abandoned may be reported before the turn's end or after it.
func carriedOut(calls []gateway.Call, outcome localrun.Outcome) []scenario.Reply {
	replies := script(calls, false)
	for len(replies) > 0 && (toolCalls(replies[len(replies)-1:]) == 0 || toolCalls(replies) > outcome.ToolsFinished) {
		replies = replies[:len(replies)-1]
	}
	return replies
}

// script keeps the failures that ended the turn, and those that the client got over by asking again.
func script(calls []gateway.Call, failed bool) []scenario.Reply {
	var replies []scenario.Reply
	var failures []gateway.Call
	for i, call := range calls {
		switch {
		case call.Status == 0, call.Refused:
		case call.Failure != nil:
			failures = append(failures, call)
		case reflect.ValueOf(call.Reply).IsZero() && i < len(calls)-1:
			// A step that a script has no words for, such as Codex's tool search. A replay needs none.
		default:
			replies, failures = append(append(replies, retried(failures)...), call.Reply), nil
		}
	}
	if failed {
		for _, call := range failures {
			replies = append(replies, call.Reply)
		}
	}
	return replies
}

// retried scripts failures so that the client asks again. What it did about one that is not retriable, a script cannot tell.
func retried(failures []gateway.Call) (replies []scenario.Reply) {
	for _, call := range failures {
		if call.Reply.Error != 0 && call.Reply.RetryAfter == nil {
			call.Reply.RetryAfter = new(time.Duration)
		}
		if call.Failure.Retriable {
			replies = append(replies, call.Reply)
		}
	}
	return replies
}

// toolCalls counts the calls that reach the adapter.
func toolCalls(replies []scenario.Reply) int {
	count := 0
	for _, reply := range replies {
		for _, call := range reply.ToolCalls() {
			if reply.Cut == "" && slices.Contains(contract.Tools(), call.Tool) {
				count++
			}
		}
	}
	return count
}

// writtenFiles expects what the model wrote, if it is still there. What a
// command writes may hold a date or a random name, and is left out.
func writtenFiles(ctx context.Context, session *localrun.Session, replies []scenario.Reply, outcome localrun.Outcome) map[string]string {
	files := map[string]string{}
	for _, reply := range replies {
		for _, call := range reply.ToolCalls() {
			if call.Tool != contract.ToolWrite {
				continue
			}
			path, _ := call.Args["path"].(string)
			content, _ := call.Args["content"].(string)
			expect := scenario.Expect{YieldReason: outcome.YieldReason, Files: map[string]string{path: excerpt(content)}}
			if session.Judge(ctx, scenario.Turn{Expect: expect}, localrun.Outcome{TurnCompleted: outcome.TurnCompleted}) == nil {
				files[path] = excerpt(content)
			}
		}
	}
	return files
}

// excerpt is the start of text's first line.
func excerpt(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	characters := []rune(line)
	return strings.TrimSpace(string(characters[:min(len(characters), maxExcerpt)]))
}
