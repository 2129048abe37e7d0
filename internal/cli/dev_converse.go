package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/scenario"
)

const maxMessageBytes = 16 << 20

// converse takes messages and slash commands from stdin until that ends.
func (d *devSession) converse(ctx context.Context) error {
	read := d.lineReader(ctx)
	if d.prompting() {
		read = d.promptReader()
	}
	for {
		message, err := d.await(ctx, read)
		if err == nil {
			err = d.handle(ctx, message)
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	if d.turns > 0 && d.prompting() {
		d.ui.Progressf("to continue: oc runtime dev --session %s", d.session.ID())
	}
	return d.verdict()
}

type messageReader func(context.Context) (string, error)

func (d *devSession) promptReader() messageReader {
	if d.model.live == nil {
		d.ui.Progressf("try !COMMAND or ?QUESTION; /help lists the rest")
	} else {
		d.ui.Progressf("/help lists the commands")
	}
	var names []string
	for _, command := range d.slashCommands() {
		names = append(names, command.name)
	}
	prompt := d.ui.NewPrompt(redactedHistory{ui.LoadHistory(filepath.Join(d.homeDir, "history")), d.model.live.Secret().String}, names)
	return func(ctx context.Context) (string, error) {
		d.ui.Eprintln("")
		return prompt.Read(ctx)
	}
}

// redactedHistory keeps a key that was pasted at the prompt off the disk.
type redactedHistory struct {
	*ui.History
	redact func(string) string
}

func (h redactedHistory) Add(line string) { h.History.Add(h.redact(line)) }

func (d *devSession) lineReader(ctx context.Context) messageReader {
	lines := bufio.NewScanner(transform.NewReader(d.ui.Input(ctx), unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxMessageBytes)
	return func(context.Context) (string, error) {
		switch {
		case lines.Scan():
			return lines.Text(), ctx.Err()
		case errors.Is(lines.Err(), bufio.ErrTooLong):
			return "", problem.New(problem.Local, "a line on stdin is longer than %d MB", maxMessageBytes>>20).
				Hint("each line is one message; give the agent large input as a file, with --workspace")
		case lines.Err() != nil:
			return "", lines.Err()
		}
		return "", io.EOF
	}
}

// await reads the next message, and meanwhile reloads the brain when a file is saved.
func (d *devSession) await(ctx context.Context, read messageReader) (message string, err error) {
	// Leaving the prompt also ends a build that is under way.
	reloading, stopReloading := context.WithCancel(ctx)
	defer stopReloading()
	arrived := make(chan struct{})
	go func() {
		defer close(arrived)
		if message, err = read(ctx); err != nil {
			stopReloading()
		}
	}()
	for {
		select {
		case <-arrived:
			return message, err
		case <-d.saves():
			d.reloadIfEdited(reloading)
		}
	}
}

// handle returns io.EOF if the user asks to leave.
func (d *devSession) handle(ctx context.Context, message string) error {
	if strings.TrimSpace(message) == "" {
		return nil
	}
	if handled, err := d.runSlashCommand(ctx, message); handled {
		return d.forgive(ctx, err)
	}
	if strings.HasPrefix(message, "//") {
		message = message[1:]
	}
	d.reloadIfEdited(ctx)
	turn := scenario.Turn{Input: message, Fault: d.armed}
	d.armed = nil
	if !d.prompting() {
		return d.runUnattended(ctx, turn)
	}
	outcome, interrupted, err := d.runTurn(ctx, turn)
	if err != nil || interrupted {
		return errors.Join(err, ctx.Err())
	}
	return d.forgive(ctx, d.session.Judge(ctx, turn, outcome))
}

// forgive shows an error and goes on, if a person is there to deal with it.
func (d *devSession) forgive(ctx context.Context, err error) error {
	if err == nil || errors.Is(err, io.EOF) || ctx.Err() != nil || !d.prompting() {
		return err
	}
	d.report(err)
	return nil
}
