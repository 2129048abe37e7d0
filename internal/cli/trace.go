package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/phrase"
)

// The terminal gets this much of a step, and of any text but a system prompt. --json has all.
const shownStepBytes, shownTextBytes = 200, 4 << 10

// traceView prints a session's trace.
type traceView struct {
	ui     *ui.UI
	style  ui.Palette
	reader *trace.Reader

	// scope is that of the last heading, and began is its turn's first record.
	scope trace.Scope
	began time.Time
	// before is the last main request, and shown is that too if it was shown. shownWhole means that it held all its history.
	before     *trace.Record
	shown      *wire.Prompt
	shownWhole bool
}

func (v *traceView) show(record trace.Record) error {
	body, err := v.reader.Body(record)
	if err != nil {
		return err
	} else if v.ui.JSON {
		return v.ui.PrintWithBody(record, body)
	}
	v.heading(record)
	switch record.Type {
	case trace.TypeTurnRequest:
		v.turnRequest(record, body)
	case trace.TypeModelRequest:
		return v.modelRequest(record, body)
	case trace.TypeModelReply:
		v.modelReply(record, decoded[trace.ModelReply](body))
	case trace.TypeToolRequest:
		call := decoded[trace.ToolRequest](body)
		v.line(record, v.style.Accent, phrase.Cut(call.Tool, shownStepBytes))
		v.detail("args", string(call.Args))
	case trace.TypeToolResult:
		result := decoded[trace.ToolResult](body)
		v.line(record, map[bool]ui.Style{false: v.style.Accent, true: v.style.Bad}[result.IsError], string(result.Outcome))
		v.detail("result", result.Result)
	case trace.TypeLog:
		if line := decoded[trace.Log](body); line.Adapter {
			record.Type = "oc"
			v.line(record, v.style.Warn, phrase.Cut(line.Text, shownTextBytes))
		} else {
			v.line(record, v.style.Faint, phrase.Cut(line.Text, shownTextBytes))
		}
	default:
		v.line(record, v.style.Faint, phrase.Cut(body, shownStepBytes))
	}
	return nil
}

func decoded[T any](body []byte) (value T) {
	_ = json.Unmarshal(body, &value) // what does not fit stays empty
	return value
}

func (v *traceView) heading(record trace.Record) {
	if record.Turn > v.scope.Turn || record.Turn == v.scope.Turn && record.Attempt > v.scope.Attempt {
		title := fmt.Sprint("turn ", record.Turn)
		if record.Attempt > 1 {
			title += fmt.Sprint(", attempt ", record.Attempt)
		}
		if !v.began.IsZero() {
			v.ui.Println("")
		}
		v.ui.Println(v.style.Bold(title) + v.style.Faint(" · "+record.TurnID+" · "+record.Time.Local().Format(time.DateTime)))
		if record.Turn > v.scope.Turn {
			v.began = record.Time
		}
		v.scope = record.Scope
	} else if v.began.IsZero() {
		v.began = record.Time
	}
}

// line starts a record with its time in the turn.
func (v *traceView) line(record trace.Record, style ui.Style, facts ...string) {
	facts = slices.DeleteFunc(slices.Insert(facts, 0, record.CallID), func(fact string) bool { return fact == "" })
	text := strings.ReplaceAll(strings.Join(facts, " · "), "\n", `\n`)
	v.ui.Println(v.style.Faint(fmt.Sprintf("%8.3fs ", record.Time.Sub(v.began).Seconds())) + style(fmt.Sprintf("%-13s %s", record.Type, text)))
}

func (v *traceView) detail(label, text string) {
	v.wholeDetail(label, phrase.Cut(text, shownTextBytes))
}

func (v *traceView) wholeDetail(label, text string) {
	const labelWidth = len("assistant")
	text = strings.TrimRight(phrase.Safe(text), "\n")
	if indent := 2*labelWidth + len("  │ "); v.ui.Width() > 2*indent {
		text = ansi.Wrap(text, v.ui.Width()-indent-1, "")
	}
	for line := range strings.SplitSeq(text, "\n") {
		v.ui.Println(v.style.Faint(fmt.Sprintf("%*s %-*s │ ", labelWidth, "", labelWidth, strings.ReplaceAll(label, "\n", " "))) + line)
		label = ""
	}
}

func (v *traceView) turnRequest(record trace.Record, body []byte) {
	request := decoded[contract.TurnRequest](body)
	if len(request.Input) == 0 {
		v.line(record, v.style.Bold, phrase.Cut(body, shownStepBytes))
		return
	}
	v.line(record, v.style.Bold, request.Config.Model, fmt.Sprint("resume ", request.Config.Resume))
	for _, input := range request.Input {
		v.detail("input", input.Content)
	}
}

func (v *traceView) modelReply(record trace.Record, reply trace.ModelReply) {
	switch {
	case reply.Status == 0:
		v.line(record, v.style.Bad, "abandoned")
	case reply.Error != nil:
		v.line(record, v.style.Bad, fmt.Sprint("HTTP ", reply.Status), reply.Error.Code)
	default:
		v.line(record, v.style.Model, phrase.Usage(reply.Usage, false))
	}
	var failure, rule string
	if reply.Error != nil {
		if failure = reply.Error.Message; reply.Cut == "" {
			reply.Text = "" // which is that message
		}
	}
	if reply.Rule != "" {
		rule = strings.TrimSuffix(reply.Rule+", at "+reply.Path, ", at ")
	}
	parts := []wire.Entry{{Kind: wire.KindThinking, Text: reply.Thinking}, {Kind: map[bool]string{false: "text", true: "refusal"}[reply.Refusal], Text: reply.Text}}
	for _, call := range reply.Calls {
		parts = append(parts, wire.Entry{Kind: wire.KindCall, Text: call.String()})
	}
	for _, part := range append(parts, wire.Entry{Kind: "cut", Text: string(reply.Cut)}, wire.Entry{Kind: "error", Text: failure}, wire.Entry{Kind: "rule", Text: rule}) {
		if part.Text != "" {
			v.detail(part.Kind, part.Text)
		}
	}
}
