package compare

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/localrun/play"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/scenario"
)

// turn is what a build did in one, as lines with nothing in them that is particular to the run.
type turn struct {
	lines map[Aspect][]string
	// counted is the model's count of tokens, and reported the brain's.
	counted, reported int64
	// failed means that it did not come to what the scenario expects.
	failed bool
}

// observe plays every turn, whatever the scenario expects.
func observe(ctx context.Context, build Build, script *scenario.Scenario) (turns []turn, err error) {
	run, err := play.Open(ctx, script, build.Options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, run.Close(), fsutil.RemoveAll(run.Stored().Dir)) }()
	// Two brains that do not start would seem to behave the same.
	if err := run.Restart(ctx); err != nil {
		return nil, fmt.Errorf("%s: %w", build.Name, err)
	}
	for _, scripted := range script.Turns {
		outcome, err := run.Play(ctx, scripted)
		unmet, failed := errors.AsType[localrun.Unmet](err)
		if err != nil && !failed {
			return nil, err
		}
		o := observer{turn: turn{lines: map[Aspect][]string{}, failed: failed}, plain: newPlain(build, run.Rig())}
		if err := o.read(ctx, run, outcome.Number); err != nil {
			return nil, problem.New(problem.Local, "%s: %w", script.Name(), err)
		}
		for _, miss := range unmet {
			o.add(Outcome, "", "unmet: "+miss.Expected)
		}
		turns = append(turns, o.turn)
	}
	return turns, nil
}

type observer struct {
	turn
	plain plain
}

func (o *observer) add(aspect Aspect, label, text string) {
	o.lines[aspect] = append(o.lines[aspect], o.linesOf(label, text)...)
}

// linesOf gives each sentence a line, so that a difference names the one that changed.
func (o *observer) linesOf(label, text string) (lines []string) {
	for _, sentence := range sentences(o.plain.text(text)) {
		lines = append(lines, label+sentence)
	}
	return lines
}

// read leaves the variables' values masked.
func (o *observer) read(ctx context.Context, run *play.Run, number int) error {
	from, err := trace.Read(run.Stored().Dir)
	if err != nil {
		return err
	}
	defer from.Close()
	stored, err := run.Stored().Turn(ctx, number, from, trace.MaxReadBytes)
	if err != nil {
		return err
	} else if stored.Trace == nil {
		return fmt.Errorf("turn %d has no trace", number)
	}
	o.counted, o.reported = stored.Trace.Usage().Tokens(), stored.Usage.Tokens()
	steps := stored.Trace.Steps()
	var history []wire.Entry
	for i, step := range steps {
		if step.Reply.Rule != "" {
			o.add(Outcome, "", "a request broke the rule "+step.Reply.Rule)
		}
		prompt, err := from.Prompt(stored.Trace, step)
		if err != nil {
			return err
		}
		o.addSetup(prompt)
		if i > 0 {
			o.addRewriting(i, history, withoutReply(prompt.History, steps[i-1].Reply))
		}
		history = prompt.History
	}
	o.lines[History] = append(o.lines[History], o.historyLines(history)...)
	for _, call := range stored.Trace.Calls() {
		o.addCall(call)
	}
	o.add(Outcome, "", fmt.Sprintf("%s, after %s", stored.YieldReason, english.Plural(stored.Attempts, "attempt", "")))
	o.add(Outcome, "", english.Plural(len(steps), "model call", ""))
	if stored.Failure != nil {
		summary, _, _ := strings.Cut(stored.Failure.Message, "; its log ends:")
		o.add(Outcome, stored.Failure.Code+": ", summary)
	}
	said, err := run.Stored().Said(ctx, stored, from)
	for _, message := range said {
		o.add(Outcome, "said: ", message)
	}
	return err
}

// addSetup takes all of a request but its history. Of a turn's later requests, it adds what is new in them.
func (o *observer) addSetup(prompt wire.Prompt) {
	next := observer{turn: turn{lines: map[Aspect][]string{}}, plain: o.plain}
	for _, text := range prompt.System {
		next.add(SystemPrompt, "", text)
	}
	next.add(Model, "", prompt.Model)
	for _, tool := range slices.SortedFunc(slices.Values(prompt.Tools), func(a, b wire.Tool) int { return strings.Compare(a.Name, b.Name) }) {
		next.add(Tools, "", tool.Name)
		next.add(Tools, tool.Name+toolDetail, tool.Description)
		next.add(Tools, tool.Name+toolDetail, string(contract.Canonical(tool.Parameters)))
	}
	for _, name := range slices.Sorted(maps.Keys(prompt.Settings)) {
		next.add(Settings, name+": ", withoutIDs(string(contract.Canonical([]byte(prompt.Settings[name])))))
	}
	if prompt.Cached {
		next.add(Settings, "", "prompt caching is on")
	}
	for aspect, lines := range next.lines {
		known := o.lines[aspect]
		o.lines[aspect] = append(known, slices.DeleteFunc(lines, func(line string) bool { return slices.Contains(known, line) })...)
	}
}

// toolDetail follows a tool's name, on each line about it but the first.
const toolDetail = ": "

func (o *observer) addCall(call *trace.ToolCall) {
	outcome := string(call.Outcome)
	if call.ExitCode != nil {
		outcome = fmt.Sprint("exit ", *call.ExitCode)
	}
	o.lines[Calls] = append(o.lines[Calls], o.plain.text(call.String())+" → "+outcome)
}
