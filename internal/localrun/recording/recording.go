// Package recording turns what happened in a turn into a scenario's turn that
// makes it happen again, with no provider.
package recording

import (
	"context"
	"errors"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/redact"
	"github.com/oc-runtime/oc/internal/scenario"
)

const (
	// maxExcerpt bounds an expected text, in characters.
	maxExcerpt = 120
	// maxTurnBytes leaves room for the tools' results, which a scenario does not hold.
	maxTurnBytes = 4 * scenario.MaxBytes
)

// Each says why a turn is left out.
var (
	errNotRun   = errors.New("was not run")
	errTooLarge = errors.New("is too large for a scenario")
	errNoTrace  = errors.New("has no trace")
)

// played is what is known of a turn only while it is played.
type played struct {
	// fault was staged in it.
	fault *scenario.Fault
	// holds reports whether a file had a text when it ended.
	holds func(path, text string) bool
}

// readTurn returns one of a session's turns, if a scenario can repeat it.
func readTurn(ctx context.Context, session *store.Reader, from *trace.Reader, number int) (*store.Turn, error) {
	turn, err := session.Turn(ctx, number, from, maxTurnBytes)
	switch {
	case errors.Is(err, trace.ErrTooLarge), err == nil && turn.Failure != nil && turn.Failure.Code == localrun.CodeTurnTooLarge:
		return nil, errTooLarge
	case err != nil:
		return nil, err
	case turn.YieldReason == contract.YieldBudgetExceeded:
		return nil, errNotRun
	case turn.Trace == nil:
		return nil, errNoTrace
	}
	return turn, nil
}

// repeat returns the scenario's turn for one that readTurn has given.
func repeat(ctx context.Context, session *store.Reader, from *trace.Reader, turn *store.Turn, known played) (scenario.Turn, error) {
	said, err := session.Said(ctx, turn, from)
	replay := replayOf(turn.Trace.Steps(), turn.YieldReason, known.fault)
	if replay.Input = turn.Input; replay.Expect.YieldReason == "" || replay.Expect.YieldReason == contract.YieldCanceled {
		return replay, err
	}
	if len(said) > 0 && excerpt(said[len(said)-1]) != "" {
		replay.Expect.Says = scenario.Contains(excerpt(said[len(said)-1]))
	}
	replay.Expect.Files = writtenFiles(turn.Trace.Calls(), known.holds)
	return replay, err
}

// replayOf scripts the main model calls of a turn's last attempt.
func replayOf(steps []*trace.ModelCall, reason contract.YieldReason, fault *scenario.Fault) (turn scenario.Turn) {
	switch reason {
	case contract.YieldCanceled:
		steps = carriedOut(steps)
		turn.Model = append(script(steps, false), scenario.Reply{Text: "The turn was canceled before this reply.", Delay: 10 * time.Second})
		turn.Fault = &scenario.Fault{Kind: scenario.FaultCancel, AfterTool: finishedCalls(steps...)}
	case contract.YieldDeadlineExceeded:
		// A replay ends the turn early rather than wait for the deadline.
		turn.Model = append(script(carriedOut(steps), false), scenario.Reply{Text: "The turn ran out of time here."})
		return turn
	default:
		if turn.Model = script(steps, reason == contract.YieldError); fault != nil && fault.AfterTool <= finishedCalls(steps...) {
			turn.Fault = fault
		}
	}
	turn.Expect.YieldReason = reason
	return turn
}

// carriedOut is an aborted turn up to the last reply whose tools all finished.
func carriedOut(steps []*trace.ModelCall) []*trace.ModelCall {
	for i, step := range slices.Backward(steps) {
		if len(step.Made) > 0 && finishedCalls(step) == len(step.Made) {
			return steps[:i+1]
		}
	}
	return nil
}

// script keeps the failures that ended the turn, and those that the client got over by asking again.
func script(steps []*trace.ModelCall, failed bool) []scenario.Reply {
	var replies []scenario.Reply
	var failures []trace.ModelReply
	for i, step := range steps {
		switch reply := step.Reply.Script(); {
		case step.Reply.Status == 0, step.Reply.Refused:
		case step.Reply.Error != nil:
			failures = append(failures, step.Reply)
		case reflect.ValueOf(reply).IsZero() && i < len(steps)-1:
			// A step that a script has no words for, such as Codex's tool search. A replay needs none.
		default:
			reply.Optional = reply.Cut == "" && finishedCalls(step) < len(step.Made)
			replies, failures = append(append(replies, retried(failures)...), reply), nil
		}
	}
	if failed {
		for _, failure := range failures {
			replies = append(replies, failure.Script())
		}
	}
	return replies
}

// retried scripts failures so that the client asks again. What it did about one that is not retriable, a script cannot tell.
func retried(failures []trace.ModelReply) (replies []scenario.Reply) {
	for _, failure := range failures {
		reply := failure.Script()
		if reply.Error != 0 && reply.RetryAfter == nil {
			reply.RetryAfter = new(time.Duration)
		}
		if failure.Error.Retriable {
			replies = append(replies, reply)
		}
	}
	return replies
}

func finishedCalls(steps ...*trace.ModelCall) (count int) {
	for _, step := range steps {
		for _, call := range step.Made {
			if call != nil && call.Outcome.Finished() {
				count++
			}
		}
	}
	return count
}

// writtenFiles expects what the agent wrote, if it is still there: without holds, if no command has run
// since. What a command writes may hold a date or a random name, and is left out.
func writtenFiles(calls []*trace.ToolCall, holds func(path, text string) bool) map[string]scenario.Matches {
	files, spellings := map[string]scenario.Matches{}, map[string]string{}
	for _, call := range calls {
		if call.Tool == contract.ToolBash && holds == nil {
			clear(files)
		}
		if call.Tool != contract.ToolWrite || call.Outcome != contract.ToolOK {
			continue
		}
		content, _ := call.Arguments()["content"].(string)
		name := call.Subject()
		file := strings.TrimPrefix(path.Clean(name), "/workspace/")
		if delete(files, spellings[file]); holds == nil || holds(name, excerpt(content)) {
			files[name], spellings[file] = scenario.Contains(excerpt(content)), name
		}
	}
	return files
}

// excerpt is the start of text's first line, up to any variable's value, which another run need not have.
func excerpt(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	line, _, _ = strings.Cut(line, redact.VariableMask)
	characters := []rune(line)
	return strings.TrimSpace(string(characters[:min(len(characters), maxExcerpt)]))
}
