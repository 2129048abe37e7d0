package cli

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/phrase"
)

func levelFlag(cmd *cobra.Command, level *contract.Level) {
	choiceFlag(cmd, level, "level", contract.Levels(), "events to show, by default progress, and with --json all")
}

// transcript prints a session's events.
type transcript struct {
	ui    *ui.UI
	style ui.Palette
	level contract.Level
	// hideInput is for a prompt, where the message is on the screen already.
	hideInput bool
	timelines bool

	// lastText, a hash, and lastCommand keep the same words from being printed twice in a row.
	lastText    textHash
	lastCommand string
	started     bool
}

type textHash = [sha256.Size]byte

func newTranscript(u *ui.UI, level contract.Level) *transcript {
	if level == "" && u.JSON {
		level = contract.LevelInternal
	} else if level == "" {
		level = contract.LevelProgress
	}
	return &transcript{ui: u, style: u.OutStyle, level: level}
}

func (t *transcript) show(event contract.Event) {
	shown := t.level.Includes(event.Level)
	switch {
	case t.ui.JSON:
		if shown {
			_ = t.ui.PrintEvent(event) // its envelope is strings, a number and a time that was stored as text
		}
	case shown:
		t.render(event)
	case t.level == contract.LevelProgress && strings.HasPrefix(event.Type, "error."):
		// An author wants to know of these; the rest of the message is one level down.
		failure := contract.BodyOf[contract.Failure](event)
		failure.Message, _, _ = strings.Cut(failure.Message, "\n")
		failure.Message = strings.TrimSuffix(failure.Message, "; its log ends:")
		t.failure(event.Type, failure)
	}
}

func (t *transcript) render(event contract.Event) {
	switch event.Type {
	case contract.EventUserMessage:
		if t.lastText = (textHash{}); t.hideInput {
			return
		}
		if t.started {
			t.ui.Println("")
		}
		t.printPieces(t.style.Accent("›"), t.style.Bold, contract.BodyOf[contract.LongMessage](event).Text.Pieces())
	case contract.EventAgentMessage:
		t.message(event.Level, contract.BodyOf[contract.LongMessage](event))
	case contract.EventToolCall:
		t.toolCall(contract.BodyOf[contract.ToolCall](event))
	case contract.EventToolFailed:
		t.toolFailed(contract.BodyOf[contract.ToolFailed](event))
	case contract.EventExecCompleted:
		t.execCompleted(contract.BodyOf[contract.ExecCompleted](event))
	case contract.EventModelCall:
		t.print(t.style.Model("~"), t.style.Faint, phrase.ModelCall(contract.BodyOf[contract.ModelCall](event)))
	case contract.EventRuntimeError, contract.EventModelError:
		t.failure(event.Type, contract.BodyOf[contract.Failure](event))
	case contract.EventTurnCompleted:
		t.turnCompleted(contract.BodyOf[contract.TurnCompleted](event))
	}
}

func (t *transcript) print(mark string, style ui.Style, text string) {
	t.printPieces(mark, style, slices.Values([]string{text}))
}

func (t *transcript) printPieces(mark string, style ui.Style, text iter.Seq[string]) {
	t.ui.PrintBlock(mark, style, text)
	t.started = true
}

func (t *transcript) message(level contract.Level, message contract.LongMessage) {
	hash, text := sha256.Sum256(message.Text), message.Text.Pieces()
	promoted := hash == t.lastText
	t.lastText = textHash{}
	switch {
	case message.AwaitingInput:
		t.printPieces(t.style.Warn("?"), t.style.Bold, text)
	case level != contract.LevelUser:
		t.lastText = hash
		t.printPieces(t.style.Faint("○"), phrase.Safe, text)
	case !promoted:
		t.printPieces(t.style.Good("●"), phrase.Safe, text)
	}
}

func (t *transcript) toolCall(call contract.ToolCall) {
	if call.Tool != contract.ToolBash {
		t.print(t.style.Faint("·"), t.style.Faint, call.Tool+" "+call.ArgsSummary)
		return
	}
	t.lastCommand = call.ArgsSummary
	t.print(t.style.Accent("$"), phrase.Safe, call.ArgsSummary)
}

func (t *transcript) toolFailed(call contract.ToolFailed) {
	t.lastCommand = ""
	t.print(t.style.Bad("!"), t.style.Warn, fmt.Sprintf("%s %s · %s: %s", call.Tool, call.ArgsSummary, call.Code, call.Message))
}

func (t *transcript) execCompleted(exec contract.ExecCompleted) {
	if exec.Command != t.lastCommand { // calls ran side by side, or a retry differed only in its result
		t.print(t.style.Faint("$"), t.style.Faint, exec.Command)
	}
	t.lastCommand = ""
	const shownLines = 6
	for _, output := range []string{exec.Summary, exec.StderrSummary} {
		lines := strings.SplitN(strings.TrimRight(output, "\n"), "\n", shownLines+1)
		if len(lines) > shownLines {
			lines[shownLines] = "…"
		}
		if output != "" {
			t.print(" ", t.style.Faint, strings.Join(lines, "\n"))
		}
	}
	status, style := phrase.Exit(exec), t.style.Faint
	if exec.ExitCode != 0 {
		style = t.style.Warn
	}
	if exec.ContentRef == "" {
		t.print(" ", style, status)
		return
	}
	kept := humanize.Bytes(uint64(exec.Bytes))
	if exec.ContentCut {
		kept = "the first " + kept
	}
	// Left unwrapped, so that the path can be copied.
	t.ui.Println("  " + style(status) + t.style.Faint(fmt.Sprintf(" · %s in %s", kept, exec.ContentRef)))
}

func (t *transcript) failure(kind string, failure contract.Failure) {
	t.print(t.style.Bad("!"), t.style.Warn, fmt.Sprintf("%s %s: %s", kind, failure.Code, failure.Message))
}

func (t *transcript) turnCompleted(turn contract.TurnCompleted) {
	mark := t.style.Good("✓")
	if !turn.YieldReason.Succeeded() {
		mark = t.style.Bad("✗")
	}
	t.print(mark, t.style.Faint, phrase.Ending(turn))
	if t.timelines {
		t.timeline(turn.Timeline)
	}
}
