package localrun

import (
	"cmp"
	"context"
	"crypto/sha256"
	"strings"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/localrun/tools"
)

const argsSummaryChars = 200

func (a *attempt) toolBegan(ctx context.Context, call tools.Call) error {
	a.awaitEarlierSteps(ctx)
	a.holdAfterTool(0)
	defer a.holdCall(ctx)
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
		append(contract.Canonical(call.Args), call.Tool...))
	if call.Tool == contract.ToolBash {
		a.pointOutRerun(call.Subject, summary)
	}
	return nil
}

// pointOutRerun shows what the log, having dropped the repeat, would hide.
func (a *attempt) pointOutRerun(command, summary string) {
	sum := sha256.Sum256([]byte(command))
	key := [8]byte(sum[:])
	a.commandsMu.Lock()
	defer a.commandsMu.Unlock()
	if a.commands[key] = cmp.Or(a.commands[key], a.number); a.commands[key] != a.number {
		summary, _, _ = strings.Cut(summary, "\n")
		a.session.warnings.Say("the retry ran `" + summary + "` a second time; production would too, so it must be safe to repeat")
	}
}

func (a *attempt) toolEnded(call tools.Call) {
	switch {
	case call.Exec != nil:
		a.events.addOnce(a.events.draft(contract.EventExecCompleted, contract.LevelProgress, call.Exec), []byte(call.Subject+call.Result))
		a.events.countOutput(call.Exec.Bytes)
	case call.IsError():
		a.toolFailed(call)
	case call.Tool == contract.ToolSay || call.Tool == contract.ToolAsk:
		a.say(call.Subject, call.Tool == contract.ToolAsk)
	}
	a.activity.leave(contract.PhaseTool)
	a.holdResult()
}

// toolFailed gives an end to a call that has no exec.completed or message for one.
func (a *attempt) toolFailed(call tools.Call) {
	draft := a.events.toolFailed(call.Tool, cmp.Or(call.Subject, string(call.Args)), call.Outcome, call.Result)
	if call.Outcome == contract.ToolAbandoned || call.Outcome == contract.ToolRefused {
		a.events.addCaused(draft) // the agent did not do this, so it is no difference between two attempts
		return
	}
	a.events.addOnce(draft, append(contract.Canonical(call.Args), call.Tool+call.Result...))
}

func (w *eventWriter) toolFailed(tool, subject string, outcome contract.ToolOutcome, why string) store.Draft {
	short := func(text string) string { return tools.Shorten(w.session.mask(text), argsSummaryChars) }
	return w.draft(contract.EventToolFailed, contract.LevelProgress, contract.ToolFailed{
		ToolCall: contract.ToolCall{Tool: short(tool), ArgsSummary: short(subject)}, Code: outcome, Message: short(why),
	})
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
