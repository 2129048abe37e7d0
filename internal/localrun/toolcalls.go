package localrun

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"strings"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/tools"
)

const argsSummaryChars = 200

func (a *attempt) toolBegan(ctx context.Context, call tools.Call) error {
	a.awaitEarlierSteps(ctx)
	a.injectFault(0)
	a.activity.enter(contract.PhaseTool, call.Tool)
	if call.Tool == contract.ToolSay || call.Tool == contract.ToolAsk {
		return nil
	}
	level := contract.LevelInternal
	summary := tools.Shorten(a.session.mask(call.Subject), argsSummaryChars)
	if call.Tool == contract.ToolBash {
		level = contract.LevelProgress
	}
	a.events.addOnce(a.events.draft(contract.EventToolCall, level, contract.ToolCall{Tool: call.Tool, ArgsSummary: summary}),
		call.Tool+canonical(call.Args))
	if call.Tool == contract.ToolBash {
		a.pointOutRerun(call.Subject, summary)
	}
	return nil
}

// canonical gives equal arguments one spelling, whatever the order of their keys.
func canonical(args json.RawMessage) string {
	var value any
	_ = json.Unmarshal(args, &value)
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// pointOutRerun shows what the log, having dropped the repeat, would hide.
func (a *attempt) pointOutRerun(command, summary string) {
	if first, _ := a.commands.LoadOrStore(sha256.Sum256([]byte(command)), a.number); first != a.number {
		summary, _, _ = strings.Cut(summary, "\n")
		a.session.warnf("the retry ran `%s` a second time; production would too, so it must be safe to repeat", summary)
	}
}

func (a *attempt) toolEnded(call tools.Call) {
	switch {
	case call.Exec != nil:
		a.events.addOnce(a.events.draft(contract.EventExecCompleted, contract.LevelProgress, call.Exec), call.Subject+call.Result)
	case call.IsError:
	case call.Tool == contract.ToolSay || call.Tool == contract.ToolAsk:
		a.say(contract.Message{Text: call.Subject, AwaitingInput: call.Tool == contract.ToolAsk})
	}
	a.activity.leave(contract.PhaseTool)
	a.mu.Lock()
	if a.toolCalls++; !call.Aborted {
		a.toolsFinished++
	}
	count := a.toolCalls
	a.mu.Unlock()
	a.injectFault(count)
}

// awaitEarlierSteps holds a tool call back until the text that came before it
// is committed. The two arrive on different connections, and without this a
// retry could differ from the first attempt by chance. The wait is bounded,
// since a brain may flood its stream, or hold steps back.
func (a *attempt) awaitEarlierSteps(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	a.mu.Lock()
	due := a.textDue
	a.mu.Unlock()
	if due != nil {
		select {
		case <-due:
		case <-ctx.Done():
			a.textArrived()
		}
	}
	a.backlog.Await(ctx)
}

func (a *attempt) textArrived() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.textDue != nil {
		close(a.textDue)
		a.textDue = nil
	}
}
