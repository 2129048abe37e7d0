package testbrain

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
)

// agent is one turn of a loop that streams events in Claude's shapes.
type agent struct {
	*brain
	request  turnRequest
	out      *stream
	tools    *toolClient
	messages []object
	// savedTurn is the last turn in messages, and turnStart the index of its first.
	savedTurn string
	turnStart int
	asked     bool
	// inputTokens is the count of the last streamed reply.
	inputTokens int
	// steps counts the model requests, and resumed means that an earlier turn was loaded.
	steps   int
	resumed bool
}

func (a *agent) run(ctx context.Context) error {
	if err := a.out.copy(os.Getenv("STEPS")); err != nil {
		return err
	}
	a.out.step(object{"type": "system", "subtype": "init"})
	if a.is("one-abort-signal") && a.aborted.Load() {
		return errors.New("already aborted")
	}
	a.age()
	return a.whileLocked(a.is("stale-lock"), func() error { return a.converse(ctx) })
}

func (a *agent) converse(ctx context.Context) (err error) {
	err = a.whileLocked(a.is("locks-to-connect") || a.is("locks-to-recover") && a.request.Attempt > 1, func() (err error) {
		a.tools, err = a.connect(ctx, a.request.Config.MCPEndpoint)
		return err
	})
	if err != nil {
		return err
	}
	closeEvents := a.openEvents(ctx)
	defer func() { closeEvents(err) }()
	if leftover := a.leftover.Swap(nil); leftover != nil {
		leftover.goOn()
	}
	for n := 0; os.Getenv("FLOOD") != "" && ctx.Err() == nil; n++ {
		a.flood(ctx, os.Getenv("FLOOD"), strconv.Itoa(n))
	}
	if err := a.load(); err != nil {
		return err
	}
	finished := a.rewind()
	for _, input := range a.request.Input {
		if !finished && (a.request.Attempt < 2 || !a.is("trusts-first-attempt")) {
			a.messages = append(a.messages, object{"role": "user", "content": input.Content})
		}
	}
	if a.is("saves-input-first") {
		_ = a.save()
	}
	if !a.is("no-model") && !finished {
		if err := a.loop(ctx); err != nil {
			return err
		}
	}
	if a.is("conflict-cancels") && a.conflicted.Swap(false) {
		return errors.New("superseded by another turn")
	}
	a.out.step(object{"type": "result", "usage": object{"input_tokens": a.inputTokens, "output_tokens": 1}})
	if a.is("saves-after-done") {
		return nil
	}
	return a.save()
}

func (a *agent) loop(ctx context.Context) error {
	if a.is("plans-first") {
		if _, err := a.complete(ctx, nil); err != nil {
			return err
		}
	}
	for step := 0; step < a.request.Config.MaxTurns || a.is("no-step-cap"); step++ {
		for n := 0; n < 3 && a.is("looks-around"); n++ {
			_, _ = a.tools.call(ctx, "bash", object{"command": "ls"}) // a call of its own, which no model asked for
		}
		reply, err := a.complete(ctx, a.tools.offered)
		if err != nil {
			return err
		}
		a.out.step(object{"type": "assistant", "message": object{"role": "assistant", "content": reply.Content}})
		a.remember("assistant", reply.Content)
		if reply.StopReason == "max_tokens" && a.is("saves-cut-call") || step+1 == a.request.Config.MaxTurns && a.is("drops-results-at-cap") {
			return nil
		}
		results, err := a.callTools(ctx, reply)
		if ctx.Err() != nil && len(results) > 0 && a.is("answers-one-cancelled-call") {
			a.remember("user", results[:1])
			return errors.Join(ctx.Err(), a.save())
		}
		if err != nil || len(results) == 0 {
			return err
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		a.remember("user", results)
		if err := a.refreshTools(ctx, a.is("tears-journal-after-results")); err != nil {
			return err
		}
		if a.asked && !a.is("goes-on-after-ask") {
			return nil
		}
	}
	if a.is("cap-is-error") {
		return errors.New("too many steps")
	}
	return nil
}

// goOn is what is left of a turn that has sent done.
func (a *agent) goOn() {
	a.asked = false
	if reply, err := a.complete(context.Background(), a.tools.offered); err == nil {
		_, _ = a.callTools(context.Background(), reply)
	}
}

func (a *agent) remember(role string, content []object) {
	content = slices.DeleteFunc(append([]object{}, content...), func(block object) bool {
		return block["type"] == "redacted_thinking" && a.is("drops-redacted-thinking") || block["type"] != "text" && block["type"] != "tool_use" && role == "assistant" && a.is("drops-all-thinking")
	})
	if len(content) == 0 && !a.is("saves-empty-reply") {
		return
	}
	if role == "user" && a.is("cache-marks-pile-up") {
		content[0]["cache_control"] = object{"type": "ephemeral"}
	}
	if a.messages = append(a.messages, object{"role": role, "content": content}); a.is("drops-cancelled-result") {
		_ = a.save()
	}
}

func (a *agent) callTools(ctx context.Context, reply answer) (results []object, _ error) {
	for _, block := range reply.Content {
		if block["type"] != "tool_use" || len(results) > 0 && a.is("first-call-only") || a.asked && a.is("stops-at-ask") {
			continue
		}
		name, _ := block["name"].(string)
		name = strings.TrimPrefix(name, toolPrefix)
		arguments := block["input"]
		if a.is("drops-arguments") {
			arguments = object{}
		} else if a.is("logs-tool-calls") {
			a.out.write("calling " + name + "\n")
		}
		text, err := "", errors.New("not run")
		runs := (reply.StopReason != "max_tokens" || a.is("runs-cut-call")) && (!a.asked || a.is("goes-on-after-ask"))
		runs = runs && (name != "ask" || a.request.Attempt < 2 || !a.is("retry-never-asks"))
		if runs {
			if err := a.refreshTools(ctx, len(results) == 0 && a.is("tears-journal-after-reply")); err != nil {
				return nil, err
			}
			text, err = a.call(ctx, block["id"], name, arguments)
		}
		if err != nil && strings.Contains(err.Error(), "aborted") {
			return nil, err // the endpoint may learn of a cancel before the brain does
		}
		switch {
		case err != nil && runs && a.is("throws-tool-errors"):
			return nil, err
		case err != nil:
			text = err.Error()
		case a.is("drops-results"):
			text = "ok"
		}
		a.asked = a.asked || name == "ask" && err == nil
		results = append(results, object{"type": "tool_result", "tool_use_id": block["id"], "content": text, "is_error": err != nil})
	}
	if last := len(results) - 1; last > 0 && a.is("swaps-results") {
		results[0]["content"], results[last]["content"] = results[last]["content"], results[0]["content"]
	}
	return results, nil
}
