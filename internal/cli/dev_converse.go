package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/scenario"
	"github.com/oc-runtime/oc/internal/textfile"
)

const maxMessageBytes = 16 << 20

// converse takes messages and slash commands from stdin until that ends.
func (t *devTerminal) converse(ctx context.Context) (err error) {
	t.observer.Flush()
	read := t.lineReader(ctx)
	if t.prompting {
		read = t.promptReader()
		defer func() { err = errors.Join(err, t.prompt.Release()) }()
		// A second signal ends oc without coming back here.
		defer context.AfterFunc(ctx, func() { _ = t.prompt.Release() })() // oc is on its way out
	}
	for {
		message, err := read(ctx)
		if err == nil {
			err = t.handle(ctx, message)
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	if (t.turns > 0 || t.shelled) && t.prompting {
		t.ui.Progressf("to continue: oc runtime dev --session %s", t.driver.SessionID())
	}
	return t.verdict()
}

type messageReader func(context.Context) (string, error)

func (t *devTerminal) promptReader() messageReader {
	if t.options.Live == nil {
		t.ui.Progressf("try !COMMAND or ?QUESTION; /help lists the rest")
	} else {
		t.ui.Progressf("/help lists the commands")
	}
	var names []string
	for _, command := range t.slashCommands() {
		names = append(names, command.name)
	}
	t.prompt = t.ui.NewPrompt(redactedHistory{ui.LoadHistory(filepath.Join(t.options.Home, "history")), t.driver.Mask}, names)
	return func(ctx context.Context) (string, error) {
		t.ui.Eprintln("")
		return t.prompt.Read(ctx)
	}
}

// redactedHistory keeps a key that was pasted at the prompt off the disk.
type redactedHistory struct {
	*ui.History
	redact func(string) string
}

func (h redactedHistory) Add(line string) { h.History.Add(h.redact(line)) }

func (t *devTerminal) lineReader(ctx context.Context) messageReader {
	lines := textfile.NewLines("stdin", t.ui.Input(ctx), maxMessageBytes)
	return func(context.Context) (string, error) {
		line, err := lines.Next()
		switch {
		case errors.Is(err, bufio.ErrTooLong):
			return "", problem.New(problem.Local, "a line on stdin is longer than %d MB", maxMessageBytes>>20).
				Hint("each line is one message; give the agent large input as a file, with --workspace")
		case err != nil:
			return "", err
		}
		t.warnIfNotText("stdin", lines.Number, line)
		return line, ctx.Err()
	}
}

// warnIfNotText only warns, since one stray byte in a piped log is no reason to end the session.
func (t *devTerminal) warnIfNotText(source string, line int, message string) {
	if err := textfile.Check(source, line, message); err != nil {
		t.observer.Flush()
		t.ui.Warnf("%v, so the brain gets U+FFFD in its place; convert the input to UTF-8", err)
	}
}

// handle returns io.EOF if the user asks to leave.
func (t *devTerminal) handle(ctx context.Context, message string) error {
	if strings.TrimSpace(message) == "" {
		return nil
	}
	if handled, err := t.runSlashCommand(message); handled {
		t.observer.Flush()
		return t.forgive(ctx, err)
	}
	if strings.HasPrefix(message, "//") {
		message = message[1:]
	}
	turn := scenario.Turn{Input: message}
	if !t.prompting {
		return t.runUnattended(turn)
	}
	result, err := t.runTurn(turn)
	if err != nil || result.Interrupted {
		return errors.Join(err, ctx.Err())
	}
	return t.forgive(ctx, result.Unmet)
}

// forgive shows an error and goes on, if a person is there to deal with it.
func (t *devTerminal) forgive(ctx context.Context, err error) error {
	if err == nil || errors.Is(err, io.EOF) || ctx.Err() != nil || !t.prompting {
		return err
	}
	t.report(err)
	return nil
}
